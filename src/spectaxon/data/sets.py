"""The data sets by name. The asteroid surveys' readers are in `surveys`."""

from dataclasses import replace
from pathlib import Path

from spectaxon.data import surveys
from spectaxon.data.dataset import Dataset, data_folder, stratified_folds
from spectaxon.data.simulated import simulated_atlas
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import UnitOverrides
from spectaxon.reading.labels import Entry, Labelled, read_entries, read_labelled
from spectaxon.taxonomy import Taxonomy

IUE_CREDITS = (
    "Trained on the composites of Pickles 1998 (PASP 110, 863), from the IUE atlas of Heck et al. 1984 "
    "(A&AS 57, 213). Tested on stars from CALSPEC (Bohlin, Gordon & Tremblay 2014) and, where present, "
    "ESO, NGSL, Valencic et al. 2004 and MAST, with MK types from CALSPEC and SIMBAD."
)


def load_named(name: str, taxonomy: Taxonomy, seed: int = 0) -> Dataset:
    if name == "simulated":
        return simulated_atlas(taxonomy, seed)
    loaders = {
        "iue": iue,
        "smass2": surveys.smass2,
        "ecas": surveys.ecas,
        "demeo2009": surveys.demeo2009,
        "gaia_dr3": surveys.gaia_dr3,
    }
    if name not in loaders:
        raise SpectaxonError(f"no data set '{name}': choose simulated, files, {', '.join(loaders)}")
    remedy = (
        f"run `spectaxon fetch {name}`"
        if name != "demeo2009"
        else "it has no download address; see docs/data.md"
    )
    try:
        return loaders[name](data_folder(), taxonomy)
    except FileNotFoundError as error:
        raise SpectaxonError(
            f"the data set {name} lacks {error.filename}: {remedy}, or point SPECTAXON_DATA at its folder"
        ) from None


def iue(folder: Path, taxonomy: Taxonomy) -> Dataset:
    lists = [folder / part / "labels.csv" for part in ("pickles", "uv_stars")]
    for path in lists:
        path.stat()
    composites, listed = (read_entries(path, taxonomy) for path in lists)
    for entry in composites:
        entry.file.stat()
    stars = [entry for entry in listed if entry.file.is_file()]
    if not stars:
        listed[0].file.stat()
    dataset = _from_entries(composites, stars, taxonomy, UnitOverrides("angstrom"), IUE_CREDITS)
    return replace(dataset, notes=[f"Found {len(stars)} of the {len(listed)} listed test stars."])


def from_files(train: Path, test: Path | None, taxonomy: Taxonomy, stated: UnitOverrides) -> Dataset:
    """A `split` column is honoured in both files, so that they may be one and the same."""
    entries = read_entries(train, taxonomy)
    held_out = [entry for entry in entries if entry.split == "test"]
    if test:
        held_out = [entry for entry in read_entries(test, taxonomy) if entry.split != "train"]
    entries = [entry for entry in entries if entry.split != "test"]
    if not entries or (test and not held_out):
        raise SpectaxonError("the split column leaves no training rows, or no test rows: change it")
    dataset = _from_entries(entries, held_out, taxonomy, stated, f"Trained on the spectra of {train.name}.")
    # By content too, since a file may be listed under another name, or copied.
    names = {entry.name for entry in entries if entry.name}
    contents = {one.flux.tobytes() for one in dataset.train.spectra}
    shared = [entry.name for entry in held_out if entry.name in names]
    if dataset.test:
        shared += [one.file[0] for one in dataset.test.spectra if one.flux.tobytes() in contents]
    if shared:
        raise SpectaxonError(f"{shared[0]} is in both the training and the test set: keep one")
    return dataset


def _from_entries(
    train: list[Entry], test: list[Entry], taxonomy: Taxonomy, stated: UnitOverrides, credits: str
) -> Dataset:
    def read(entries: list[Entry]) -> Labelled:
        labelled = read_labelled(entries, taxonomy, stated)
        for file, problem in zip(labelled.spectra.file, labelled.spectra.problem, strict=True):
            if problem:
                raise SpectaxonError(
                    f"{file}: {problem.replace('--wavelength-unit ', 'data.wavelength_unit=')}"
                )
        return labelled

    training = read(train)
    return Dataset(training, read(test) if test else None, stratified_folds(training), credits)
