"""MAST's previews of IUE's low-dispersion spectra, as text."""

import re
from dataclasses import replace

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Columns, ReadOptions
from spectaxon.io.layouts import to_spectra
from spectaxon.io.roles import renamed

COLUMNS = ["wavelength", "flux", "error", "skip", "skip", "flag"]  # the skipped are background and net flux

_IMAGE = re.compile(r"\b([SL]W[PR]) ?(\d{4,5})(?!\d)")
_TARGET = re.compile(r"\n(.+)\n\s*(\d\d:\d\d:[\d.]+)\s*\n\s*([-+]?\d\d:\d\d:[\d.]+)")


class IuePreview(Instrument):
    """Six columns without headings, below lines that give the image, the target and its position."""

    name = "IUE preview"

    def recognises_table(self, columns: Columns) -> bool:
        """Whether it has six columns of numbers, and a camera's image is named above them."""
        if len(columns.values) != len(COLUMNS) or columns.find("flux"):
            return False
        return bool(_IMAGE.search("\n".join(columns.titles.get(0, []))))

    def read_table(self, columns: Columns, name: str, stated: ReadOptions) -> list[Exposure]:
        """One exposure, which merges with others of its target by IUE's rules."""
        title = "\n".join(columns.titles[0])
        camera, number = _IMAGE.findall(title)[0]
        small = "SMALL" in title
        target = None
        if match := _TARGET.search(title):
            name = " ".join(match[1].split())
            target = (name, match[2], match[3])
        stated = replace(stated, flux_unit=stated.flux_unit or "flam")
        spectra = to_spectra(renamed(columns, COLUMNS), name, stated)
        if small:
            spectra = spectra.with_note("small aperture: the fluxes are not photometric")
        exposure = Exposure(
            spectra,
            instrument="IUE",
            target=target if len(spectra) == 1 else None,
            image=(camera, int(number), small),
            camera=camera[:2],
            small_aperture=small,
            photometric=not small,
        )
        return [exposure]


INSTRUMENT = IuePreview()
