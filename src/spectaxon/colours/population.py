"""What each class's reflectances and albedos are like: a mixture, which any filters can look at."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from spectaxon.storage import atomic
from spectaxon.taxonomy import Taxonomy

KNOTS = 1e4 * np.concatenate(
    [[0.30, 0.335, 0.365, 0.40], np.arange(0.45, 1.11, 0.05), [1.2, 1.3, 1.4, 1.6, 1.8, 2.0, 2.2, 2.5]]
)
FREEDOM = 8.0  # Student's t, so that one bad measurement does not make a far class certain


@dataclass(frozen=True)
class Population:
    """Components over the magnitudes of reflectance at `KNOTS` and, last, the albedo's magnitude."""

    taxonomy: Taxonomy
    classes: Tensor  # [components]: an index into the taxonomy's
    log_share: Tensor  # [components]
    mean: Tensor  # [components, knots + 1]
    spread: Tensor  # [components, knots + 1, modes]: a root of the covariance
    credits: str = ""

    def to(self, device: torch.device) -> Population:
        """A copy on `device`."""
        names = ("classes", "log_share", "mean", "spread")
        return replace(self, **{name: getattr(self, name).to(device) for name in names})

    def covariance(self, view: Tensor) -> Tensor:
        """[values, values, components], of the values that `view` [values, knots + 1] forms."""
        spread = view @ self.spread
        return (spread @ spread.mT).permute(1, 2, 0)

    def save(self, path: Path) -> None:
        """Writes tensors and primitive values only."""
        with atomic(path) as draft:
            torch.save(asdict(self), draft)

    @classmethod
    def load(cls, path: Path) -> Population:
        """As `save` wrote it."""
        saved = torch.load(path, weights_only=True)
        return cls(**saved | {"taxonomy": Taxonomy(**saved["taxonomy"])})


def log_density(residual: Tensor, covariance: Tensor, count: Tensor | int) -> tuple[Tensor, Tensor]:
    """Student's t, up to a term that all components share, and χ². Each is [objects, components].

    `residual` is [values, objects, components], and `covariance` [values, values, objects or 1, components].
    `count` values are measured; the others have no residual, and a variance of 1.
    """
    # Each value in turn, given those before it. On so few, this is many times quicker than a batched
    # Cholesky.
    chi2, determinant = residual.new_zeros(()), residual.new_ones(())
    for _ in range(len(residual)):
        variance = covariance[0, 0]
        chi2 = chi2 + residual[0].square() / variance
        determinant = determinant * variance
        slope = covariance[1:, 0] / variance
        residual = torch.addcmul(residual[1:], slope, residual[0], value=-1)
        covariance = torch.addcmul(covariance[1:, 1:], slope[:, None], covariance[0, 1:], value=-1)
    return -0.5 * (determinant.log() + (FREEDOM + count) * (chi2 / FREEDOM).log1p()), chi2
