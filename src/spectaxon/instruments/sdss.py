"""SDSS's spectra: the `spec` tables, and the `spSpec` images of releases 1 to 7."""

import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import ReadOptions, Vocabulary
from spectaxon.io.fits import FitsFile, Header
from spectaxon.io.images import row_to_spectra
from spectaxon.io.planes import error_from_ivar

FLUX_UNIT = "1e-17 erg/(s cm2 Angstrom)"  # the tables state none, and the images misspell it
# An image's mask joins the warnings of all exposures, and marks emission lines. These bits spoil a pixel:
# no fibre or a bad trace, flat or arc; fully rejected; no sky; bright sky; no data, up to bad sky residuals.
SERIOUS = 0b1111 | 1 << 18 | 1 << 20 | 1 << 22 | 0b1111 << 24


def is_unflagged(and_mask: np.ndarray) -> np.ndarray:
    """Which samples are good. A bit that is set in every one is about the fibre, and masks none."""
    bits = np.nan_to_num(and_mask).astype(np.int64)
    return bits == np.bitwise_and.reduce(bits, axis=-1, keepdims=True)


def coefficient_axis(header: Header, size: int) -> np.ndarray:
    """Wavelengths in Å, from the first pixel's logarithm and its step."""
    start = header.number("COEFF0") or header.number("CRVAL1", np.nan)
    step = header.number("COEFF1") or header.number("CD1_1") or header.number("CDELT1", np.nan)
    return 10 ** (start + step * np.arange(size))


class Sdss(Instrument):
    """A coadded spectrum. The fits' results and the single exposures that follow it are no objects."""

    name = "SDSS"
    vocabulary = Vocabulary(
        # One exposure's warning does not spoil the sum.
        flags={"and_mask": is_unflagged, "or_mask": lambda bits: np.ones(bits.shape, bool)}
    )

    def recognises_fits(self, file: FitsFile) -> bool:
        """Whether it holds one fibre's spectrum, as opposed to a whole plate."""
        telescope = file.header.text("TELESCOP").upper()
        tables = file.tables("loglam", "flux", "ivar")
        if tables:
            is_coadd = tables[0].name.upper() == "COADD" and telescope != "LAMOST"
            return "SDSS" in telescope or is_coadd
        has_rows = file.hdus[0].shape[:-1] in ((4,), (5,))
        return "SDSS" in telescope and has_rows

    def read_fits(self, file: FitsFile, name: str, stated: ReadOptions) -> list[Exposure]:
        """The coadded spectrum, called after the file, whose name has the plate, date and fibre."""
        tables = file.tables("loglam", "flux", "ivar")
        if tables:
            columns = tables[0].columns
            wavelength, flux = 10 ** columns.numbers("loglam").ravel(), columns.numbers("flux").ravel()
            error = error_from_ivar(columns.numbers("ivar").ravel())
            good = is_unflagged(columns.values.get("and_mask", np.zeros(len(flux))).ravel())
        else:
            flux, _, error, mask = file.hdus[0].data[:4]  # the second row lacks the continuum
            wavelength = coefficient_axis(file.header, len(flux))
            good = (mask.astype(np.int64) & SERIOUS) == 0
        values = {"wavelength": wavelength, "flux": flux, "error": error, "mask": ~(good & (error > 0))}
        spectra = row_to_spectra(values, "Angstrom", FLUX_UNIT, file.header.text("OBJECT") or name, stated)
        return [Exposure(spectra, instrument=self.name)]


INSTRUMENT = Sdss()
