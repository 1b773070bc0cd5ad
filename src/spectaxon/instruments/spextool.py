"""Spextool's images (Cushing et al. 2004), whose rows are wavelength, value, error and flags."""

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import ReadOptions
from spectaxon.io.fits import FitsFile
from spectaxon.io.images import row_to_spectra, with_note
from spectaxon.spectrum import Spectra

MOST_ROWS = 5
# Some versions write their units without spaces.
_UNITS = {
    "ergss-1cm-2A-1": "erg/(s cm2 Angstrom)",
    "ergss-1cm-2Hz-1": "erg/(s cm2 Hz)",
    "Wm-2um-1": "W/(m2 um)",
    "Wm-2Hz-1": "W/(m2 Hz)",
}


class Spextool(Instrument):
    """A plane per order and aperture, with the apertures of one order together."""

    name = "Spextool"

    def recognises_fits(self, file: FitsFile) -> bool:
        """Whether the primary image is a few rows, with a unit for the first of them."""
        shape = file.hdus[0].shape
        return len(shape) in (2, 3) and 2 <= shape[-2] <= MOST_ROWS and "XUNITS" in file.header

    def read_fits(self, file: FitsFile, name: str, stated: ReadOptions) -> list[Exposure]:
        """An object per aperture, with all of its orders."""
        header, image = file.header, file.hdus[0]
        name = header.text("OBJECT", "TCS_OBJ") or name
        planes = image.data.reshape(-1, *image.shape[-2:])
        apertures = int(header.number("NAPS", 1))
        if apertures < 1 or len(planes) % apertures:
            raise SpectaxonError(f"NAPS is {apertures}, which does not fit the image's {len(planes)} planes")
        flux_unit = header.text("YUNITS")
        flux_unit = _UNITS.get(flux_unit.replace(" ", ""), flux_unit)
        exposures = []
        for aperture in range(apertures):
            title = name if apertures == 1 else f"{name} aperture {aperture + 1}"
            orders = []
            for rows in planes[aperture::apertures]:
                orders.append(_order(rows, header.text("XUNITS"), flux_unit, title, stated))
            exposures.append(Exposure(orders[0], orders=tuple(orders[1:]), instrument=self.name))
        return exposures


def _order(rows: np.ndarray, wavelength_unit: str, flux_unit: str, name: str, stated: ReadOptions) -> Spectra:
    rows = rows[:, np.isfinite(rows[0])]  # short orders are padded with NaN
    values = dict(zip(("wavelength", "flux", "error"), rows, strict=False))
    # Other pipelines borrow the layout, and put the sky's transmission where the flags would be.
    if len(rows) == 4 and not (np.nan_to_num(rows[3]) % 1).any():
        values["mask"] = rows[3]
    spectra = row_to_spectra(values, wavelength_unit, flux_unit, name, stated)
    if len(values) < len(rows):
        return with_note(spectra, "the rows after the errors are not flags, and were not read")
    return spectra


INSTRUMENT = Spextool()
