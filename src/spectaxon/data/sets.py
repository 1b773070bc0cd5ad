"""The data sets by name."""

from collections.abc import Callable
from pathlib import Path

from spectaxon.data import asteroid_spectra, gaia, optical, stars, surveys
from spectaxon.data.dataset import Dataset, data_folder
from spectaxon.data.simulated import simulated_atlas
from spectaxon.data.sources import SOURCES
from spectaxon.data.ultraviolet import ultraviolet
from spectaxon.errors import SpectaxonError
from spectaxon.taxonomy import Taxonomy

LOADERS: dict[str, Callable[[Path, Taxonomy], Dataset]] = {
    "iue": stars.iue,
    "ultraviolet": ultraviolet,
    "optical": optical.optical,
    "miles": optical.miles,
    "smass2": surveys.smass2,
    "ecas": surveys.ecas,
    "demeo2009": surveys.demeo2009,
    "gaia_dr3": gaia.gaia_dr3,
    "mithneos": asteroid_spectra.mithneos,
    "mahlke2022": asteroid_spectra.mahlke2022,
    "primass": asteroid_spectra.primass,
}


def load_named(name: str, taxonomy: Taxonomy, seed: int = 0) -> Dataset:
    """The data set `name`, with the objects whose class is in `taxonomy`. `seed` is the simulation's."""
    if name == "simulated":
        return simulated_atlas(taxonomy, seed)
    if name not in LOADERS:
        raise SpectaxonError(f"no data set '{name}': choose simulated, files, {', '.join(LOADERS)}")
    try:
        return LOADERS[name](data_folder(), taxonomy)
    except FileNotFoundError as error:
        remedy = f"run `spectaxon fetch {name}`"
        if name not in SOURCES:
            remedy = "it has no download address; see docs/data.md"
        raise SpectaxonError(
            f"the data set {name} lacks {error.filename}: {remedy}, or point SPECTAXON_DATA at its folder"
        ) from None
