"""Tables of many objects, unnamed columns and stated units: each is understood, or the row says what not."""

import os
from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table

import spectaxon
from spectaxon import SpectaxonError, Spectra
from spectaxon.instruments import gaia

AXIS = np.arange(4400.0, 9300, 400)
ONE, TWO = np.round(0.9 + 0.01 * np.arange(13), 3), np.round(1.21 - 0.02 * np.arange(13), 3)
ERROR = np.full(13, 0.015)


def rows(*columns, separator=","):
    columns = np.broadcast_arrays(*(np.array(column, object) for column in columns))
    return "".join(separator.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def read(text, **options):
    Path("t.txt").write_text(text)
    return spectaxon.read("t.txt", **options)


def line(*cells):
    return ",".join(map(str, cells)) + "\n"


FIRST = [""] * 12
TWO_OBJECTS = {
    "any heading": ("id,wl,refl\n" + rows("a", AXIS, ONE) + rows("b", AXIS, TWO), ["a", "b"]),
    "numbered": ("wl,refl,ref\n" + rows(AXIS, ONE, 4) + rows(AXIS, TWO, 7), ["4", "7"]),
    "interleaved": (
        "id,wl,refl\n" + rows(["a", "b"] * 13, AXIS.repeat(2), np.stack([ONE, TWO], 1).ravel()),
        ["a", "b"],
    ),
    "blocks": ("# a\nwl,refl\n" + rows(AXIS, ONE) + "\n# b\nwl,refl\n" + rows(AXIS, TWO), ["a", "b"]),
    "no names": (rows(AXIS, ONE) + rows(AXIS, TWO), ["t 1", "t 2"]),
    "descending": (rows(AXIS[::-1], ONE[::-1]) + rows(AXIS[::-1], TWO[::-1]), ["t 1", "t 2"]),
    "named once": (
        "name,wl,refl\n" + rows(["a", *FIRST], AXIS, ONE) + rows(["b", *FIRST], AXIS, TWO),
        ["a", "b"],
    ),
    "unnumbered": ("number,name,wl,refl\n" + rows("", "a", AXIS, ONE) + rows("", "b", AXIS, TWO), ["a", "b"]),
    "spaces in names": (
        "name wl refl\n" + rows("2020 AB", AXIS, ONE, separator=" ") + rows("b", AXIS, TWO, separator=" "),
        ["2020 AB", "b"],
    ),
    "spaces in every name": (
        "name wl refl\n"
        + rows("4 Vesta", AXIS, ONE, separator=" ")
        + rows("6 Hebe", AXIS, TWO, separator=" "),
        ["4 Vesta", "6 Hebe"],
    ),
    "seen twice": ("name,wl,refl\n" + rows("a", AXIS, ONE) + rows("a", AXIS, TWO), ["a", "a"]),
    "a column each": ("wavelength,Ceres,Vesta\n" + rows(AXIS, ONE, TWO), ["Ceres", "Vesta"]),
    "numbers as headings": ("wavelength,1,4\n" + rows(AXIS, ONE, TWO), ["1", "4"]),
    "prefixed": ("wl,refl_a,err_a,refl_b,err_b\n" + rows(AXIS, ONE, ERROR, TWO, ERROR), ["a", "b"]),
    "pairs": ("wl,refl,wl,refl\n" + rows(AXIS, ONE, AXIS / 10, TWO), ["t 1", "t 2"]),
    "bare triples": (rows(AXIS, ONE, ERROR, AXIS, TWO, ERROR), ["t 1", "t 2"]),
    "a row each": (line("name", *AXIS) + line("a", *ONE) + line("b", *TWO), ["a", "b"]),
    "transposed": (line("wavelength", *AXIS) + line("a", *ONE) + line("b", *TWO), ["a", "b"]),
    "bare rows": (line(*AXIS) + line(*ONE) + line(*TWO), ["t row 1", "t row 2"]),
}


@pytest.mark.parametrize("case", TWO_OBJECTS)
def test_objects_are_neither_blended_nor_dropped(case):
    text, names = TWO_OBJECTS[case]
    spectra = read(text)
    assert (spectra.problem.tolist(), spectra.name.tolist()) == (["", ""], names)
    np.testing.assert_allclose(spectra.wavelength, np.tile(AXIS, 2))
    np.testing.assert_allclose(spectra.flux, [*ONE, *TWO])


def test_shuffled_rows_and_overlapping_arms_are_one_spectrum():
    order = np.random.default_rng(0).permutation(13)
    np.testing.assert_allclose(read(rows(AXIS[order], ONE[order])).flux, ONE)
    arms = read(rows(AXIS[:8], ONE[:8]) + rows(AXIS[6:], ONE[6:]))
    assert (arms.length.tolist(), arms.note[0]) == ([15], "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows(AXIS, ERROR, ONE, ERROR), "--columns"),
        (rows(AXIS, ONE, TWO), "--columns"),
        (rows(np.arange(1, 14), AXIS, ONE), "--columns"),
        ("wl,refl\n" + rows(AXIS.repeat(2), np.stack([ONE, TWO], 1).ravel()), "wavelengths repeat"),
        (rows(AXIS, ONE + 10), "--flux-unit ABmag"),
        ("wl,magnitude\n" + rows(AXIS, ONE), "magnitudes"),
        ("wl,Vmag\n" + rows(AXIS, ONE), "magnitudes"),
        ("wl,log_flux\n" + rows(AXIS, ONE), "logarithms"),
        ("# BUNIT = K\nwl,flux\n" + rows(AXIS, ONE), "--flux-unit"),
        ("wl,flux (furlongs)\n" + rows(AXIS, ONE), "--flux-unit"),
        (f'wl,flux\n"{AXIS.tolist()}","{ONE.tolist()}"\n', "arrays"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(text, message):
    assert message in read(text).problem[0]


def test_stated_columns_settle_it():
    spectra = read(rows(AXIS, ERROR * 2, ONE, ERROR), columns="wavelength,skip,reflectance,error")
    np.testing.assert_allclose([spectra.flux, spectra.error], [ONE, ERROR])
    assert spectra.kind[0] == "reflectance"
    assert "has 2" in read(rows(AXIS, ONE), columns="wavelength,skip,flux").problem[0]
    for columns in ("wavelength,colour", "flux,error"):
        with pytest.raises(SpectaxonError, match="--columns"):
            read("", columns=columns)


@pytest.mark.parametrize(
    "header",
    [
        *(f"wl,flux ({unit})" for unit in ["microJy", "MJy/sr", "mJy/beam", "Jy/arcsec2", "nanomaggies"]),
        "wl,flux [10^-17 erg/s/cm^2/Hz]",
        "wl,fnu_cgs",
        "wl,flux_mJy",
        "# Flux unit: Jy\nwl,flux",
        "# column 1: wavelength (A)\n# column 2: flux (Jy)",
    ],
)
def test_a_flux_per_frequency_is_converted(header):
    flux = read(header + "\n" + rows(AXIS, ONE)).flux
    np.testing.assert_allclose(flux / flux[0], ONE / ONE[0] * (AXIS[0] / AXIS) ** 2)


@pytest.mark.parametrize("kind", ["ascii.ipac", "ascii.mrt"])
def test_tables_that_describe_themselves(kind):
    Table({"wavelength": AXIS / 10 * u.nm, "flux": ONE * u.Jy}).write("t.txt", format=kind)
    expected = (ONE * u.Jy).to_value("erg/(s cm2 AA)", u.spectral_density(AXIS * u.AA))
    np.testing.assert_allclose(spectaxon.read("t.txt").flux, expected)


def test_counts_are_read_with_a_caution():
    assert read("wl,flux (ADU)\n" + rows(AXIS, ONE)).note[0] == "uncalibrated flux: ADU"


def test_a_negative_error_masks_its_row_unless_all_are():
    spectra = Spectra.from_arrays(AXIS[:3], np.ones((2, 3)), error=[[0.1, -1, 0.1], [-9.999] * 3])
    assert spectra.good.tolist() == [True, False, True, True, True, True]
    assert np.isnan(spectra.error[3:]).all()


def test_log_wavelengths_and_inverse_variances():
    spectra = read("flux,loglam,ivar\n" + rows(ONE, np.log10(AXIS), [0, *[1e4] * 12]))
    np.testing.assert_allclose(spectra.wavelength, AXIS)
    np.testing.assert_allclose(spectra.error[spectra.good], [0.01] * 12)


@pytest.mark.parametrize(("heading", "cell"), [("albedo (%)", "4.5"), ("albedo", "4.5%"), ("pV", "0.045")])
def test_albedos_in_per_cent(heading, cell):
    assert read(f"wl,refl,{heading}\n" + rows(AXIS, ONE, cell)).albedo[0] == pytest.approx(0.045)


@pytest.mark.parametrize("heading", ["Flag", "f_ReflSp", "q"])
def test_gaias_flags_hold_under_any_name(heading):
    spectra = read(f"MPC,lambda,ReflSp,{heading}\n" + rows(9, gaia.BANDS / 10, 1.5, [2, 1, *[0] * 14]))
    assert spectra.good.tolist() == [False, *[True] * 15]


def test_archives_own_text_files():
    flags = [0] * 10 + [-1024] * 3
    title = "SWP00001LOWLARGE\nA STAR\n01:02:03\n+04:05:06\n"
    preview = read(title + rows(AXIS, ONE, ERROR, 50, 900, flags, separator=" "))
    assert (preview.name[0], preview.good.sum()) == ("A STAR", 10)
    merged = read("WAVELENGTH COUNT-RATE FLUX QUAL\n" + rows(AXIS, 70, ONE, [0, *[1] * 12], separator=" "))
    np.testing.assert_allclose(merged.flux[merged.good], ONE[1:])
    row = "     7 A name that fills" + "-2.500  10 " + " 0.000  10 " * 6 + "3  9\n"
    colours = read(row + row.replace(" 7", " 8"))
    assert (colours.name[0], colours.flux[0]) == ("7 A name that fills", pytest.approx(10))


@pytest.mark.parametrize("row", [0, 5, 12])
def test_a_row_with_another_separator(row):
    lines = rows(AXIS, ONE, ERROR, separator="\t").splitlines()
    lines[row] = lines[row].replace("\t", " ", 1)
    np.testing.assert_allclose(read("\n".join(lines)).flux, ONE)


@pytest.mark.skipif(os.name == "nt", reason="needs pipes and links")
def test_a_folder_with_links_lists_and_a_pipe():
    Path("top").mkdir()
    Path("other").mkdir()
    Path("other/a.txt").write_text(rows(AXIS, ONE))
    Path("top/link").symlink_to("../other")
    Path("other/back").symlink_to("../top")
    Path("top/list.txt").write_text("a.txt\nb.fits\n")
    Path("top/mine.csv").write_text("file,teff,logg\na.txt,9000,4.0\n")
    os.mkfifo("top/pipe")
    assert spectaxon.read("top").name.tolist() == ["a"]
    assert "a pipe" in spectaxon.read("top/pipe").problem[0]


def test_the_published_tables_of_many_objects(data):
    files = {
        "ecas/ecasmean.tab": 589,
        "demeo2009/splined_spectra.csv": 372,
        "mahlke2022/class_visnir.csv": 2983,
    }
    for file, count in files.items():
        assert len(spectaxon.read(data / file)) == count
