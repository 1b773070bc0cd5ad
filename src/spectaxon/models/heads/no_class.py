"""Whether an object is of no class at all."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from spectaxon.models.heads.head import FOREIGN, Head

NO_CLASS = "no_class"


@dataclass(kw_only=True)
class NoClass(Head):
    """Its target is 1 for an impostor and 0 for a real object. It has no column: it declines objects."""

    kind = NO_CLASS

    name: str = NO_CLASS
    declines_from: float = 0.5  # of its probability; between a half and this, an object is only flagged

    @property
    def size(self) -> int:
        return 1

    def loss(self, sums: Tensor, target: Tensor) -> Tensor:
        logit = sums.squeeze(-1)
        wanted = target.nan_to_num()
        return binary_cross_entropy_with_logits(logit, wanted.expand_as(logit), reduction="none") * (
            wanted == target
        )

    def activate(self, sums: Tensor) -> Tensor:
        return sums.sigmoid()

    def answer(self, members: Tensor) -> Tensor:
        return members[..., 0].mean(0)

    def refusals(self, members: Tensor) -> dict[str, Tensor]:
        return {FOREIGN: self.answer(members) > self.declines_from}

    def cautions(self, members: Tensor, label_range: list[float]) -> dict[str, Tensor]:
        return {f"may be {FOREIGN}": self.answer(members) > 0.5}
