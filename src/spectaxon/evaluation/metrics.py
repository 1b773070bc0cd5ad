"""Scores of a result table against labels. Stars and asteroids share them."""

from typing import Any

import numpy as np
from astropy.table import Table
from torch import Tensor

from spectaxon.classifier import Classifier
from spectaxon.results import RANKS
from spectaxon.taxonomy import Labels, Taxonomy

Scores = dict[str, Any]

CALIBRATION_BINS = 10


def class_indices(table: Table, taxonomy: Taxonomy) -> np.ndarray:
    """[objects, ranks]; -1 where an object got no class."""
    names = np.stack(
        [np.asarray(table[f"class{rank}"]) for rank in RANKS if f"class{rank}" in table.colnames], 1
    )
    distinct, inverse = np.unique(names, return_inverse=True)
    return np.array([int(taxonomy.parse(name)[0]) if name else -1 for name in distinct])[inverse].reshape(
        names.shape
    )


def hits(indices: np.ndarray, labels: Labels) -> np.ndarray:
    return np.take_along_axis(labels.accepts, indices, 1) & (indices >= 0)


def score(table: Table, labels: Labels, taxonomy: Taxonomy) -> Scores:
    """An object without a class counts as wrong in the shares, and is left out of the other scores."""
    indices = class_indices(table, taxonomy)
    right, answered = hits(indices, labels), indices[:, 0] >= 0
    scores: Scores = {"n_test": len(table), "n_declined": int((~answered).sum())}
    scores |= {"top1": right[:, 0].mean(), "top3": right.any(1).mean()}
    if taxonomy.ordered:
        subtype, error = (np.asarray(table[key], float)[answered] for key in ("subtype", "subtype_err"))
        scores |= subtype_scores(subtype, labels.position[answered])
        scores["covered"] = _mean(np.abs(subtype - labels.position[answered]) <= error)
    else:
        complexes = taxonomy.complex_of
        same_complex = (labels.accepts & (complexes == complexes[indices[:, :1]])).any(1) & answered
        scores["balanced"] = np.mean([right[labels.index == i, 0].mean() for i in np.unique(labels.index)])
        scores["complex"] = same_complex.mean()
        scores["ece"] = calibration_error(np.asarray(table["probability"])[answered], right[answered, 0])
    return _plain(scores)


def subtype_scores(subtype: np.ndarray, label: np.ndarray) -> Scores:
    if not len(subtype):
        return dict.fromkeys(("sigma", "bias", "r", "within68"), np.nan)
    miss = subtype - label
    r = np.corrcoef(subtype, label)[0, 1] if subtype.std() and label.std() else np.nan
    return {"sigma": miss.std(), "bias": miss.mean(), "r": r, "within68": np.percentile(np.abs(miss), 68)}


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between stated probability and success, over equal bins of probability."""
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(max=CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right)) if len(right) else np.nan


def member_scores(members: Tensor, labels: Labels, classifier: Classifier) -> Scores:
    """The mean and spread of the members' own scores, from probabilities [members, objects, classes]."""
    each = {"top1": hits(members.argmax(-1).numpy().T, labels).mean(0)}
    if classifier.taxonomy.ordered:
        own = [subtype_scores(x, labels.position) for x in classifier.subtype(members)[0].double().numpy()]
        each |= {key: np.array([scores[key] for scores in own]) for key in ("sigma", "r")}
    scores: Scores = {"members": len(members)}
    for key, values in each.items():
        scores |= {f"{key}_mean": values.mean(), f"{key}_spread": values.std(ddof=min(len(values) - 1, 1))}
    return _plain(scores)


def summary(scores: Scores) -> str:
    parts = [f"top-1 {scores['top1']:.1%}", f"top-3 {scores['top3']:.1%}"]
    formats = {
        "sigma": "σ {:.2f}",
        "bias": "bias {:+.2f}",
        "r": "r {:.3f}",
        "within68": "68% within {:.2f} subclasses",
        "balanced": "balanced {:.1%}",
        "complex": "by complex {:.1%}",
        "ece": "calibration error {:.3f}",
    }
    parts += [text.format(scores[key]) for key, text in formats.items() if scores.get(key) is not None]
    kind = "simulated " * scores.get("simulated", False) + "objects"
    how = ", cross-validated" * scores.get("cross_validated", False)
    declined = f", {scores['n_declined']} without a class" if scores["n_declined"] else ""
    return f"{scores['n_test']} {kind}{how}{declined}: {', '.join(parts)}"


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan


def _plain(scores: Scores) -> Scores:
    """As JSON and checkpoints hold them."""
    return {
        key: x if isinstance(x, int) else float(x) if np.isfinite(x) else None for key, x in scores.items()
    }
