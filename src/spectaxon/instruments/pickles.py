"""Pickles' library: wavelength, F_λ, its standard deviation, then the components of the mean."""

import re

from spectaxon.instruments.base import Instrument

# The fixed-width columns touch where the flux passes 100: "1150.0179.802002".
_FUSED = re.compile(r"(\.\d|\.\d{6})(?=(?:\d{3}|-\d\d)\.\d{6})")
_FIRST_ROWS = re.compile(r" 1150\.0[ \d-]{3,4}\.\d{6}(?:[ \d-]{3,4}\.\d{6})*\s+1155\.0[ \d-]{3,4}\.\d{6}")


class Pickles(Instrument):
    """Known by the widths of its first rows."""

    name = "Pickles"

    def mend_text(self, text: str) -> str:
        """The table with its columns apart, under a header."""
        if not _FIRST_ROWS.match(text):
            return text
        rows = ["wavelength flux error"]
        for line in text.splitlines():
            cells = _FUSED.sub(r"\1 ", line).split()
            # The deviation has the sign of the mean before that was clipped to zero: it marks no bad row.
            rows.append(" ".join(cells[:2] + [cell.lstrip("-") for cell in cells[2:3]]))
        return "\n".join(rows)


INSTRUMENT = Pickles()
