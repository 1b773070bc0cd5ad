"""CALSPEC's flux standards."""

from spectaxon.instruments.base import Instrument
from spectaxon.io.columns import Vocabulary


class Calspec(Instrument):
    """Ordinary tables, but for their quality column, where 1 is good and 0 is bad."""

    name = "CALSPEC"
    vocabulary = Vocabulary(flags={"dataqual": lambda quality: quality != 0})


INSTRUMENT = Calspec()
