"""Gaia DR3's asteroid reflectances: a row per object and band."""

from dataclasses import replace

import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Columns, ReadOptions, Vocabulary
from spectaxon.io.layouts import to_spectra

BANDS = np.arange(3740.0, 10341.0, 440.0)  # Å
COMPROMISED = 2  # a band's flag; 1 is poorer than 0, but usable


def _is_good(flag: np.ndarray) -> np.ndarray:
    return ~(flag >= COMPROMISED)  # so that a missing flag, NaN, is good


class Gaia(Instrument):
    """Known by its bands, since each export names the columns in its own way."""

    name = "Gaia DR3"
    bands = BANDS
    own_scale = True
    vocabulary = Vocabulary(
        roles={"number_mp": "object", "denomination": "object", "mpc": "object"},
        flags={"reflectance_spectrum_flag": _is_good},
    )

    def recognises_table(self, columns: Columns) -> bool:
        """Whether it has a row per band, and every wavelength is one of `BANDS`, in Å, nm or µm."""
        axis = columns.first("wavelength")
        if axis is None or not columns.is_numeric(axis):
            return False
        sampled = np.unique(columns.values[axis])
        sampled = sampled[sampled > 0]
        if not len(BANDS) // 2 < len(sampled) <= len(BANDS):
            return False
        return any(np.isin(np.round(sampled * scale), BANDS).all() for scale in (1, 10, 1e4))

    def read_table(self, columns: Columns, name: str, stated: ReadOptions) -> list[Exposure]:
        """The table read as any other, but with the survey's meaning for its flags, whatever their name."""
        flags = dict(columns.vocabulary.flags)
        roles = dict(columns.vocabulary.roles)
        for column, values in columns.values.items():
            role = columns.vocabulary.role_of(column)
            if role in ("object", "error") or not columns.is_numeric(column):
                continue
            known = values[np.isfinite(values)]
            if role == "flag" or (np.isin(known, (0, 1, COMPROMISED)).all() and (known == 0).any()):
                flags[column] = _is_good
                roles[column] = "flag"
        vocabulary = replace(columns.vocabulary, roles=roles, flags=flags)
        return [Exposure(to_spectra(replace(columns, vocabulary=vocabulary), name, stated))]


INSTRUMENT = Gaia()
