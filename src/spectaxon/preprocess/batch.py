from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from spectaxon.spectrum import Spectra


@dataclass(frozen=True)
class Samples:
    """Each object's good samples as observed, [objects, samples]. A short row repeats its last sample."""

    wavelength: Tensor
    flux: Tensor
    error: Tensor
    count: Tensor

    @classmethod
    def of(cls, spectra: Spectra, device: torch.device | str = "cpu") -> Samples:
        count = spectra.count(spectra.good)
        column = np.minimum(np.arange(max(count.max(), 2)), count[:, None] - 1)
        # An object with no good sample points at the zero that is appended below.
        index = np.where(count[:, None] > 0, (np.cumsum(count) - count)[:, None] + column, -1)
        arrays = (spectra.wavelength, spectra.flux, spectra.error)
        padded = [np.append(array[spectra.good], 0.0)[index] for array in arrays]
        return cls(*(torch.from_numpy(array).to(device) for array in (*padded, count)))


@dataclass(frozen=True)
class Batch:
    """Spectra on one grid. `flux` is [objects, pixels], and zero where it is not `good`."""

    wavelength: Tensor
    flux: Tensor
    good: Tensor
    error: Tensor | None = None
    declined: dict[str, Tensor] = field(default_factory=dict)  # reason -> which objects

    def with_flux(self, flux: Tensor, good: Tensor | None = None) -> Batch:
        good = self.good if good is None else good
        return replace(self, flux=torch.where(good, flux, 0.0), good=good)

    def scaled(self, factor: Tensor) -> Batch:
        error = None if self.error is None else self.error * factor
        return replace(self.with_flux(self.flux * factor), error=error)

    def decline(self, reason: str, which: Tensor) -> Batch:
        return replace(self, declined={**self.declined, reason: which})

    def mean(self, values: Tensor) -> Tensor:
        """Over each object's good pixels, as [objects, 1]."""
        total = torch.where(self.good, values, 0.0).sum(1, keepdim=True)
        return total / self.good.sum(1, keepdim=True).clamp(min=1)

    @property
    def usable(self) -> Tensor:
        usable = torch.ones_like(self.good[:, 0])
        for which in self.declined.values():
            usable &= ~which
        return usable

    def __len__(self) -> int:
        return len(self.flux)

    def __getitem__(self, rows: Tensor | slice) -> Batch:
        error = None if self.error is None else self.error[rows]
        declined = {reason: which[rows] for reason, which in self.declined.items()}
        return Batch(self.wavelength, self.flux[rows], self.good[rows], error, declined)

    def float(self) -> Batch:
        error = None if self.error is None else self.error.float()
        return replace(self, wavelength=self.wavelength.float(), flux=self.flux.float(), error=error)

    @classmethod
    def concatenate(cls, batches: list[Batch]) -> Batch:
        errors = [batch.error for batch in batches if batch.error is not None]
        return cls(
            batches[0].wavelength,
            torch.cat([batch.flux for batch in batches]),
            torch.cat([batch.good for batch in batches]),
            torch.cat(errors) if errors else None,
            {key: torch.cat([batch.declined[key] for batch in batches]) for key in batches[0].declined},
        )


def reciprocal(values: Tensor) -> Tensor:
    """1 / values, and 0 for an object that has nothing to divide by."""
    return torch.where(values > 0, 1 / torch.where(values > 0, values, 1.0), 0.0)
