"""Multilayer perceptrons, as ensembles with a leading `members` axis."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu

PAPER_INITIAL_WEIGHT = 0.3

Streams = Sequence[np.random.Generator]  # one per member, so that no member depends on the others


class MemberLinear(nn.Module):
    """A linear layer per member: [members, objects, inputs] to [members, objects, outputs]."""

    def __init__(self, n_inputs: int, n_outputs: int, streams: Streams, *, bound: float, bias: bool) -> None:
        super().__init__()
        weights = [stream.uniform(-bound, bound, (n_inputs, n_outputs)).astype("f4") for stream in streams]
        self.weight = nn.Parameter(torch.from_numpy(np.stack(weights)))
        self.bias = nn.Parameter(torch.zeros(len(streams), 1, n_outputs)) if bias else None

    def forward(self, nodes: Tensor) -> Tensor:
        """The weighted sums."""
        if self.bias is None:
            return nodes @ self.weight
        return torch.baddbmm(self.bias, nodes, self.weight)


class MLP(nn.Module):
    """The recipes' backbone: `hidden` layers of SiLU nodes with biases."""

    activation = staticmethod(silu)

    def __init__(self, n_inputs: int, streams: Streams, *, hidden: list[int]) -> None:
        super().__init__()
        widths = [n_inputs, *hidden]
        self.members, self.n_features = len(streams), widths[-1]
        self.layers = nn.ModuleList(self.layer(below, above, streams) for below, above in pairwise(widths))

    @staticmethod
    def layer(n_inputs: int, n_outputs: int, streams: Streams) -> MemberLinear:
        """A new layer of this network's kind."""
        return MemberLinear(n_inputs, n_outputs, streams, bound=n_inputs**-0.5, bias=True)

    def forward(self, values: Tensor, good: Tensor) -> Tensor:
        """From [objects, inputs], or that per member, to features [members, objects, features]."""
        nodes = values.expand(self.members, -1, -1)
        for layer in self.layers:
            nodes = self.activation(layer(nodes))
        return nodes


class PaperMLP(MLP):
    """The stellar paper's backbone: sigmoid nodes without biases (its Eqs. 3 and 4)."""

    activation = staticmethod(torch.sigmoid)  # type: ignore[assignment]

    @staticmethod
    def layer(n_inputs: int, n_outputs: int, streams: Streams) -> MemberLinear:
        """A new layer of this network's kind."""
        return MemberLinear(n_inputs, n_outputs, streams, bound=PAPER_INITIAL_WEIGHT, bias=False)
