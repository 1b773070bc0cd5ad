from __future__ import annotations

import copy
import math

import numpy as np
import torch
from torch import Tensor


class Dice:
    """Random numbers for `count` objects, made on their device. Each is [count, columns]."""

    def __init__(self, seed: int, epoch: int, count: int, device: torch.device) -> None:
        self.count, self.device = count, device
        self.generator = torch.Generator(device)
        self.generator.manual_seed(int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0]))

    def for_count(self, count: int) -> Dice:
        """The same stream, for another number of objects."""
        other = copy.copy(self)
        other.count = count
        return other

    def uniform(self, low: float = 0.0, high: float = 1.0, columns: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(
            self.count, columns, generator=self.generator, device=self.device
        )

    def log_uniform(self, low: float, high: float, columns: int = 1) -> Tensor:
        return self.uniform(math.log(low), math.log(high), columns).exp()

    def normal(self, columns: int = 1) -> Tensor:
        return torch.randn(self.count, columns, generator=self.generator, device=self.device)

    def chance(self, probability: float, columns: int = 1) -> Tensor:
        return self.uniform(columns=columns) < probability

    def index(self, size: int, columns: int = 1) -> Tensor:
        return torch.randint(size, (self.count, columns), generator=self.generator, device=self.device)

    def curve(self, axis: Tensor, amplitudes: list[float]) -> Tensor:
        """Smooth random curves: half a cosine across the range, then ever shorter waves."""
        across = (axis - axis[0]) / (axis[-1] - axis[0])
        waves = torch.cos(
            torch.pi * torch.arange(1, len(amplitudes) + 1, device=self.device)[:, None] * across
        )
        return (self.normal(len(amplitudes)) * axis.new_tensor(amplitudes)) @ waves
