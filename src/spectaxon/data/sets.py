"""The data sets by name, and the user's own files. The asteroid surveys' readers are in `surveys`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectaxon.data import surveys
from spectaxon.data.dataset import Dataset, data_folder
from spectaxon.data.downloads import catalogue
from spectaxon.data.simulated import simulated_atlas
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import ReadOptions
from spectaxon.reading.labelled import in_two_sets, read_labelled
from spectaxon.reading.labels import Entry, read_entries
from spectaxon.taxonomy import Taxonomy

Targets = Mapping[str, Taxonomy | None]  # label columns, each with its classes if they are settled

IUE_CREDITS = (
    "Trained on the composites of Pickles 1998 (PASP 110, 863), from the IUE atlas of Heck et al. 1984 "
    "(A&AS 57, 213). Tested on stars from CALSPEC (Bohlin, Gordon & Tremblay 2014) and, where present, "
    "ESO, NGSL, Valencic et al. 2004 and MAST, with MK types from CALSPEC and SIMBAD."
)


def iue(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """Pickles' composites to train on, and whichever of the listed test stars are in `folder`."""
    lists = [folder / part / "labels.csv" for part in ("pickles", "uv_stars")]
    for path in lists:
        path.stat()
    composites, listed = (read_entries(path, {"class": taxonomy}) for path in lists)
    for entry in composites:
        entry.file.stat()
    stars = [replace(entry, split="test") for entry in listed if entry.file.is_file()]
    if not stars:
        listed[0].file.stat()
    dataset = from_entries(composites + stars, {"class": taxonomy}, ReadOptions("angstrom", ""))
    train = replace(dataset.train, spectra=dataset.train.spectra.with_(kind="flux"))
    notes = [f"Found {len(stars)} of the {len(listed)} listed test stars."]
    return replace(dataset, train=train, credits=IUE_CREDITS, notes=notes)


LOADERS: dict[str, Callable[[Path, Taxonomy], Dataset]] = {
    "iue": iue,
    "smass2": surveys.smass2,
    "ecas": surveys.ecas,
    "demeo2009": surveys.demeo2009,
    "gaia_dr3": surveys.gaia_dr3,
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
        if name not in catalogue():
            remedy = "it has no download address; see docs/data.md"
        raise SpectaxonError(
            f"the data set {name} lacks {error.filename}: {remedy}, or point SPECTAXON_DATA at its folder"
        ) from None


def from_files(train: Path, test: Path | None, targets: Targets, units: ReadOptions) -> Dataset:
    """From labels files. A `split` column is honoured in both, so that they may be one and the same."""
    entries = read_entries(train, targets)
    if test:
        entries = [entry for entry in entries if entry.split != "test"]
        for entry in read_entries(test, targets):
            if entry.split in ("", "test"):
                entries.append(replace(entry, split="test"))
    splits = {entry.split or "train" for entry in entries}
    if "train" not in splits or (test and "test" not in splits):
        raise SpectaxonError("the split column leaves no training rows, or no test rows: change it")
    return replace(from_entries(entries, targets, units), credits=f"Trained on the spectra of {train.name}.")


def from_entries(entries: list[Entry], targets: Targets, units: ReadOptions) -> Dataset:
    """The objects of a labels file's rows, by their split. One that is in two sets is refused."""
    labelled, splits = read_labelled(entries, targets, units)
    spectra = labelled.spectra
    for file, problem in zip(spectra.file, spectra.problem, strict=True):
        if problem:
            as_settings = problem.replace("--wavelength-unit ", "data.wavelength_unit=")
            raise SpectaxonError(f"{file}: {as_settings.replace('--flux-unit ', 'data.flux_unit=')}")
    for row in np.flatnonzero(splits != splits[labelled.group]):
        twin = labelled.group[row]
        name = f"{spectra.name[row]} ({spectra.file[row]}), a copy of {spectra.name[twin]},"
        raise in_two_sets(name, {splits[row], splits[twin]})
    parts = {split: labelled[splits == split] for split in np.unique(splits)}
    return Dataset(train=parts["train"], validation=parts.get("validation"), test=parts.get("test"))
