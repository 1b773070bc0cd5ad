"""Pickles' library: wavelength, F_λ, its standard deviation, then the components of the mean."""

import re

from spectaxon.instruments.base import Instrument

# The fixed-width columns touch where the flux passes 100: "1150.0179.802002".
_FUSED = re.compile(r"(\.\d|\.\d{6})(?=\d{3}\.\d{6})")
_FIRST_ROW = re.compile(r" ?1150\.0[ \d]{3}\.\d{6}[ \d]{3}\.\d{6}[ \d-]{3}\.\d{6}")


class Pickles(Instrument):
    """Known by the widths of its first row."""

    name = "Pickles"

    def mend_text(self, text: str) -> str:
        """The table with its columns apart, under a header."""
        if not _FIRST_ROW.match(text):
            return text
        rows = [" ".join(_FUSED.sub(r"\1 ", line).split()[:3]) for line in text.splitlines()]
        return "\n".join(["wavelength flux error", *rows])


INSTRUMENT = Pickles()
