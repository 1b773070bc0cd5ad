import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from spectaxon.reading.labels import Labelled

FOLDS = 5


@dataclass(frozen=True)
class Dataset:
    train: Labelled
    test: Labelled | None  # None: whatever is learned is scored by cross-validation
    folds: np.ndarray  # of the training objects
    credits: str
    simulated: bool = False
    notes: list[str] = field(default_factory=list)


def data_folder() -> Path:
    return Path(os.environ.get("SPECTAXON_DATA") or user_cache_path("spectaxon")).expanduser()


def stratified_folds(labelled: Labelled) -> np.ndarray:
    """Deals the objects out in order of class."""
    return np.argsort(np.argsort(labelled.labels.position, kind="stable")) % FOLDS
