"""What a classifier asks of its model, be it a network or templates."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from torch import Tensor, nn

from spectaxon.models.distance import Scale


@dataclass(frozen=True)
class Estimate:
    """What a model says of one target."""

    members: Tensor  # [members, objects, values]: class probabilities, or a number and its error
    per_class: dict[str, Tensor] = field(default_factory=dict)  # further values, [objects, classes]


class Model(nn.Module):
    """Takes `values` [objects, inputs] with their mask `good`, and knows its targets by name."""

    kind: ClassVar[str]  # its name in a checkpoint
    options: dict[str, Any]  # primitive values, from which a checkpoint builds it again
    scale: Scale = "fixed"  # how a spectrum is brought to a class's level, to tell how far apart they are

    def loss(self, values: Tensor, good: Tensor, targets: dict[str, Tensor]) -> Tensor:
        """The training error, [members, objects]. A missing label adds nothing."""
        raise NotImplementedError

    def predict(self, values: Tensor, good: Tensor) -> dict[str, Estimate]:
        """An estimate for each target."""
        raise NotImplementedError

    def assess(
        self, values: Tensor, good: Tensor, targets: dict[str, Tensor]
    ) -> tuple[Tensor, dict[str, Estimate]]:
        """Both `loss` and `predict`."""
        return self.loss(values, good, targets), self.predict(values, good)

    def embed(self, values: Tensor, good: Tensor) -> Tensor:
        """[objects, features] that the answers are made from. NaN where they are unknown."""
        return values.masked_fill(~good, float("nan"))
