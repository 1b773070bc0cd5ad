"""Files of every format, and arrays, to spectra."""

import gzip
from pathlib import Path
from types import SimpleNamespace

import astropy.units as u
import numpy as np
import pytest
from astropy.io import fits
from astropy.nddata import InverseVariance
from astropy.table import Table

import spectaxon
from spectaxon import SpectaxonError, Spectra
from spectaxon.io import contents
from spectaxon.io.contents import to_text
from spectaxon.reading import parcels
from spectaxon.reading.sources import batches

AXIS, FLUX = np.array([4400.0, 5500.0, 6600.5, 7700.0]), np.array([0.875, 1.0, 1.125, 1.25])


def rows(separator, decimal=".", scale=1, end="\n"):
    return "".join(
        f"{w / scale:g}{separator}{f:g}{end}".replace(".", decimal) for w, f in zip(AXIS, FLUX, strict=True)
    )


def read_one(data, name="spectrum.txt", **options):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return spectaxon.read(name, **options)


def assert_is_the_spectrum(spectra, proportional=False):
    assert spectra.problem.tolist() == [""]
    flux = spectra.flux[spectra.good]
    np.testing.assert_allclose(spectra.wavelength[spectra.good], AXIS, rtol=1e-6)
    np.testing.assert_allclose(flux / flux[1] if proportional else flux, FLUX, rtol=1e-5)


TEXTS = {
    "spaces": rows("   "),
    "commas": "wavelength,flux\n" + rows(","),
    "semicolons, decimal commas": "Wavelength;Reflectance\n" + rows(";", ","),
    "tabs, decimal commas": rows("\t", ",", 1e4),
    "spaces, decimal commas": rows(" ", ",", 10),
    "quoted decimal commas": "".join(f'"{line}"\n' for line in rows('","', ",").splitlines()),
    "bars": rows(" | "),
    "mark and CRLF": "\ufeff" + rows(",", end="\r\n"),
    "UTF-16": ("λ (nm)\tflux\n" + rows("\t", scale=10)).encode("utf-16"),
    "Windows-1252": ("Wavelength [µm];Reflectance\n" + rows(";", scale=1e4)).encode("cp1252"),
    "free text": 'Target: 1991 RJ2, "the 2nd\nDate: 2014 - 09 - 03\nCode 950\n\n' + rows(" "),
    "title of numbers": "433 1898\n\nwavelength,flux\n" + rows(","),
    "empty rows and a footer": "title,\n,\nWAVE,FLUX\n" + rows(",", end="\n,\n\n") + "end of data\n",
    "padding": "0 0\n" + rows(" ") + "-1 -1\n8800 0\n8900 -9.999\n9000 nan\n",
    "missing cells": "wl,refl\n3300,\n3400,N/A\n" + rows(","),
    "trailing separators": "wavelength;flux;;\n" + rows(";", end=";;\n"),
    "commented header": "# wavelength (nm)  reflectance\n" + rows(" ", scale=10),
    "units row": "wavelength,reflectance\nmicron,\n" + rows(",", scale=1e4),
    "other order, with an index": ",flux,wavelength_nm\n"
    + "".join(f"{i},{FLUX[i]},{AXIS[i] / 10}\n" for i in range(4)),
    "descending": "".join(reversed(rows(" ").splitlines(keepends=True))),
    "grouped thousands": "4.400,0;0,875\n5.500,0;1\n6.600,5;1,125\n7.700,0;1,25\n",
    "no-break spaces": "4\u00a0400,0;0,875\n5\u202f500;1\n6 600,5;1,125\n7 700;1,25\n",
    "short names": "lambda R dR\n" + rows(" ", end=" 0.01\n"),
    "an empty cell and no header": "4400,0.875,0.1\n5500,1,0.1\n6000,,0.1\n6600.5,1.125,0.1\n7700,1.25,0.1\n",
    "Fortran": "4.4D3 0.875D0\n5.5D3 1D0\n6.6005D3 1.125D0\n7.7D3 1.25D0\n",
    "a mask column": "wavelength,flux,mask\n3300,55,True\n" + rows(",", end=",False\n"),
    "gzipped": gzip.compress(rows(" ").encode()),
}


@pytest.mark.parametrize("case", TEXTS)
def test_text_as_people_save_it(case):
    assert_is_the_spectrum(read_one(TEXTS[case]))


