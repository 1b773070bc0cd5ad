"""The Eight-Color Asteroid Survey: a row of seven colour indices per object."""

import re

import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Columns, ReadOptions, Vocabulary
from spectaxon.io.objects import albedos, object_names
from spectaxon.spectrum import Spectra

BANDS = np.array([3370.0, 3590.0, 4370.0, 5500.0, 7010.0, 8530.0, 9480.0, 10410.0])  # Å: s u b v w x p z
V_BAND = 3
COLOURS = ("s_v", "u_v", "b_v", "v_w", "v_x", "v_p", "v_z")
LEAST_COLOURS = 4  # columns that make a table this survey's
PLACEHOLDER = 9  # magnitudes; a missing colour is written as -9.999
# A row of the survey's own table: number, name, then each colour with its error in millimagnitudes.
_ROW = re.compile(r"^([ \d]{5}\d) (.{17})" + r"([ -]\d\.\d{3}) [ \d-]{3} " * 7 + ".*", re.MULTILINE)


def reflectance_from_colours(colours: np.ndarray) -> np.ndarray:
    """From `COLOURS`, [objects, 7], to reflectance at `BANDS`, [objects, 8]: 1 at v, NaN where missing."""
    colours = np.where(np.abs(colours) < PLACEHOLDER, colours, np.nan)
    band_minus_v = colours * [1, 1, 1, -1, -1, -1, -1]  # past v, the survey gives v minus the band
    magnitudes = np.insert(band_minus_v, V_BAND, 0, axis=1)
    return 10 ** (-0.4 * magnitudes)


class Ecas(Instrument):
    """Known by its colour columns, in a table of any format."""

    name = "ECAS"
    bands = BANDS
    vocabulary = Vocabulary(band_columns=frozenset(COLOURS))

    def mend_text(self, text: str) -> str:
        """The survey's own table has no header, and a long name touches the first colour."""
        if not _ROW.search(text[:1000]):
            return text
        rows = _ROW.sub(lambda row: ";".join(row.groups()), text).replace(";--- ", ";")
        return ";".join(["number", "name", *COLOURS]) + "\n" + rows

    def recognises_table(self, columns: Columns) -> bool:
        """Whether most of the colours have a column."""
        return len(columns.values.keys() & COLOURS) >= LEAST_COLOURS

    def read_table(self, columns: Columns, name: str, stated: ReadOptions) -> list[Exposure]:
        """One exposure that holds an object per row. A band whose colour is missing is masked."""
        colours = []
        for colour in COLOURS:
            colours.append(columns.numbers(colour) if colour in columns.values else np.array(np.nan))
        reflectance = reflectance_from_colours(np.stack(np.broadcast_arrays(*colours), axis=1))
        spectra = Spectra.from_arrays(
            BANDS,
            reflectance,
            name=object_names(columns, np.arange(len(reflectance)), name),
            albedo=albedos(columns),
        )
        return [Exposure(spectra.with_(kind="reflectance"), instrument=self.name)]


INSTRUMENT = Ecas()
