"""The tables of Mahlke, Carry & Mattei 2022: a row per spectrum, in logarithms."""

import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Columns, ReadOptions
from spectaxon.io.layouts import band_columns
from spectaxon.io.objects import object_names
from spectaxon.spectrum import Spectra


class Mahlke(Instrument):
    """The values are ln(reflectance) plus an offset, and pV is log10 of the albedo."""

    name = "Mahlke"

    def recognises_table(self, columns: Columns) -> bool:
        """Whether it has the authors' own columns beside a column per wavelength."""
        return {"pv", "z0", "class_sf"} <= columns.values.keys() and bool(band_columns(columns))

    def read_table(self, columns: Columns, name: str, stated: ReadOptions) -> list[Exposure]:
        """One exposure that holds an object per row, on any scale."""
        bands = band_columns(columns)
        logarithms = np.stack([columns.numbers(band) for band in bands], axis=1)
        spectra = Spectra.from_arrays(
            list(bands.values()),
            np.exp(logarithms),
            name=object_names(columns, np.arange(len(logarithms)), name),
            albedo=10 ** columns.numbers("pv"),
            wavelength_unit="um",
        )
        return [Exposure(spectra.with_(kind="reflectance"), instrument=self.name)]


INSTRUMENT = Mahlke()
