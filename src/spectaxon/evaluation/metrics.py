"""Scores of a result table against labels, with bootstrap intervals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from astropy.table import Table
from torch import Tensor

from spectaxon.classifier.results import is_answered
from spectaxon.models.heads.head import Head, Rows
from spectaxon.reading.labelled import Labelled

Scores = dict[str, Any]

RESAMPLES = 2000
COUNTS_AT_ONCE = 2**22
INTERVAL = (0.025, 0.975)
SPREAD_OF = ("top1", "sigma", "r")  # the scores that are given for an ensemble's members too
SHOWN = {
    "top1": ("top-1", ".1%"),
    "top3": ("top-3", ".1%"),
    "sigma": ("σ", ".2f"),
    "bias": ("bias", "+.2f"),
    "r": ("r", ".3f"),
    "within68": ("68% within", ".2f"),
    "relative68": ("68% within", ".1%"),
    "balanced": ("balanced", ".1%"),
    "complex": ("by complex", ".1%"),
    "ece": ("calibration error", ".3f"),
}


def score(table: Table, labelled: Labelled, heads: dict[str, Head]) -> Scores:
    """The scores of every target that has labels, and under `intervals` their 95% intervals."""
    return with_intervals(table, resampled_scores(table, labelled, heads))


def resampled_scores(table: Table, labelled: Labelled, heads: dict[str, Head]) -> dict[str, np.ndarray]:
    """Each score on the objects as they are, and then on `RESAMPLES` resamples of them.

    The same objects always get the same resamples, so two models' scores can be compared in pairs.
    """
    parts: dict[str, list[np.ndarray]] = {}
    for counts in _resamples(labelled.group):
        for name, texts in labelled.labels.items():
            rows = texts != ""
            if rows.any() and heads[name].is_shown:
                for key, values in heads[name].scores(table[rows], texts[rows], counts[:, rows]).items():
                    parts.setdefault(heads[name].key(key), []).append(values)
    return {key: np.concatenate(values) for key, values in parts.items()}


def with_intervals(table: Table, resampled: dict[str, np.ndarray]) -> Scores:
    """What `resampled_scores` returned, as JSON and checkpoints hold it."""
    scores: Scores = {"n_test": len(table), "n_declined": int((~is_answered(table)).sum())}
    intervals = {}
    for key, values in resampled.items():
        scores[key] = _plain(values[0])
        defined = values[1:][np.isfinite(values[1:])]
        if scores[key] is not None and len(defined):
            low, high = np.quantile(defined, INTERVAL).tolist()
            # Resampling only ever adds to a calibration error, so a small one may lie below all of them.
            intervals[key] = [min(low, scores[key]), max(high, scores[key])]
    return scores | {"intervals": intervals}


def plain_scores(rows: Rows, texts: np.ndarray, head: Head) -> dict[str, float]:
    """One target's scores without intervals, for `rows` that all have labels."""
    scores = head.scores(rows, texts, np.ones((1, len(texts))))
    return {key: float(values[0]) for key, values in scores.items()}


def member_scores(members: Tensor, texts: np.ndarray, head: Head) -> Scores:
    """The mean and spread of the members' own scores, from their estimates [members, objects, values]."""
    scores: Scores = {"members": len(members)}
    rows = texts != ""
    if len(members) == 1 or not rows.any():
        return scores
    each = []
    for member in members[:, rows].split(1):
        each.append(plain_scores(head.columns(member, np.full(rows.sum(), np.nan)), texts[rows], head))
    for key in SPREAD_OF:
        if key in each[0]:
            values = np.array([own[key] for own in each])
            scores[head.key(f"{key}_mean")] = _plain(values.mean())
            scores[head.key(f"{key}_spread")] = _plain(values.std(ddof=1))
    return scores


def summary(scores: Scores, heads: dict[str, Head]) -> str:
    """`scores` in words: a line for the first target, and one for each other that was scored."""
    opening = (
        f"{scores['n_test']} simulated objects" if scores.get("simulated") else f"{scores['n_test']} objects"
    )
    if scores.get("cross_validated"):
        opening += ", cross-validated"
    if scores["n_declined"]:
        opening += f", {scores['n_declined']} without a class"
    lines = []
    for name, head in heads.items():
        parts = []
        for key, (title, _) in SHOWN.items():
            if scores.get(head.key(key)) is not None:
                parts.append(f"{title} {with_interval(scores, head, key)}")
        if parts:
            lines.append(", ".join(parts) if name == "class" else f"{name}: {', '.join(parts)}")
    return f"{opening}: " + "\n  ".join(lines)


def with_interval(scores: Scores, head: Head, key: str) -> str:
    """One of a head's scores as text, such as `63.2% (60.6% to 65.8%)`."""
    value, spec = scores.get(head.key(key)), SHOWN[key][1]
    if value is None:
        return ""
    if head.classes_in() is None and spec.endswith(".2f"):  # in the label's unit, whatever its size
        spec = spec.replace(".2f", ".4g")
    interval = scores["intervals"].get(head.key(key))
    return f"{value:{spec}} ({interval[0]:{spec}} to {interval[1]:{spec}})" if interval else f"{value:{spec}}"


def _resamples(groups: np.ndarray) -> Iterator[np.ndarray]:
    """Counts [resamples, objects], first of the objects as they are.

    Copies of an object are drawn together.
    """
    yield np.ones((1, len(groups)))
    distinct, group_of = np.unique(groups, return_inverse=True)
    size, rng = len(distinct), np.random.default_rng(0)
    at_once = max(COUNTS_AT_ONCE // len(groups), 1)
    for start in range(0, RESAMPLES, at_once):
        number = min(at_once, RESAMPLES - start)
        drawn = rng.integers(size, size=(number, size)) + size * np.arange(number)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=number * size).reshape(number, size)
        yield counts[:, group_of].astype(float)


def _plain(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
