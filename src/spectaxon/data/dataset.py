"""A run's objects, and how they are divided."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from spectaxon.errors import SpectaxonError
from spectaxon.models.heads.head import Head
from spectaxon.reading.labelled import Labelled
from spectaxon.spectrum import Spectra

FOLDS = 5
AS_OBSERVED = "as observed"  # the note of an impostor that augmentation must neither cut nor redden


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """Labelled objects to learn from, to make choices by, and to be scored on. None is in two of them."""

    train: Labelled
    validation: Labelled | None = None
    test: Labelled | None = None  # None: whatever is learned is scored by cross-validation
    folds: np.ndarray | None = None  # of the training objects, where the data set has its own
    impostors: Spectra | None = None  # real spectra of no class, for a recipe that learns to decline
    heads: dict[str, Head] = field(default_factory=dict)  # what each column of labels is taken for
    credits: str = ""
    terms: str = ""  # of use
    simulated: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def parts(self) -> dict[str, Labelled]:
        """Those that it has, by their role."""
        parts = {"training": self.train, "validation": self.validation, "test": self.test}
        return {role: part for role, part in parts.items() if part}

    def training_on(self, rows: np.ndarray) -> Dataset:
        """A copy with only these of the training objects."""
        return replace(self, train=self.train[rows], folds=None if self.folds is None else self.folds[rows])

    def fold_numbers(self) -> np.ndarray:
        """Each training object's fold. Unless the data set has its own, objects are dealt out by label."""
        return self._ranks_by_label(np.arange(len(self.train))) % FOLDS if self.folds is None else self.folds

    def with_validation(self, share: float, seed: int) -> Dataset:
        """A copy in which that `share` of the training objects, spread evenly over the labels, validate."""
        rng = np.random.default_rng(seed)
        ranks = self._ranks_by_label(rng.permutation(len(self.train)))
        count = ranks.max() + 1
        wanted = max(round(share * count), 1)
        if count - wanted < 2:
            raise SpectaxonError(f"data.validation={share} leaves too few of {count} objects to train on")
        held = np.isin(ranks, ((np.arange(wanted) + rng.random()) * count / wanted).astype(int))
        return replace(self.training_on(~held), validation=self.train[held])

    def _ranks_by_label(self, tie_break: np.ndarray) -> np.ndarray:
        """The training objects numbered in order of their first target. Copies of one share a number."""
        name, head = next(iter(self.heads.items()))
        _, first, group_of = np.unique(self.train.group, return_index=True, return_inverse=True)
        order = np.lexsort((tie_break[first], head.sort_key(self.train.labels[name][first])))
        return np.argsort(order)[group_of]


def data_folder() -> Path:
    """Where the named data sets are: `SPECTAXON_DATA`, or the user's cache folder."""
    return Path(os.environ.get("SPECTAXON_DATA") or user_cache_path("spectaxon")).expanduser()
