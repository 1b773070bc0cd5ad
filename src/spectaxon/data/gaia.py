"""Gaia DR3's asteroids, with the classes that ground-based spectra give them."""

from pathlib import Path

import numpy as np
import polars as pl

from spectaxon.data.asteroid_spectra import MAHLKE, MAHLKE_TERMS
from spectaxon.data.dataset import Dataset
from spectaxon.data.surveys import BUS_LABELS, GAIA_FILES, by_asteroid, read_bus_classes
from spectaxon.errors import SpectaxonError
from spectaxon.reading.stream import read
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy

SOURCE = "Gaia DR3 (ESA/Gaia/DPAC; Gaia Collaboration, Galluccio et al., arXiv:2206.12174)"
TERMS = "Gaia's data are under CC BY-NC 3.0 IGO: for non-commercial use only."


def gaia_dr3(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """Those that Mahlke et al. classed, for their taxonomy, and else those that Bus & Binzel classed."""
    if taxonomy.keyword == "mahlke":
        path = folder / "mahlke2022" / "class_asteroids.csv"
        path.stat()
        classes = dict(pl.read_csv(path, columns=["number", "class_sf"]).drop_nulls().iter_rows())
        credits, terms = f"{SOURCE}, with the classes of {MAHLKE}.", f"{TERMS} {MAHLKE_TERMS}"
    else:
        _, classes = read_bus_classes(folder / "smass2" / "Bus.Taxonomy.txt")
        credits, terms = f"{SOURCE}, with the {BUS_LABELS}.", TERMS
    spectra, numbers = read_all(folder)
    rows = np.flatnonzero(np.isin(numbers, list(classes)))
    rows = rows[np.argsort(numbers[rows])]
    labels = [classes[number] for number in numbers[rows]]
    return by_asteroid(spectra[rows], numbers[rows].tolist(), labels, taxonomy, credits, terms)


def read_all(folder: Path) -> tuple[Spectra, np.ndarray]:
    """All 60,518 spectra in the data `folder`, and their asteroids' numbers."""
    files = [folder / "gaia_dr3" / name for name in GAIA_FILES]
    for file in files:
        file.stat()
    spectra = read(files)
    for row in np.flatnonzero(spectra.problem != ""):
        raise SpectaxonError(f"{spectra.file[row]}: {spectra.problem[row]}")
    return spectra, np.array([int(name.split()[0]) for name in spectra.name])
