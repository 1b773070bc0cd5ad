"""SMASS II's own spectra, which define the classes of Bus & Binzel."""

import numpy as np

from spectaxon.instruments.base import Instrument


class Smass(Instrument):
    """Plain text, known by its sampling. A model may trust its slopes more than another telescope's."""

    name = "SMASS II"
    bands = np.arange(4350.0, 9251.0, 25.0)


INSTRUMENT = Smass()
