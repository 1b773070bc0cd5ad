"""What every head does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from spectaxon.taxonomy import Taxonomy

FOREIGN = "unlike the training data"

ResultColumns = dict[str, np.ndarray]  # a value per object
Rows = Mapping[str, Any]  # result columns by name, or a table of them


@dataclass(kw_only=True)
class Head:
    """One target, named after its label column. Its fields are all that a checkpoint keeps of it.

    `texts` are labels as written, `target` is their encoding, `sums` [members, objects, size] come from the
    network's last layer, and `members` [members, objects, values] are what `activate` makes of those.
    """

    kind: ClassVar[str]  # its name in configs and checkpoints
    headline: ClassVar[str] = ""  # the score that runs are compared by; none for a head without labels
    higher_is_better: ClassVar[bool] = False

    name: str
    weight: float = 1.0  # of its loss
    is_shown: bool = True  # or else it is learnt only because that helps the other targets
    is_calibrated: bool = False  # by cross-validation, even without `model.calibrate`

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Self:
        """The head that `options` returned."""
        return cls(**options)

    @property
    def options(self) -> dict[str, Any]:
        """Its fields, as primitive values."""
        return asdict(self)

    @property
    def size(self) -> int:
        """How many of the network's outputs it takes."""
        raise NotImplementedError

    def key(self, what: str) -> str:
        """The name of one of its columns or scores. Those of the target `class` need no prefix."""
        return what if self.name == "class" else f"{self.name}_{what}"

    def classes_in(self) -> Taxonomy | None:
        """The taxonomy that reads its labels, if they are classes."""
        return None

    # Training

    def fit(self, texts: np.ndarray) -> list[float]:
        """Adapts to the training labels. Returns their lowest and highest value, if they have an order."""
        return []

    def sort_key(self, texts: np.ndarray) -> np.ndarray:
        """Numbers that bring like labels together, for dealing objects into folds."""
        raise NotImplementedError

    def encode(self, texts: np.ndarray) -> Tensor:
        """Shares [objects, classes], all zero in a gap; or numbers [objects], NaN in a gap."""
        raise NotImplementedError

    def mix(self, target: Tensor, other: Tensor, weight: Tensor) -> Tensor:
        """The target of spectra that are blended with others, by `weight` [objects, 1]."""
        return torch.where(weight[:, 0] == 0, target, target.lerp(other, weight[:, 0]))

    def kinds_of_object(self, target: Tensor) -> Tensor:
        """Shares [objects, kinds] in groups of like objects, whose mean spectra show what is familiar."""
        raise NotImplementedError

    def loss(self, sums: Tensor, target: Tensor) -> Tensor:
        """[members, objects]; zero in a gap."""
        raise NotImplementedError

    def monitor(self, members: Tensor, target: Tensor) -> dict[str, Tensor]:
        """Quick scores of a batch, for the curves of a training run."""
        return {}

    def calibrate(self, members: Tensor, texts: np.ndarray) -> None:
        """Fits its stated uncertainty to estimates for objects that the model has not seen."""

    def inherits(self, other: Head) -> bool:
        """Whether `other`'s outputs mean the same, so that fine-tuning can start from them."""
        return self.kind == other.kind and self.size == other.size

    # Answering

    def activate(self, sums: Tensor) -> Tensor:
        """Each member's estimate."""
        raise NotImplementedError

    def pooled(self, draws: Tensor) -> Tensor:
        """One estimate from those of several noisy `draws` of the same objects, along the first axis."""
        return draws.mean(0)

    def answer(self, members: Tensor) -> Tensor:
        """The ensemble's calibrated probabilities [objects, classes], or its numbers [objects]."""
        raise NotImplementedError

    def columns(self, members: Tensor, albedo: np.ndarray) -> ResultColumns:
        """Its columns of the result table. The first is named as the head is."""
        return {}

    def refusals(self, members: Tensor) -> dict[str, Tensor]:
        """Reasons, each with the objects that must get no answer at all."""
        return {FOREIGN: ~members.sum((0, 2)).isfinite()}

    def cautions(self, members: Tensor, label_range: list[float]) -> dict[str, Tensor]:
        """Flags, each with the objects that get it beside their answer."""
        return {}

    # Scoring

    def scores(self, rows: Rows, texts: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        """Of result `rows` with labels and no gaps, for each resample in `counts` [resamples, objects]."""
        return {}

    def error(self, rows: Rows, texts: np.ndarray) -> float:
        """One figure to minimise, in which declining to answer is no better than a blind guess."""
        raise NotImplementedError


def gaps_like(target: Tensor) -> Tensor:
    """An encoded target in which every label is missing."""
    return torch.zeros_like(target) if target.ndim == 2 else torch.full_like(target, torch.nan)


def to_array(values: Tensor) -> np.ndarray:
    """As a result column."""
    return values.detach().float().cpu().numpy()
