"""STIS spectra merged from several gratings, as text."""

from dataclasses import replace

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Columns, ReadOptions
from spectaxon.io.layouts import to_spectra


class StisMerged(Instrument):
    """An ordinary table, but for its QUAL column, where 1 is good and 0 is bad."""

    name = "STIS merged"

    def recognises_table(self, columns: Columns) -> bool:
        """Whether QUAL comes with the count rate or the two kinds of error."""
        names = columns.values.keys()
        return "qual" in names and ("count_rate" in names or {"stat_error", "sys_error"} <= names)

    def read_table(self, columns: Columns, name: str, stated: ReadOptions) -> list[Exposure]:
        """One exposure, in F_λ."""
        flags = columns.vocabulary.flags | {"qual": lambda quality: quality != 0}
        units = columns.units | {"flux": columns.units.get("flux") or "flam"}
        columns = replace(columns, units=units, vocabulary=replace(columns.vocabulary, flags=flags))
        return [Exposure(to_spectra(columns, name, stated))]


INSTRUMENT = StisMerged()
