"""`spectaxon fetch`."""

from astropy.table import Table

from spectaxon.data import downloads
from spectaxon.data.dataset import data_folder
from spectaxon.errors import SpectaxonError
from spectaxon.evaluation.report import render


def fetch(names: list[str], mirror: str | None) -> int:
    """Downloads the data sets `names`, and lists what is here. Returns the exit status."""
    folder, sets = data_folder(), downloads.catalogue()
    if unknown := [name for name in names if name not in sets]:
        raise SpectaxonError(f"cannot fetch '{unknown[0]}': choose from {', '.join(sets)}")
    for name in names:
        downloads.fetch(name, folder, mirror)
    here = [f"{sum(item.is_in(folder) for item in items)} of {len(items)}" for items in sets.values()]
    table = Table(
        {"name": list(sets), "downloads here": here, "what it is": [downloads.ABOUT[name] for name in sets]}
    )
    print(render(f"Data folder (SPECTAXON_DATA): {folder}", table).lstrip())
    return 0
