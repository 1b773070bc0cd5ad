"""From predictions to the result table."""

from collections.abc import Iterable

import numpy as np
from astropy.table import Table
from torch import Tensor

from spectaxon.classifier.prediction import Prediction
from spectaxon.models.heads.categorical import RANKS, Categorical
from spectaxon.models.heads.head import Head, ResultColumns, to_array
from spectaxon.models.model import Estimate
from spectaxon.preprocess.pipeline import coverage
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Origin, Spectra
from spectaxon.taxonomy import MK_LETTERS, mk_name

MAX_SNR = 9999
SLOPE_RANGE = (0.55, 2.2)  # µm; over less, a slope is not the one that DeMeo et al. 2009 drew their line by
MAX_TEXT = 500
MAX_PADDED_BYTES = 2**26  # an ordinary column of text is as wide as its longest entry
ORIGIN = ("ra", "dec", "date", "instrument")
OWN_COLUMNS = (
    "name",
    "file",
    "coverage",
    "flags",
    "model",
    "label",
    "snr",
    "taxonomy",
    "misfit",
    *ORIGIN,
)  # no target may be called so


def result_columns(
    prediction: Prediction, heads: dict[str, Head], taxonomy: str, model: str, *, all_classes: bool
) -> ResultColumns:
    """The result table's columns. A declined object's answers are empty."""
    spectra = prediction.spectra
    flags, answered = _flags(spectra, prediction)
    answers: ResultColumns = {}
    every_class: ResultColumns = {}
    for name, head in heads.items():
        if not head.is_shown:
            continue
        estimate = prediction.estimates[name]
        answers |= head.columns(estimate.members, spectra.albedo)
        if isinstance(head, Categorical):
            for column in head.taxonomy.always_shown:
                answers.setdefault(column, np.full(len(spectra), np.nan, "f4"))
            answers |= _of_best_class(head, estimate, answers)
            _mark_reddened(head, answers, prediction)
            if all_classes:
                every_class |= _of_every_class(head, estimate)

    by_notation = {
        head.taxonomy.notation: head
        for head in heads.values()
        if isinstance(head, Categorical) and head.is_shown
    }
    if {"mk", "luminosity"} <= by_notation.keys() and "type" not in answers:
        mk = by_notation["mk"]
        answers["type"] = _full_types(answers[mk.key("subtype")], answers[by_notation["luminosity"].name])

    def withheld(columns: ResultColumns) -> ResultColumns:
        return {key: np.where(answered, values, _blank(values)) for key, values in columns.items()}

    with np.errstate(divide="ignore"):
        snr = np.minimum(1 / prediction.noise, MAX_SNR).astype("f4")
    answers |= prediction.measurements | {"misfit": prediction.misfit}
    about = {
        "snr": snr,
        "taxonomy": np.full(len(spectra), taxonomy, object),
        "coverage": to_array(coverage(prediction.batch)),
        "model": np.full(len(spectra), model, object),
        "flags": flags,
    } | origin_columns(spectra)
    return {"name": spectra.name, "file": spectra.file} | withheld(answers) | about | withheld(every_class)


def origin_columns(spectra: Spectra) -> ResultColumns:
    """Those of `ra`, `dec`, `date` and `instrument`, if any header gave them."""
    if not spectra.origin.any():
        return {}
    origins = [origin or Origin() for origin in spectra.origin]
    kinds = {"ra": float, "dec": float}
    return {key: np.array([getattr(each, key) for each in origins], kinds.get(key, object)) for key in ORIGIN}


def is_answered(table: Table) -> np.ndarray:
    """Which rows of a result table have an answer. The first target's column follows `name` and `file`."""
    first = np.asarray(table.columns[table.colnames.index("file") + 1])
    return np.isfinite(first) if first.dtype.kind == "f" else first != ""


def to_table(parts: Iterable[ResultColumns]) -> Table:
    """The parts, one below the other. Where one lacks a column, as another model's does, it is empty."""
    parts = list(parts)
    examples: ResultColumns = {}
    for part in parts:
        examples |= part
    examples["flags"] = examples.pop("flags")  # last, since it is the widest
    columns = {}
    for key, example in examples.items():
        pieces = [part[key] if key in part else np.full(len(part["name"]), _blank(example)) for part in parts]
        values = np.concatenate(pieces)
        columns[key] = (
            _text(values, None if key == "file" else MAX_TEXT) if values.dtype == object else values
        )
    return Table(columns, copy=False)


