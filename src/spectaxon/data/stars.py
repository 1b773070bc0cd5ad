"""Observed stars, from the labels files that lie beside them in the data folder."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectaxon.data.dataset import AS_OBSERVED, Dataset
from spectaxon.data.files import from_entries
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import ReadOptions
from spectaxon.reading.labelled import Labelled
from spectaxon.reading.labels import Entry, read_entries
from spectaxon.reading.stream import read
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy

log = logging.getLogger(__name__)

MODEL_AXIS = np.arange(1100.0, 7600, 2)
IUE_CREDITS = (
    "Trained on the composites of Pickles 1998 (PASP 110, 863), from the IUE atlas of Heck et al. 1984 "
    "(A&AS 57, 213). Tested on stars from CALSPEC (Bohlin, Gordon & Tremblay 2014) and, where present, "
    "ESO, NGSL, Valencic et al. 2004 and MAST, with MK types from CALSPEC and SIMBAD."
)


def iue(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """Pickles' composites to train on, and whichever of the listed test stars are in `folder`."""
    targets = {"class": taxonomy}
    composites = _present(folder / "pickles" / "labels.csv", targets)
    (folder / "uv_stars" / "labels.csv").stat()
    listed = read_entries(folder / "uv_stars" / "labels.csv", targets)
    stars = [replace(entry, split="test") for entry in listed if entry.file.is_file()]
    if not stars:
        listed[0].file.stat()
    dataset = from_entries(composites + stars, targets, ReadOptions("angstrom"))
    assert dataset.test
    train, test = (
        replace(part, spectra=part.spectra.with_(kind="flux")) for part in (dataset.train, dataset.test)
    )
    notes = [f"Found {len(stars)} of the {len(listed)} listed test stars."]
    return replace(dataset, train=train, test=test, credits=IUE_CREDITS, notes=notes)


def read_listed(path: Path, targets: tuple[str, ...] = ("class",)) -> Labelled:
    """The fluxes that the labels file `path` lists, with its `targets` as they are written."""
    columns = dict.fromkeys(targets)
    labelled = from_entries(_present(path, columns), columns, ReadOptions()).train
    return replace(labelled, spectra=labelled.spectra.with_(kind="flux"))


def not_stars(folder: Path) -> Spectra | None:
    """Galaxies, nebulae and white dwarfs. They are few, and so repeated."""
    if not (folder / "not_stars").is_dir():
        log.warning(
            "The data folder has no not_stars/, so only made-up impostors are learnt: see docs/data.md"
        )
        return None
    parts = []
    for one in read(folder / "not_stars", wavelength_unit="angstrom", flux_unit="flam"):
        if one.problem[0]:
            raise SpectaxonError(f"{one.file[0]}: {one.problem[0]}")
        if Path(one.file[0]).parent.name == "white_dwarfs":  # sparse where they are smooth, which is no gap
            parts += 4 * [Spectra.from_arrays(MODEL_AXIS, np.interp(MODEL_AXIS, one.wavelength, one.flux))]
        else:  # in part of its range, or behind more dust, a starburst is just like a supergiant
            parts += 6 * [one.with_(note=AS_OBSERVED)]
    return Spectra.concatenate(parts)


def _present(path: Path, targets: dict) -> list[Entry]:
    """A missing file raises `FileNotFoundError`, which names what to fetch."""
    path.stat()
    entries = read_entries(path, targets)
    for entry in entries:
        entry.file.stat()
    return entries
