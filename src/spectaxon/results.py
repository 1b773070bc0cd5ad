"""From predictions to the result table."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from astropy.table import Table
from torch import Tensor

from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy

Columns = dict[str, np.ndarray]

RANKS = ("", "_2", "_3")
MAX_TEXT = 500  # a column of text is as wide as its longest entry


@dataclass(frozen=True)
class Prediction:
    probability: Tensor  # [objects, classes]
    members: Tensor  # [members, objects, classes]
    values: dict[str, Tensor]  # [objects]
    per_class: dict[str, Tensor]  # [objects, classes]
    declined: dict[str, Tensor]  # reason -> which objects; the first that applies is reported
    cautions: dict[str, Tensor]


def tabulate(spectra: Spectra, prediction: Prediction, taxonomy: Taxonomy, *, all_classes: bool) -> Columns:
    flags = spectra.problem.copy()
    for reason, which in prediction.declined.items():
        flags[which.cpu().numpy() & (flags == "")] = reason
    answered = flags == ""
    flags[answered] = spectra.note[answered]
    for caution, which in prediction.cautions.items():
        rows = which.cpu().numpy() & answered
        flags[rows] = np.where(flags[rows] == "", caution, flags[rows] + "; " + caution)

    def shown(values: Tensor) -> np.ndarray:
        return np.where(answered, values.float().cpu().numpy(), np.nan)

    top, order = prediction.probability.topk(min(len(RANKS), len(taxonomy.classes)))
    names = taxonomy.split_by_albedo(np.array(taxonomy.classes)[order.cpu().numpy()], spectra.albedo[:, None])
    names = np.where(answered[:, None], names, "")
    columns = {"name": spectra.name, "file": spectra.file}
    for rank, suffix in enumerate(RANKS[: order.shape[1]]):
        columns |= {f"class{suffix}": names[:, rank], f"probability{suffix}": shown(top[:, rank])}
    columns |= {key: shown(values) for key, values in prediction.values.items() if key != "coverage"}
    ranked = {key: values.gather(1, order) for key, values in prediction.per_class.items()}
    columns |= {key: shown(values[:, 0]) for key, values in ranked.items()}
    if "p" in ranked:
        columns["ranking"] = np.where(answered, _ranking(names, ranked["p"]), "")
    columns |= {"coverage": prediction.values["coverage"].float().cpu().numpy(), "flags": flags}
    if all_classes:
        every = {"probability": prediction.probability, **prediction.per_class}
        for key in (key for key in every if key != "c"):
            columns |= {f"{key}_{name}": shown(every[key][:, i]) for i, name in enumerate(taxonomy.classes)}
    return columns


def _ranking(names: np.ndarray, p: Tensor) -> np.ndarray:
    """As the asteroid paper writes it: O67 Q27 Sq15."""
    percent = np.arange(101).astype("U3")[(100 * p.nan_to_num()).round().long().cpu().numpy()]
    first, *others = np.strings.add(names, percent).T
    for other in others:
        first = first + " " + other
    return first


def to_table(parts: Iterable[Columns]) -> Table:
    """Where a part lacks a column, as another model's does, its rows get NaN or empty text."""
    parts = list(parts)
    examples = {key: values for part in parts for key, values in part.items()}
    columns = {}
    for key in sorted(examples, key=lambda key: key == "flags"):
        blank = np.float32("nan") if examples[key].dtype.kind == "f" else ""
        values = np.concatenate(
            [part[key] if key in part else np.full(len(part["name"]), blank) for part in parts]
        )
        columns[key] = _text(values) if values.dtype == object else values
    return Table(columns, copy=False)


def _text(values: np.ndarray) -> np.ndarray:
    # A file name that is not valid Unicode could be neither printed nor written.
    distinct = {text: str(text)[:MAX_TEXT].encode(errors="replace").decode() for text in set(values)}
    return np.array([distinct[text] for text in values], str)