def _flags(spectra: Spectra, prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
    """Each object's flags, and which objects get an answer."""
    flags = spectra.problem.copy()
    for reason, which in prediction.declined.items():
        flags[which & (flags == "")] = reason
    answered = flags == ""
    flags[answered] = spectra.note[answered]
    add_cautions(flags, {caution: which & answered for caution, which in prediction.cautions.items()})
    return flags, answered


def add_cautions(flags: np.ndarray, cautions: dict[str, np.ndarray]) -> None:
    """Appends each caution to the `flags` of the objects that it applies to."""
    for caution, rows in cautions.items():
        flags[rows] = np.where(flags[rows] == "", caution, flags[rows] + "; " + caution)


def _of_best_class(head: Categorical, estimate: Estimate, answers: ResultColumns) -> ResultColumns:
    if not estimate.per_class:
        return {}
    _, order = head.ranked(estimate.members)
    ranked = {key: values.gather(1, order) for key, values in estimate.per_class.items()}
    columns = {key: to_array(values[:, 0]) for key, values in ranked.items()}
    if "p" in ranked:
        names = np.stack([answers[head.name + suffix] for suffix in RANKS[: head.size]], 1)
        columns["ranking"] = _ranking(names, ranked["p"])
    return columns


def _mark_reddened(head: Categorical, answers: ResultColumns, prediction: Prediction) -> None:
    """Adds the suffix w to the classes that take it above some slope."""
    if not head.taxonomy.reddened or "slope" not in prediction.measurements:
        return
    first, last = Samples.of(prediction.spectra).ends.T / 1e4
    slope = np.where(
        (first <= SLOPE_RANGE[0]) & (last >= SLOPE_RANGE[1]), prediction.measurements["slope"], np.nan
    )
    for column in (head.name + suffix for suffix in RANKS[: head.size]):
        for name, least in head.taxonomy.reddened.items():
            answers[column] = np.where(
                (answers[column] == name) & (slope >= least), f"{name}w", answers[column]
            )


def _full_types(subtype: np.ndarray, luminosity: np.ndarray) -> np.ndarray:
    """As astronomers write them, to half a subclass: B2.5 III."""
    names = np.array([f"{mk_name(half / 2)} " for half in range(20 * len(MK_LETTERS))])
    return np.strings.add(names[np.rint(2 * np.nan_to_num(subtype)).astype(int)], luminosity.astype(str))


def _of_every_class(head: Categorical, estimate: Estimate) -> ResultColumns:
    by_class = {head.key("probability"): head.answer(estimate.members), **estimate.per_class}
    by_class.pop("c", None)  # it is the best class's for all
    columns = {}
    for key, values in by_class.items():
        for name, column in zip(head.taxonomy.classes, to_array(values).T, strict=True):
            # A class called 2 must not take the runner-up's column.
            columns[f"{key}_of_{name}" if f"_{name}" in RANKS else f"{key}_{name}"] = column
    return columns


def _ranking(names: np.ndarray, p: Tensor) -> np.ndarray:
    """As the asteroid paper writes it: O67 Q27 Sq15."""
    percent = (100 * p.nan_to_num()).round().long().cpu().numpy()
    ranking, *others = np.strings.add(names, np.arange(101).astype("U3")[percent]).T
    for other in others:
        ranking = ranking + " " + other
    return ranking


def _blank(values: np.ndarray) -> np.float32 | str:
    return np.float32("nan") if values.dtype.kind == "f" else ""


def _text(values: np.ndarray, longest: int | None) -> np.ndarray:
    # A file name that is not valid Unicode could be neither printed nor written.
    distinct = {text: str(text)[:longest].encode(errors="replace").decode() for text in set(values)}
    padded_bytes = 4 * len(values) * max(map(len, distinct.values()), default=0)
    return np.array([distinct[text] for text in values], str if padded_bytes <= MAX_PADDED_BYTES else object)
