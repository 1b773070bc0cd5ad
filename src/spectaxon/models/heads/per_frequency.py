"""Whether a flux is per frequency, as a file without a unit may hold it."""

import math
from dataclasses import dataclass

from torch import Tensor

from spectaxon.models.heads.no_class import NoClass

PER_FREQUENCY = "per_frequency"


@dataclass(kw_only=True)
class PerFrequency(NoClass):
    """Its target is 1 for F_ν and 0 for F_λ. It declines nothing: the classifier converts by it."""

    kind = PER_FREQUENCY

    name: str = PER_FREQUENCY
    chance: float = 0.5  # of F_ν among the training examples

    def log_odds(self, members: Tensor) -> Tensor:
        """The spectrum's own evidence for F_ν, [objects], without the training set's preference."""
        return self.answer(members).logit(1e-6) - math.log(self.chance / (1 - self.chance))

    def refusals(self, members: Tensor) -> dict[str, Tensor]:
        return {}

    def cautions(self, members: Tensor, label_range: list[float]) -> dict[str, Tensor]:
        return {}
