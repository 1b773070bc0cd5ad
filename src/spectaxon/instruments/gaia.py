"""Gaia DR3's asteroid reflectances: a row per object and band."""

import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.io.columns import Vocabulary

BANDS = np.arange(3740.0, 10341.0, 440.0)  # Å
COMPROMISED = 2  # a band's flag; 1 is poorer than 0, but usable


def _is_good(flag: np.ndarray) -> np.ndarray:
    return ~(flag >= COMPROMISED)  # so that a missing flag, NaN, is good


class Gaia(Instrument):
    """Its tables need no reader of their own, only their column names and flags."""

    name = "Gaia DR3"
    bands = BANDS
    own_scale = True
    vocabulary = Vocabulary(
        roles={"number_mp": "object", "denomination": "object"},
        flags={"reflectance_spectrum_flag": _is_good},
    )


INSTRUMENT = Gaia()
