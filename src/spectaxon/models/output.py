from dataclasses import dataclass, field

from torch import Tensor


@dataclass(frozen=True)
class Output:
    """What either model says of a batch."""

    members: Tensor  # probabilities, [members, objects, classes]
    per_class: dict[str, Tensor] = field(default_factory=dict)  # further values, [objects, classes]
    ebv: Tensor | None = None
    foreign: Tensor | None = None  # the probability that an object is of no class at all
