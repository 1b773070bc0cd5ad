"""Data sets from labels files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectaxon.data.dataset import Dataset
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import ReadOptions
from spectaxon.reading.labelled import in_two_sets, read_labelled
from spectaxon.reading.labels import Entry, read_entries
from spectaxon.taxonomy import Taxonomy

Targets = Mapping[str, Taxonomy | None]  # label columns, each with its classes if they are settled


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
            as_settings = re.sub(
                r"--(\w+)-?(\w*) ?", lambda x: f"data.{x[1]}_{x[2]}".rstrip("_") + "=", problem
            )
            raise SpectaxonError(f"{file}: {as_settings}")
    for row in np.flatnonzero(splits != splits[labelled.group]):
        twin = labelled.group[row]
        name = f"{spectra.name[row]} ({spectra.file[row]}), a copy of {spectra.name[twin]},"
        raise in_two_sets(name, {splits[row], splits[twin]})
    parts = {split: labelled[splits == split] for split in np.unique(splits)}
    return Dataset(train=parts["train"], validation=parts.get("validation"), test=parts.get("test"))
