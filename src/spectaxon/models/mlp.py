"""The multilayer perceptron, as an ensemble with a leading `members` axis."""

from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid, silu, smooth_l1_loss

from spectaxon.models.output import Output

PAPER_INITIAL_WEIGHT = 0.3
EBV_UNIT = 0.2  # magnitudes per unit of the network's output


class MLP(nn.Module):
    """`paper`: sigmoid nodes without biases (Eqs. 3 and 4), and squared error (Eq. 5).

    `softmax`: SiLU nodes with biases, and cross-entropy. Two further outputs estimate E(B−V) and
    whether the object belongs to any class.
    """

    centre: Tensor
    gain: Tensor

    def __init__(
        self,
        n_inputs: int,
        n_classes: int,
        *,
        hidden: list[int],
        members: int = 1,
        design: Literal["paper", "softmax"] = "paper",
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.options = {"hidden": list(hidden), "members": members, "design": design}
        self.n_classes, self.members, self.paper = n_classes, members, design == "paper"
        self.widths = [n_inputs, *hidden, n_classes + (0 if self.paper else 2)]
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        # A stream per member, so that a member's weights do not depend on how many others there are.
        streams = [np.random.default_rng([seed, member]) for member in range(members)]
        for shape in pairwise(self.widths):
            bound = PAPER_INITIAL_WEIGHT if self.paper else shape[0] ** -0.5
            weights = np.stack([stream.uniform(-bound, bound, shape).astype("f4") for stream in streams])
            self.weights.append(torch.from_numpy(weights))
            if not self.paper:
                self.biases.append(torch.zeros(members, 1, shape[1]))
        self.register_buffer("centre", torch.zeros(n_inputs))
        self.register_buffer("gain", torch.ones(n_inputs))

    def scale_inputs(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        scaled = (flux.to(self.gain.dtype) - self.centre) * self.gain
        return scaled if good is None else torch.where(good, scaled, 0.0)

    def forward(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        """From [objects, inputs], or that per member, to the last sums [members, objects, outputs]."""
        sums = self.scale_inputs(flux, good).expand(self.members, -1, -1)
        for layer, weights in enumerate(self.weights):
            nodes = (sums.sigmoid() if self.paper else silu(sums)) if layer else sums
            sums = nodes @ weights if self.paper else torch.baddbmm(self.biases[layer], nodes, weights)
        return sums

    def loss(self, sums: Tensor, target: Tensor, ebv: Tensor | None = None) -> Tensor:
        """Per member and object. A `target` of zeros marks an object of no class; NaN an unknown `ebv`."""
        if self.paper:
            return 0.5 * (sums.sigmoid() - target).square().sum(-1)
        logits, foreign, excess = sums[..., :-2], sums[..., -2], sums[..., -1]
        belongs = target.sum(-1)
        loss = -(target * logits.log_softmax(-1)).sum(-1)
        loss = loss + binary_cross_entropy_with_logits(
            foreign, (1 - belongs).expand_as(foreign), reduction="none"
        )
        if ebv is None:
            return loss
        miss = smooth_l1_loss(
            excess, (ebv.nan_to_num() / EBV_UNIT).expand_as(excess), reduction="none", beta=0.1
        )
        return loss + miss * belongs * ebv.isfinite()

    def predict(self, flux: Tensor, good: Tensor) -> Output:
        sums = self(flux, good)
        if self.paper:
            return Output(logsigmoid(sums).softmax(-1))
        ebv, foreign = EBV_UNIT * sums[..., -1].mean(0), sums[..., -2].sigmoid().mean(0)
        return Output(sums[..., :-2].softmax(-1), ebv=ebv, foreign=foreign)


def gaussian_targets(position: Tensor, n_classes: int, width: float) -> Tensor:
    """[objects, classes], centred on each label and summing to 1."""
    offset = torch.arange(n_classes, device=position.device) - position[..., None]
    return (-0.5 * (offset / max(width, 1e-3)) ** 2).softmax(-1)
