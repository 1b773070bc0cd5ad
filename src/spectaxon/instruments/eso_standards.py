"""ESO's tables of flux standards: Å, F_λ times 10^16, and the same flux in mJy."""

from dataclasses import replace

import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Columns, ReadOptions
from spectaxon.io.layouts import to_spectra
from spectaxon.io.roles import renamed

MJY_PER_UNIT = 1e-16 * 1e26 / 2.998e18  # times λ², from the second column to the third


class EsoStandards(Instrument):
    """Known by its third column, which is no error."""

    name = "ESO standards"

    def recognises_table(self, columns: Columns) -> bool:
        """Whether, with no header, the third column is the second as F_ν."""
        names = columns.find(None)
        if (
            len(names) not in (3, 4)
            or any(map(columns.heading, names))
            or not all(map(columns.is_numeric, names))
        ):
            return False
        wavelength, flux, in_mjy = (columns.values[name] for name in names[:3])
        agrees = np.abs(flux * wavelength**2 * MJY_PER_UNIT - in_mjy) < 0.02 * in_mjy
        return bool(np.count_nonzero(agrees) > 0.9 * np.count_nonzero(in_mjy))

    def read_table(self, columns: Columns, name: str, stated: ReadOptions) -> list[Exposure]:
        """One exposure, on the file's own scale."""
        stated = replace(stated, flux_unit=stated.flux_unit or "flam")
        return [Exposure(to_spectra(renamed(columns, ["wavelength", "flux"]), name, stated))]


INSTRUMENT = EsoStandards()