def test_blocks_of_tidy_and_untidy_rows_join(monkeypatch):
    monkeypatch.setattr("spectaxon.io.text.BLOCK_ROWS", 2)
    text = "name,wl,flux\n a,4400,0.875\n a,5500,1\na,6000,n/a\na,6600.5,1.125\n,,\n,,\na ,7700,1.25\n"
    assert_is_the_spectrum(read_one(text))


def test_fused_fixed_width_columns():
    spectra = read_one(" 1150.0179.802002 64.131905179.802002\n 1155.0 86.662430 27.236929 86.662430\n")
    assert (spectra.flux.tolist(), spectra.error.tolist()) == ([179.802002, 86.66243], [64.131905, 27.236929])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><html><body>404 1 2</body></html>", "HTML"),
        (b"just some words\nand more\n", "no columns of numbers"),
        (b"4400 1\n5500 1.O2\n6600 1\n7700 1\n", "line 2: '1.O2' is not a number"),
        (b"wl,flux,error\nc. 4400,1.0,0.1\n5500,1.0,0.1\n6600,1.0,0.1\n", "line 2"),
        (b"wl,flux\n4400,0,875\n5500,1\n6600,1\n", "commas"),
        pytest.param((b"1.5 " * 40 + b"\n") * 3, "--columns", id="a spectrum per row"),
        pytest.param(b"1.5 " * 9000, "a line is longer", id="one line"),
        (b"4400,0,875\n5500,1,012\n6600,1,125\n", "commas"),
        (b"120 1\n9000 1\n30000 1\n", "--wavelength-unit"),
        (gzip.compress(b"4400 1\n" * 500, mtime=0)[:-9], "truncated"),
        (b"PK\x03\x04\x00\x00\x00\x81\x8d", "neither FITS nor text"),
        (b"SIMPLE  = " + b" " * 500, "truncated"),
    ],
)
def test_a_bad_file_keeps_its_place_with_the_reason(data, message):
    assert message in read_one(data).problem[0]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unpacking_too(monkeypatch, pack):
    monkeypatch.setattr(contents, "MAX_BYTES", 2**20)
    assert "limit of 1 MB" in read_one(pack(b"4400 1\n" * 200_000)).problem[0]


@pytest.mark.parametrize(
    ("name", "kind"), [("a.fits", "fits"), ("a.ecsv", "ascii.ecsv"), ("a.vot", "votable")]
)
@pytest.mark.parametrize(
    ("axis_unit", "flux_unit"), [("nm", "erg/(s cm2 AA)"), ("um", "mJy"), ("THz", "W/(m2 Hz)")]
)
def test_tables_in_any_units(name, kind, axis_unit, flux_unit):
    flux = (FLUX * u.Unit("erg/(s cm2 AA)") * 1e-13).to(flux_unit, u.spectral_density(AXIS * u.AA))
    Table({"WAVELENGTH": (AXIS * u.AA).to(axis_unit, u.spectral()), "Flux": flux}).write(name, format=kind)
    assert_is_the_spectrum(spectaxon.read(name), proportional=True)


@pytest.mark.parametrize(
    "unit", ["ERG/CM2/S/A", "erg/A/s/cm2", "FLAM", "ergs cm^-2 s^-1 Angstrom^-1", "erg/cm**2/s/angstrom"]
)
@pytest.mark.parametrize("axis_unit", ["ANGSTROM", "A", "Å", "ANGSTROMS"])
def test_units_as_archives_spell_them(unit, axis_unit):
    spectra = read_one(f"wavelength [{axis_unit}],flux [{unit}]\n" + rows(","))
    assert_is_the_spectrum(spectra)
    assert spectra.kind[0] == "flux"


def test_a_stated_unit_beats_the_files():
    assert_is_the_spectrum(
        read_one("wavelength (um),flux (Jy)\n" + rows(",", scale=10), wavelength_unit="nm", flux_unit="flam")
    )


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ({"CRVAL1": 402, "CDELT1": 2, "CRPIX1": 2, "CUNIT1": "nm"}, [4000, 4020, 4040]),
        ({"CRVAL1": 3, "CD1_1": 0.5, "DC-FLAG": 1}, [1000, 10**3.5, 10000]),
        ({"CRVAL1": 4000, "CDELT1": 400, "CTYPE1": "WAVE-LOG"}, 4000 * np.exp([0, 0.1, 0.2])),
    ],
)
def test_fits_images(header, expected):
    fits.PrimaryHDU(FLUX[:3], fits.Header(header | {"OBJECT": "a  star"})).writeto("image[1].fits")
    spectra = spectaxon.read("image[1].fits")
    np.testing.assert_allclose(spectra.wavelength, expected)
    assert spectra.name[0] == "a star"


