"""From predictions to the result table."""

from collections.abc import Iterable

import numpy as np
from astropy.table import Table
from torch import Tensor

from spectaxon.arrays import are_alike, are_equal, for_all
from spectaxon.classifier.prediction import Prediction
from spectaxon.classifier.threads import side_by_side
from spectaxon.models.heads.categorical import RANKS, Categorical
from spectaxon.models.heads.head import Head, ResultColumns, to_array
from spectaxon.models.model import Estimate
from spectaxon.preprocess.pipeline import coverage
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Origin, Spectra
from spectaxon.taxonomy import MK_LETTERS, mk_name

MAX_SNR = 9999
SLOPE_RANGE = (0.55, 2.2)  # µm; over less, a slope is not the one that DeMeo et al. 2009 drew their line by
PERCENTS = np.arange(101).astype("U3")
ROWS_FOR_THREADS = 100_000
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
            answers |= _of_best_class(head, estimate, prediction.ranked, answers)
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

    unanswered = np.flatnonzero(~answered)

    def withheld(columns: ResultColumns) -> ResultColumns:
        kept = {}
        for key, values in columns.items():
            kept[key] = values.copy()
            kept[key][unanswered] = _blank(values)
        return kept

    with np.errstate(divide="ignore"):
        snr = np.minimum(1 / prediction.noise, MAX_SNR).astype("f4")
    answers |= prediction.measurements | {"misfit": prediction.misfit}
    about = {
        "snr": snr,
        "taxonomy": for_all(len(spectra), taxonomy),
        "coverage": to_array(coverage(prediction.batch)),
        "model": for_all(len(spectra), model),
        "flags": flags,
    } | origin_columns(spectra)
    return {"name": spectra.name, "file": spectra.file} | withheld(answers) | about | withheld(every_class)


def origin_columns(spectra: Spectra) -> ResultColumns:
    """Those of `ra`, `dec`, `date` and `instrument`, if any header gave them."""
    if are_equal(spectra.origin, None).all():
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

    def joined(key: str) -> np.ndarray:
        pieces = [
            part[key] if key in part else np.full(len(part["name"]), _blank(examples[key])) for part in parts
        ]
        if any(piece.dtype == object for piece in pieces):
            return _text(pieces, None if key == "file" else MAX_TEXT)
        return np.concatenate(pieces)

    each = side_by_side if sum(len(part["name"]) for part in parts) > ROWS_FOR_THREADS else map
    columns = dict(zip(examples, each(joined, examples), strict=True))
    return Table(columns, copy=False)


def _flags(spectra: Spectra, prediction: Prediction) -> tuple[np.ndarray, np.ndarray]:
    """Each object's flags, and which objects get an answer."""
    answered = are_equal(spectra.problem, "")
    flags = spectra.note.copy()
    flags[~answered] = spectra.problem[~answered]
    for reason, which in prediction.declined.items():
        flags[which & answered] = reason
        answered &= ~which
    add_cautions(flags, {caution: which & answered for caution, which in prediction.cautions.items()})
    return flags, answered


def add_cautions(flags: np.ndarray, cautions: dict[str, np.ndarray]) -> None:
    """Appends each caution to the `flags` of the objects that it applies to."""
    for caution, rows in cautions.items():
        flags[rows] = np.where(flags[rows] == "", caution, flags[rows] + "; " + caution)


def _of_best_class(
    head: Categorical, estimate: Estimate, order: Tensor, answers: ResultColumns
) -> ResultColumns:
    """Only templates have such values, and they have one target."""
    if not estimate.per_class:
        return {}
    ranked = {key: values.gather(1, order) for key, values in estimate.per_class.items()}
    columns = {key: to_array(values[:, 0]) for key, values in ranked.items()}
    if "p" in ranked:
        names = [answers[head.name + suffix] for suffix in RANKS[: head.size]]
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


def _ranking(names: list[np.ndarray], p: Tensor) -> np.ndarray:
    """As the asteroid paper writes it: O67 Q27 Sq15."""
    percents = (100 * p.nan_to_num()).round().long().T.cpu().numpy()
    words = []
    for rank, (name, percent) in enumerate(zip(names, percents, strict=True), 1):
        words.append(name + (PERCENTS if rank == len(names) else PERCENTS + " ").take(percent))
    return sum(words[1:], words[0])


def _blank(values: np.ndarray) -> np.float32 | str:
    return np.float32("nan") if values.dtype.kind == "f" else ""


def _text(pieces: list[np.ndarray], longest: int | None) -> np.ndarray:
    """One column of text. Most have few distinct entries, and each of those is looked at once."""
    pieces = [piece.astype(object, copy=False) for piece in pieces]
    in_pieces = [set(piece[:1] if are_alike(piece) else piece.tolist()) for piece in pieces]
    # A file name that is not valid Unicode could be neither printed nor written.
    shown = {text: str(text)[:longest].encode(errors="replace").decode() for text in set().union(*in_pieces)}
    rows, width = sum(map(len, pieces)), max(map(len, shown.values()), default=1)
    column = np.empty(rows, f"U{max(width, 1)}" if 4 * rows * width <= MAX_PADDED_BYTES else object)
    start = 0
    for piece, texts in zip(pieces, in_pieces, strict=True):
        part, start = column[start : start + len(piece)], start + len(piece)
        if len(texts) == 1:
            part[:] = np.array(shown[piece[0]], column.dtype)
        elif all(shown[text] == text for text in texts):
            part[:] = piece
        else:
            part[:] = [shown[text] for text in piece]
    return column
