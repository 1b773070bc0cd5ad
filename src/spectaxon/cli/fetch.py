"""`spectaxon fetch`."""

from astropy.table import Table

from spectaxon.data import downloads
from spectaxon.data.dataset import data_folder
from spectaxon.data.sources import SOURCES
from spectaxon.errors import SpectaxonError
from spectaxon.evaluation.report import render


def fetch(names: list[str], mirror: str | None) -> int:
    """Downloads the data sets `names`, and lists what is here. Returns the exit status."""
    folder = data_folder()
    for name in names:
        if name not in SOURCES:
            raise SpectaxonError(f"cannot fetch '{name}': choose from {', '.join(SOURCES)}")
    for name in names:
        downloads.fetch(name, folder, mirror)
    rows = []
    for name, source in SOURCES.items():
        here = [item.is_in(folder) for item in source.downloads()]
        rows.append((name, f"{sum(here)} of {len(here)}", source.about))
    table = Table(rows=rows, names=["name", "downloads here", "what it is"])
    print(render(f"Data folder (SPECTAXON_DATA): {folder}", table).lstrip())
    return 0
