"""The interface that each archive's module implements."""

import numpy as np

from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Columns, ReadOptions, Vocabulary
from spectaxon.io.fits import FitsFile


class Instrument:
    """What one archive's files mean. A subclass sets `name`, and overrides only what it needs.

    A module of this package that holds an instance called `INSTRUMENT` is found by the registry.
    A FITS file is offered to `recognises_fits`. If no instrument takes it, its tables are offered to
    `recognises_table`, like a table of any other format. What is still left is read by its column names.
    """

    name: str
    bands: np.ndarray | None = None  # Å, ascending, for a survey that samples every object alike
    own_scale: bool = False  # its values are not on the scale of ground-based data
    vocabulary: Vocabulary = Vocabulary()  # its columns and flags, understood in any table

    def recognises_fits(self, file: FitsFile) -> bool:
        """Whether `read_fits` should read this file. Every FITS file comes by, so ask the header first."""
        return False

    def read_fits(self, file: FitsFile, name: str, stated: ReadOptions) -> list[Exposure]:
        """The exposures of a recognised file, called `name` unless the file names its target."""
        raise NotImplementedError

    def mend_text(self, text: str) -> str:
        """An ordinary table for one of the archive's fixed-width files, and any other text unchanged.

        Every text file comes by, so look at its start first.
        """
        return text

    def recognises_table(self, columns: Columns) -> bool:
        """Whether `read_table` should read this table, which has at least one row."""
        return False

    def read_table(self, columns: Columns, name: str, stated: ReadOptions) -> list[Exposure]:
        """The exposures of a recognised table, called `name` unless a column names them."""
        raise NotImplementedError

    def superseded(self, exposures: list[Exposure]) -> list[Exposure]:
        """Of this instrument's usable exposures of one object, those that merging should leave out."""
        return []