def test_a_long_table_holds_many_objects():
    spectra = read_one("name,wavelength,reflectance\nb,440,1\na,440,3\nb,550,2\na,550,4\n")
    assert (spectra.name.tolist(), spectra.flux.tolist()) == (["b", "a"], [1, 2, 3, 4])


def test_ecas_colours_change_sign_past_v():
    spectra = read_one("name,s-v,u-v,b-v,v-w,v-x,v-p,v-z,albedo\nOne,2.5,-9.999,0,0,0,0,2.5,0.1\n")
    np.testing.assert_allclose(spectra.flux[[0, 3, 7]], [0.1, 1, 10])
    assert (spectra.good.sum(), spectra.albedo[0]) == (7, 0.1)


def test_a_folder_is_searched_and_its_companions_are_passed_over(tmp_path):
    (tmp_path / "night 1, [é=]").mkdir()
    (tmp_path / "night 1, [é=]" / "a.csv").write_text(rows(","))
    (tmp_path / "night 1, [é=]" / "a.xml").write_text("<Product_Observational><file_name>a.csv</file_name>")
    for name, text in {"README": "words", ".hidden": "", "labels.csv": "file,class\na.csv,S\n"}.items():
        (tmp_path / name).write_text(text)
    assert_is_the_spectrum(spectaxon.read([tmp_path, tmp_path / "night 1, [é=]" / "a.csv"]))
    (tmp_path / "labels.csv").write_text('file,class\n"night 1, [é=]/a.csv",S\n', "utf-8")
    assert_is_the_spectrum(spectaxon.read("labels.csv"))  # named, it is a list of spectra


def test_worker_processes_read_the_same(monkeypatch, demo):
    serial = spectaxon.read(demo)
    monkeypatch.setattr(parcels, "FILES_FOR_WORKERS", 2)
    monkeypatch.setattr(parcels, "FILES_PER_SHARE", 3)
    parallel = spectaxon.read(demo)
    assert parallel.file.tolist() == serial.file.tolist()
    np.testing.assert_array_equal(parallel.flux, serial.flux)


def test_arrays_quantities_and_specutils_objects_are_left_unchanged():
    axis, flux = np.append(AXIS, 3000)[::-1] / 10 * u.nm, np.append(FLUX, 99)[::-1]
    before, mask = flux.copy(), flux == 99
    like = SimpleNamespace(
        spectral_axis=axis, flux=flux, mask=mask, uncertainty=InverseVariance(np.full(5, 100.0))
    )
    assert_is_the_spectrum(Spectra.from_arrays(axis, np.ma.array(flux, mask=mask)))
    assert_is_the_spectrum(spectra := Spectra.from_object(like))
    np.testing.assert_allclose(spectra.error, 0.1)
    np.testing.assert_array_equal(flux, before)


def test_arrays_of_different_lengths_are_refused():
    with pytest.raises(SpectaxonError, match="shaped"):
        Spectra.from_arrays(AXIS, FLUX[:3])


@pytest.mark.parametrize(
    ("call", "known"),
    [
        (lambda **options: spectaxon.read("a.txt", **options), "merge"),
        (lambda **options: Spectra.from_arrays(AXIS, FLUX, **options), "albedo"),
        (lambda **options: list(batches("a.txt", None, options)), "merge"),
        (lambda **options: list(batches(AXIS, FLUX, options)), "albedo"),
        (lambda **options: list(batches(AXIS, np.stack([FLUX, FLUX]), options)), "albedo"),
    ],
    ids=["read", "from_arrays", "paths", "a row", "rows"],
)
def test_an_unknown_keyword_is_named_with_the_known_ones(call, known):
    Path("a.txt").write_text(rows(" "))
    assert len(call(wavelength_unit="angstrom")) == 1
    with pytest.raises(SpectaxonError, match=f"'unit' is unknown.*{known}, wavelength_unit, flux_unit"):
        call(unit="nm")


def test_zeros_among_faint_fluxes_are_data():
    spectra = Spectra.from_arrays(np.arange(1200, 1207), [0.001, 0, 0.002, 1, 1, 0, 1])
    assert spectra.good.tolist() == [True, True, True, True, True, False, True]


def test_a_short_text_in_utf8_is_not_taken_for_windows_text():
    for text in ("name,g−r (mag),r−i (mag)\nc,0.48,0.12", "λ (µm);R\n0,5;1"):
        assert to_text(text.encode()) == text
    assert to_text("µm é\n1 2".encode("cp1252")) == "µm é\n1 2"
