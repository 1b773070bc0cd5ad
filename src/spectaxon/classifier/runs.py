"""From objects, each with its model, to one result table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import torch
from astropy.table import Table

from spectaxon.classifier.descriptions import described
from spectaxon.classifier.prediction import Prediction
from spectaxon.classifier.results import origin_columns, to_table
from spectaxon.classifier.threads import side_by_side
from spectaxon.models.backbones import OWN
from spectaxon.models.heads.head import ResultColumns
from spectaxon.spectrum import Spectra

if TYPE_CHECKING:
    from spectaxon.classifier.classifier import Classifier

Run: TypeAlias = tuple["Classifier | None", Spectra]  # without a model, their `problem` says why
Watcher: TypeAlias = Callable[["Classifier", Prediction, ResultColumns, int], None]


def results_of(runs: Iterable[Run], *, all_classes: bool, watcher: Watcher | None = None) -> Table:
    """A row per object.

    A `watcher` is shown each chunk's results in turn, with the number of its first row.
    """

    @torch.no_grad()
    def classify(run: Run) -> tuple[Classifier | None, Prediction | None, ResultColumns]:
        classifier, spectra = run
        if not classifier:
            return None, None, _without_model(spectra)
        prediction = classifier.predict(spectra)
        return classifier, prediction, classifier.columns_of(prediction, all_classes=all_classes)

    chunks = _chunks(runs)
    first = next(chunks)
    each = side_by_side if _takes_threads(first[0]) else map
    parts, checksums, rows = [], {}, 0
    for classifier, prediction, columns in each(classify, chain([first], chunks)):
        if classifier and classifier.name:
            checksums[classifier.name] = classifier.checksum
        if watcher and classifier and prediction:
            watcher(classifier, prediction, columns, rows)
        parts.append(columns)
        rows += len(columns["name"])
    return described(to_table(parts), checksums)


def _chunks(runs: Iterable[Run]) -> Iterator[Run]:
    for classifier, spectra in runs:
        for chunk in classifier.chunks(spectra) if classifier else [spectra]:
            yield classifier, chunk


def _takes_threads(classifier: Classifier | None) -> bool:
    """A user's backbone or hooks may keep state, a model in training is switched, and a GPU needs none."""
    if not classifier:
        return True
    has_hooks = any(part._forward_hooks or part._forward_pre_hooks for part in classifier.modules())
    is_ours = classifier.model.options.get("backbone") != OWN and not has_hooks
    return is_ours and not classifier.model.training and classifier.preprocess.device.type == "cpu"


def _without_model(spectra: Spectra) -> ResultColumns:
    text, number = np.full(len(spectra), ""), np.full(len(spectra), np.nan, "f4")
    columns = {"name": spectra.name, "file": spectra.file, "class": text, "probability": number}
    about = {"coverage": np.zeros_like(number), "model": text, "flags": spectra.problem}
    return columns | about | origin_columns(spectra)
