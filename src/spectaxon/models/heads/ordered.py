"""Classes along a scale, such as spectral types."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from spectaxon.constants import constant
from spectaxon.models.heads import statistics
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.head import ResultColumns, Rows, to_array

AT_RANGE_END = "at the end of the trained range: the true type may lie beyond"
SHARE_AT_END = 0.3
PROTOTYPE_WIDTH = 0.03  # of the whole scale


@dataclass(kw_only=True)
class Ordered(Categorical):
    """Training spreads a label over its neighbours, by a Gaussian of σ = `width` classes.

    Its `subtype` is the posterior's `mean`, or as in the papers the value of the `best` class.
    """

    kind = "ordered"
    headline = "sigma"
    higher_is_better = False

    width: float = 0.0
    point: Literal["mean", "best"] = "mean"

    def fit(self, texts: np.ndarray) -> list[float]:
        values = self.label_values(texts)
        return [float(np.nanmin(values)), float(np.nanmax(values))]

    def label_values(self, texts: np.ndarray) -> np.ndarray:
        """The numbers that labels stand for; NaN in a gap."""
        return self.taxonomy.value_at(self.taxonomy.read(texts).position)

    def encode(self, texts: np.ndarray) -> Tensor:
        return self._between_classes(torch.from_numpy(self.taxonomy.read(texts).position)).float()

    def position(self, target: Tensor) -> Tensor:
        """Where among the classes each target lies; 0 in a gap."""
        return (target * constant(range(self.size), target)).sum(-1)

    def value(self, shares: Tensor) -> Tensor:
        """The mean of the classes' values under `shares` [..., classes]."""
        return shares @ constant(self.taxonomy.values, shares)

    def mix(self, target: Tensor, other: Tensor, weight: Tensor) -> Tensor:
        position = self.position(target).lerp(self.position(other), weight[:, 0])
        known = (target.sum(1, keepdim=True) > 0) & ((other.sum(1, keepdim=True) > 0) | (weight == 0))
        return self._between_classes(position.clamp(0, self.size - 1)) * known

    def kinds_of_object(self, target: Tensor) -> Tensor:
        """Each class borrows from its neighbours, since many have one standard or none."""
        return self._spread(target, PROTOTYPE_WIDTH * (self.size - 1))

    def wanted(self, target: Tensor) -> Tensor:
        return self._spread(target, self.width)

    def monitor(self, members: Tensor, target: Tensor) -> dict[str, Tensor]:
        miss = self.subtype(members.mean(0))[0] - self.value(target)
        miss = torch.where(target.sum(1) > 0, miss, torch.nan)
        return super().monitor(members, target) | {"sigma": (miss - miss.nanmean()).square().nanmean().sqrt()}

    def subtype(self, probability: Tensor) -> tuple[Tensor, Tensor]:
        """The value that probabilities [objects, classes] point to, and their rms spread about it."""
        values = constant(self.taxonomy.values, probability)
        subtype = probability @ values if self.point == "mean" else values[probability.argmax(-1)]
        return subtype, (probability * (values - subtype[..., None]) ** 2).sum(-1).sqrt()

    def columns(self, members: Tensor, albedo: np.ndarray) -> ResultColumns:
        subtype, error = self.subtype(self.answer(members))
        own = {self.key("subtype"): to_array(subtype), self.key("subtype_err"): to_array(error)}
        return super().columns(members, albedo) | own

    def cautions(self, members: Tensor, label_range: list[float]) -> dict[str, Tensor]:
        margin = self.taxonomy.end_margin
        if not margin:
            return {}
        probability = self.answer(members)
        subtype, _ = self.subtype(probability)
        near_end = (subtype < label_range[0] + margin) | (subtype > label_range[1] - margin)
        if self.point == "mean":  # a wide posterior's mean is drawn further in
            values = constant(self.taxonomy.values, probability)
            near_end |= probability[:, values >= label_range[1] - 1].sum(1) > SHARE_AT_END
        return {AT_RANGE_END: near_end}

    def scores(self, rows: Rows, texts: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        """An object without a class counts as wrong in the shares, and is left out of the rest."""
        subtype, error = (np.asarray(rows[self.key(key)], float) for key in ("subtype", "subtype_err"))
        shares = self._shares_right(self.indices(rows), texts, counts)
        return shares | statistics.misses(subtype, error, self.label_values(texts), counts)

    def error(self, rows: Rows, texts: np.ndarray) -> float:
        subtype = np.asarray(rows[self.key("subtype")], float)
        return statistics.rms_with_guesses(subtype, self.label_values(texts))

    def _between_classes(self, position: Tensor) -> Tensor:
        """B0.2 is 0.8 of B0 and 0.2 of B1."""
        distance = (torch.arange(self.size, device=position.device) - position[:, None]).abs()
        return (1 - distance).clamp(min=0).nan_to_num()

    def _spread(self, target: Tensor, width: float) -> Tensor:
        return gaussian_targets(self.position(target), self.size, width) * target.sum(-1, keepdim=True)


def gaussian_targets(position: Tensor, n_classes: int, width: float) -> Tensor:
    """[objects, classes], centred on each `position` and summing to 1."""
    offset = constant(range(n_classes), position) - position[..., None]
    return constant(0, offset).addcmul(offset, offset, value=-0.5 / max(width, 1e-3) ** 2).softmax(-1)
