"""FITS files that no one archive defines: extensions, axes, and IRAF's layouts."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

import spectaxon

PIXEL = np.arange(50.0)
AXIS, FLUX = 4000 + 10 * PIXEL, 1 + PIXEL / 64
LINEAR = {"CRVAL1": 4000, "CDELT1": 10}


def image(data, name=None, header=LINEAR, **cards):
    return fits.ImageHDU(np.array(data), fits.Header(header | cards), name=name)


def table(name=None, cards=None, **columns):
    return fits.BinTableHDU(Table(columns), fits.Header(cards or {}), name=name)


def read(*extensions, **cards):
    fits.HDUList([fits.PrimaryHDU(header=fits.Header(cards)), *extensions]).writeto("a.fits")
    return spectaxon.read("a.fits")


def multispec(*specs):
    text = "wtype=multispec " + " ".join(f'spec{n} = "{n} {n} {spec}"' for n, spec in enumerate(specs, 1))
    cards = {"CTYPE1": "MULTISPE", "WAT1_001": "wtype=multispec label=Wavelength units=angstroms"}
    for number, start in enumerate(range(0, len(text), 68), 1):
        cards[f"WAT2_{number:03}"] = text[start : start + 68]
    return cards


def test_each_extension_is_an_object_and_metadata_is_none():
    spectra = read(
        table(cards={"OBJECT": "one"}, wavelength=AXIS, flux=FLUX),
        table("LOG", exposure=[1, 2, 3], seconds=[60.0] * 3),
        image(2 * FLUX, "TWO"),
        image(np.ones((9, 9)), "FIELD", {}),
        table("THREE", wavelength=AXIS, remark=["none"] * 50),
    )
    assert spectra.name.tolist() == ["one", "TWO", "THREE"]
    np.testing.assert_array_equal(spectra.flux, [*FLUX, *2 * FLUX])
    assert spectra.problem[2].startswith("extension 5: ") and spectra.file[2] == "a.fits"


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [0, 3, 1, 4, 2, 5]])
def test_errors_and_flags_belong_to_their_science_image(order):
    hdus = [
        image(FLUX, "SCI", EXTVER=1),
        image(FLUX / 8, "ERR", EXTVER=1),
        image((PIXEL == 3).astype("i2"), "DQ", EXTVER=1),
        image(FLUX, "SCI", EXTVER=2),
        image(np.where(PIXEL == 5, 0, 16.0), "IVAR", EXTVER=2),
        image(FLUX, "SKY", EXTVER=2),
    ]
    first, second = read(*[hdus[n] for n in order])
    np.testing.assert_allclose(first.error, FLUX / 8)
    np.testing.assert_allclose(second.error[second.good], 0.25)
    assert np.flatnonzero(~first.good).tolist() == [3] and np.flatnonzero(~second.good).tolist() == [5]


def test_one_wavelength_image_serves_several():
    spectra = read(image(AXIS / 10, "WAVE", {"BUNIT": "nm"}), image(FLUX, "A", {}), image(FLUX, "B", {}))
    assert spectra.name.tolist() == ["A", "B"]
    np.testing.assert_allclose(spectra.wavelength, [*AXIS, *AXIS])


LOGARITHMIC = 10 ** (3.6 + 0.001 * PIXEL)
LOG10 = {"CRVAL1": 3.6, "CD1_1": 0.001}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (LINEAR | {"CTYPE1": "AWAV", "CUNIT1": "Angstrom", "CRPIX1": 3}, AXIS - 20),
        (LINEAR | {"CTYPE1": "WAVE-F2W"}, 4000 / (1 - PIXEL / 400)),
        ({"CTYPE1": "WAVE-F2W", "CRVAL1": 400, "CDELT1": 1, "CUNIT1": "nm"}, 4000 / (1 - PIXEL / 400)),
        (LINEAR | {"CTYPE1": "WAVE-LOG", "DC-FLAG": 1}, 4000 * np.exp(PIXEL / 400)),
        (LOG10 | {"CTYPE1": "WAVE-LOG", "DC-FLAG": 1}, LOGARITHMIC),
        (LOG10 | {"CTYPE1": "AWAV-LOG", "CUNIT1": "Angstrom"}, LOGARITHMIC),
        (LOG10 | {"CTYPE1": "LOG-LINEAR"}, LOGARITHMIC),
        (LOG10 | {"CUNIT1": "log(Angstrom)"}, LOGARITHMIC),
        ({"CTYPE1": "FREQ", "CRVAL1": 7e14, "CDELT1": -1e12}, 2.99792458e18 / (7e14 - 1e12 * PIXEL)),
        ({"CRVAL1": 1000, "CDELT1": 1, "WAT1_001": "wtype=linear units=nanometers"}, 10000 + 10 * PIXEL),
        (multispec("0 4000. 10. 50 0. 1. 9."), AXIS),
        (multispec("0 4000. 10. 60 0. 1. 9.") | {"LTV1": -10}, AXIS + 100),
        (multispec("1 3.6 0.001 50 0.25 1. 9."), LOGARITHMIC / 1.25),
        (
            multispec("2 1. 1. 50 0. 1. 9. 1. 5. 1 3 1. 50. 4240. 245. 1."),
            AXIS + 2 * (PIXEL / 24.5 - 1) ** 2 - 1,
        ),
        (
            multispec("2 1. 1. 50 0. 1. 9. 1. 0. 2 3 1. 50. 4245. 245. 2."),
            AXIS + 3 * (PIXEL / 24.5 - 1) ** 2 - 1,
        ),
        (multispec("2 1. 1. 50 0. 1. 9. 0.166666666667 0. 3 2 1. 50. 3755 4000 4245 4490 4735"), AXIS),
        (multispec("2 1. 1. 50 0. 1. 9." + " 0.5 0. 4 1 1. 50. 4000. 4490." * 2), AXIS),
        (multispec("2 1. 1. 50 0. 1. 9. 1. 0. 5 50 " + " ".join(map(str, AXIS))), AXIS),
    ],
)
def test_axes(header, expected):
    spectra = read(image(FLUX, header=header))
    assert spectra.problem[0] == ""
    np.testing.assert_allclose(spectra.wavelength, expected)


@pytest.mark.parametrize(
    ("data", "header", "message"),
    [
        (FLUX, {"CRVAL1": 1, "CDELT1": 1}, "no wavelength axis"),
        (FLUX, LINEAR | {"CTYPE1": "VRAD"}, "VRAD"),
        (FLUX, multispec("2 1. 1. 50 0. 1. 9. 1. 0. 6 2 1 4000 50 4490"), "dispcor"),
        ([FLUX] * 9, LINEAR, "two-dimensional"),
    ],
)
def test_what_is_no_calibrated_spectrum_is_refused(data, header, message):
    assert message in read(image(data, header=header)).problem[0]


def test_apertures_are_objects_with_their_sigma_band():
    bands = {"BANDID1": "spectrum - weights variance", "BANDID2": "raw", "BANDID3": "sigma - clean yes"}
    cube = [[FLUX, 2 * FLUX], [FLUX, FLUX], [FLUX / 8, FLUX / 4]]
    spectra = read(image(cube, WAT0_001="system=equispec", APID1="one", APID2="two", **bands))
    assert spectra.name.tolist() == ["one", "two"]
    np.testing.assert_allclose(spectra.flux, [*FLUX, *2 * FLUX])
    np.testing.assert_allclose(spectra.error, spectra.flux / 8)


def test_echelle_orders_are_one_object():
    header = multispec(*(f"0 {start} 10. 50 0. 1. 9." for start in (4800, 4400, 4000)))
    spectra = read(image(np.ones((3, 50)), header=header))
    np.testing.assert_allclose(spectra.wavelength, np.arange(4000, 5300, 10))
    assert len(spectra) == 1 and spectra.good.all() and "3 orders" in spectra.note[0]


def test_scaled_integers_with_blanks():
    hdu = image(np.where(PIXEL == 4, -5, 100 + PIXEL).astype("i2"))
    hdu.header.update(BLANK=-5, BSCALE=0.5, BZERO=10)
    spectra = read(hdu)
    assert spectra.flux[0] == 60 and np.flatnonzero(~spectra.good).tolist() == [4]


def test_a_file_cut_anywhere_is_refused_unless_it_lacks_only_padding():
    read(table(wavelength=AXIS, flux=FLUX), image(FLUX))
    whole = Path("a.fits").read_bytes()
    for end in (500, 2880, 3500, 6000, 9000, len(whole) - 2500):
        Path("a.fits").write_bytes(whole[:end])
        assert "truncated" in spectaxon.read("a.fits").problem[0], end
    Path("a.fits").write_bytes(whole[: -2880 + FLUX.nbytes])
    np.testing.assert_array_equal(spectaxon.read("a.fits").flux, [*FLUX, *FLUX])


@pytest.mark.parametrize(
    ("file", "names", "has_errors"),
    [
        ("two_stars", ["eta UMa", "Sirius"], False),
        ("echelle_orders_x1d", ["TEST-B3V"], True),
        ("two_exposures_x1d", ["TEST-B3V"], True),
        ("multispec_two_rows", [f"multispec_two_rows aperture {n}" for n in (1, 2)], False),
        ("rows_wave_flux_error", ["TEST-V"], True),
        ("iraf_four_bands", ["iraf_four_bands"], True),
    ],
)
def test_awkward_files(data, file, names, has_errors):
    spectra = spectaxon.read(data / "awkward" / f"{file}.fits")
    assert spectra.name.tolist() == names and spectra.good.mean() > 0.9
    assert (spectra.error[spectra.good] > 0).all() == has_errors
