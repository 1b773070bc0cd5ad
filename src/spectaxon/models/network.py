"""A backbone, and one layer from its features to every head's outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spectaxon.masks import masked
from spectaxon.models.backbones import PERCEPTRONS, Factory, make_backbone
from spectaxon.models.heads.head import Head
from spectaxon.models.mlp import MLP
from spectaxon.models.model import Estimate, Model

BLOCK = 512  # objects, whose hidden layers fit into a CPU's cache


class Network(Model):
    """An ensemble of `members` networks for the targets of `heads`.

    `backbone` is a name in `backbones`, and `arguments` go to its class. `own` is the user's class, and
    `class_path` only reminds them of it: nothing imports it.
    """

    kind = "network"
    centre: Tensor
    gain: Tensor

    def __init__(
        self,
        n_inputs: int,
        heads: Sequence[Head],
        *,
        backbone: str,
        arguments: dict[str, Any],
        members: int = 1,
        class_path: str = "",
        own: Factory | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.options = {
            "backbone": backbone,
            "arguments": arguments,
            "members": members,
            "class_path": class_path,
        }
        self.heads, self.members = list(heads), members
        streams = [np.random.default_rng([seed, member]) for member in range(members)]
        self.backbone = make_backbone(backbone, n_inputs, streams, arguments, own)
        n_outputs = sum(head.size for head in heads)
        self.output = PERCEPTRONS.get(backbone, MLP).layer(self.backbone.n_features, n_outputs, streams)
        self.register_buffer("centre", torch.zeros(n_inputs))
        self.register_buffer("gain", torch.ones(n_inputs))

    def scale_inputs(self, values: Tensor, good: Tensor) -> Tensor:
        """What the backbone gets: values of about unit size, and zero where they are masked."""
        return masked((values.to(self.gain.dtype) - self.centre) * self.gain, good)

    def outputs_of(self, name: str) -> slice:
        """Where the head called `name` lies along the last layer."""
        start = 0
        for head in self.heads:
            if head.name == name:
                return slice(start, start + head.size)
            start += head.size
        raise KeyError(name)

    def forward(self, values: Tensor, good: Tensor | None = None) -> dict[str, Tensor]:
        """From [objects, inputs], or that per member, to each head's sums [members, objects, outputs]."""
        if good is None:
            good = torch.ones_like(values, dtype=torch.bool)
        sums = self.output(self.backbone(self.scale_inputs(values, good), good))
        sums = sums.to(
            torch.promote_types(sums.dtype, torch.float32)
        )  # half precision is too coarse from here
        parts = sums.split([head.size for head in self.heads], -1)
        return {head.name: part for head, part in zip(self.heads, parts, strict=True)}

    def embed(self, values: Tensor, good: Tensor) -> Tensor:
        """The backbone's features, of each member in turn."""
        features = self.backbone(self.scale_inputs(values, good), good)
        return features.movedim(-2, 0).flatten(1)

    def loss(self, values: Tensor, good: Tensor, targets: dict[str, Tensor]) -> Tensor:
        """The heads' losses, weighted and added, [members, objects]."""
        return self._loss(self(values, good), targets)

    def predict(self, values: Tensor, good: Tensor) -> dict[str, Estimate]:
        """Each member's estimate for each target."""
        if not values.is_cpu or values.ndim > 2 or len(values) <= BLOCK:
            return self._estimates(self(values, good))
        blocks = [self(*block) for block in zip(values.split(BLOCK), good.split(BLOCK), strict=True)]
        return self._estimates({name: torch.cat([sums[name] for sums in blocks], 1) for name in blocks[0]})

    def assess(
        self, values: Tensor, good: Tensor, targets: dict[str, Tensor]
    ) -> tuple[Tensor, dict[str, Estimate]]:
        """Both, from one pass."""
        sums = self(values, good)
        return self._loss(sums, targets), self._estimates(sums)

    def _loss(self, sums: dict[str, Tensor], targets: dict[str, Tensor]) -> Tensor:
        losses = []
        for head in self.heads:
            if head.name in targets:
                loss = head.loss(sums[head.name], targets[head.name])
                losses.append(loss if head.weight == 1 else head.weight * loss)
        return sum(losses[1:], losses[0])

    def _estimates(self, sums: dict[str, Tensor]) -> dict[str, Estimate]:
        return {head.name: Estimate(head.activate(sums[head.name])) for head in self.heads}
