"""The FITS layouts of HST, SDSS, LAMOST and Spextool."""

import shutil

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

import spectaxon

PIXEL = np.arange(50)
ONES, LOGLAM = np.ones(50), 3.6 + 1e-4 * PIXEL


def write(path, cards, *extensions, image=None):
    fits.HDUList([fits.PrimaryHDU(image, fits.Header(cards)), *extensions]).writeto(path)


def table(name, cards=None, **columns):
    return fits.BinTableHDU(Table(columns), fits.Header(cards or {}), name=name)


def x1d(starts, flux=1.0, error=1.0, cards=None, **more):
    axes = np.array(starts, float)[:, None] + PIXEL
    arrays = {"FLUX": flux, "ERROR": error, "DQ": 0, **more}
    columns = {name: np.broadcast_to(value, axes.shape) for name, value in arrays.items()}
    return table("SCI", cards, WAVELENGTH=axes, **columns)


HST = {"TELESCOP": "HST", "TARGNAME": "HD1"}


def bad(spectra):
    return np.flatnonzero(~spectra.good).tolist()


def test_orders_and_exposures_are_one_object():
    write("a.fits", HST, x1d([]), x1d([1240, 1200]), x1d([1200, 1240], flux=2.0, error=0.5))
    spectra = spectaxon.read("a.fits", merge=False)
    assert spectra.name.tolist() == ["HD1"] and spectra.note[0] == ""
    np.testing.assert_array_equal(spectra.wavelength, np.arange(1200, 1290))
    np.testing.assert_allclose(spectra.flux, (1 + 2 * 4) / 5)
    np.testing.assert_allclose(spectra.error[[0, 45]], [5**-0.5, 10**-0.5])


def test_files_of_one_target_are_merged_and_a_gap_lends_no_values():
    write("a.fits", HST, x1d([1200, 1300]))
    write("b.fits", HST, x1d([1250], flux=3.0))
    write("c.fits", HST | {"RA_TARG": 20.0}, x1d([1250], flux=9.0))
    shutil.copy("b.fits", "b2.fits")
    merged, other = spectaxon.read(".")
    np.testing.assert_allclose(merged.flux, np.repeat([1, 3, 1], 50))
    np.testing.assert_allclose(merged.error, 1)
    assert other.flux[0] == 9


@pytest.mark.parametrize(
    ("more", "expected"),
    [({}, [1, 2]), ({"cards": {"SDQFLAGS": 16}}, [2]), ({"DQ_WGT": 1.0 * (PIXEL != 7)}, [7])],
)
def test_only_serious_flags_mask(more, expected):
    write("a.fits", HST, x1d([1200], DQ=np.select([PIXEL == 1, PIXEL == 2], [1024, 16]), **more))
    assert bad(spectaxon.read("a.fits")) == expected


def test_sdss_tables():
    columns = {"flux": ONES, "loglam": LOGLAM, "ivar": 4.0 * (PIXEL != 3), "or_mask": PIXEL}
    coadd = table("COADD", **columns, and_mask=np.where(PIXEL == 5, 2**24, 0) + 16)
    lines = table("SPZLINE", LINEWAVE=[1215.0, 4861.0, 6563.0])
    write("spec.fits", {"TELESCOP": "SDSS 2.5-M"}, coadd, lines, table("B1-001", **columns))
    spectra = spectaxon.read("spec.fits")
    assert len(spectra) == 1 and bad(spectra) == [3, 5]
    np.testing.assert_allclose(spectra.wavelength, 10**LOGLAM)
    np.testing.assert_allclose([spectra.flux[0], spectra.error[0]], [1e-17, 0.5e-17])


def test_sdss_images():
    mask = np.select([PIXEL == 1, PIXEL == 2], [2**30, 2**24])
    cards = {"TELESCOP": "SDSS 2.5-M", "COEFF0": 3.6, "COEFF1": 1e-4}
    write("spSpec.fit", cards, image=np.array([ONES, 0 * ONES, ONES / 2, mask], "f4"))
    spectra = spectaxon.read("spSpec.fit")
    assert bad(spectra) == [2]
    np.testing.assert_allclose(spectra.wavelength, 10**LOGLAM)
    np.testing.assert_allclose([spectra.flux[0], spectra.error[0]], [1e-17, 0.5e-17])


@pytest.mark.parametrize("layout", ["earliest", "image", "table"])
def test_lamost(layout):
    rows = {"FLUX": ONES, "IVAR": 4 * ONES, "WAVELENGTH": 10**LOGLAM, "ANDMASK": PIXEL == 4, "ORMASK": PIXEL}
    cards = {"TELESCOP": "LAMOST", "DESIG": "LAMOST J1", "COEFF0": 3.6, "COEFF1": 1e-4}
    if layout == "earliest":
        rows["WAVELENGTH"] = 0 * ONES
    if layout == "table":
        write("a.fits", cards, table("COADD", **{name: [1.0 * row] for name, row in rows.items()}))
    else:
        write("a.fits", cards, image=np.array(list(rows.values())))
    spectra = spectaxon.read("a.fits")
    assert spectra.name.tolist() == ["LAMOST J1"] and bad(spectra) == [4]
    np.testing.assert_allclose(spectra.wavelength, 10**LOGLAM)
    np.testing.assert_allclose([spectra.flux[0], spectra.error[0]], [1, 0.5])


def test_spextools_orders_and_apertures():
    planes = []
    for start in (1.0, 1.5):
        for level in (1, 2):
            axis = np.where(PIXEL < 49, start + PIXEL / 100, np.nan)
            planes.append([axis, level * ONES, ONES / 8, PIXEL == 3])
    write("a.fits", {"XUNITS": "um", "YUNITS": "Wm-2um-1", "NORDERS": 2, "NAPS": 2}, image=np.array(planes))
    first, second = spectaxon.read("a.fits")
    assert bad(first) == [3, 52]
    np.testing.assert_allclose(first.wavelength[[0, -1]], [10000, 19800])
    np.testing.assert_allclose([first.flux[0], second.flux[-1]], [0.1, 0.2])
