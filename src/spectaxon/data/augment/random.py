"""Random numbers for a batch of objects."""

from __future__ import annotations

import copy
import math

import numpy as np
import torch
from torch import Tensor

from spectaxon.constants import constant


class BatchRandom:
    """One stream, from `seeds`, of numbers for `count` objects on their device. Each is [count, columns]."""

    def __init__(self, seeds: list[int], count: int, device: torch.device) -> None:
        self.count, self.device = count, device
        self.generator = torch.Generator(device)
        self.generator.manual_seed(int(np.random.SeedSequence(seeds).generate_state(1)[0]))
        self.on_host = np.random.default_rng(seeds)  # for the sizes of tensors, which a GPU must not be asked

    def for_count(self, count: int) -> BatchRandom:
        """The same stream, for another number of objects."""
        other = copy.copy(self)
        other.count = count
        return other

    def uniform(self, low: float = 0.0, high: float = 1.0, columns: int = 1) -> Tensor:
        """Evenly between `low` and `high`."""
        numbers = torch.empty(self.count, columns, device=self.device)
        return numbers.uniform_(min(low, high), max(low, high), generator=self.generator)

    def log_uniform(self, low: float, high: float, columns: int = 1) -> Tensor:
        """Evenly in the logarithm."""
        return self.uniform(math.log(low), math.log(high), columns).exp()

    def normal(self, columns: int = 1) -> Tensor:
        """With mean 0 and variance 1."""
        return torch.randn(self.count, columns, generator=self.generator, device=self.device)

    def chance(self, probability: float, columns: int = 1) -> Tensor:
        """True with that `probability`."""
        return self.uniform(columns=columns) < probability

    def some(self, probability: float) -> tuple[Tensor, BatchRandom]:
        """The rows that `chance` would mark, with the stream for those, so that the others cost nothing."""
        count = self.how_many(probability)
        return self.uniform()[:, 0].argsort(stable=True)[:count], self.for_count(count)

    def how_many(self, probability: float, columns: int = 1) -> int:
        """How many of [count, columns] `chance` would mark."""
        return int(self.on_host.binomial(self.count * columns, min(max(probability, 0), 1)))

    def index(self, size: int, columns: int = 1) -> Tensor:
        """Whole numbers below `size`."""
        return torch.randint(size, (self.count, columns), generator=self.generator, device=self.device)

    def curve(self, axis: Tensor, amplitudes: list[float]) -> Tensor:
        """Smooth curves [count, pixels]: half a cosine across `axis`, then ever shorter waves."""
        across = (axis - axis[0]) / (axis[-1] - axis[0])
        half_waves = torch.arange(1, len(amplitudes) + 1, device=self.device)[:, None]
        waves = torch.cos(torch.pi * half_waves * across)
        return (self.normal(len(amplitudes)) * constant(amplitudes, axis)) @ waves
