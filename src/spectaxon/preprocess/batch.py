"""Spectra as tensors, on one grid."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from torch import Tensor

from spectaxon.masks import count, masked


@dataclass(frozen=True)
class Batch:
    """Spectra on one grid, `wavelength` [pixels] in Å.

    `flux`, `good` and `error` are [objects, pixels], and the flux is zero where it is not good. `declined`
    maps a reason for not classifying an object to booleans [objects].
    """

    wavelength: Tensor
    flux: Tensor
    good: Tensor
    error: Tensor | None = None
    declined: dict[str, Tensor] = field(default_factory=dict)
    about: dict[str, Tensor] = field(
        default_factory=dict
    )  # numbers [objects] beside the spectrum; NaN if unknown

    def with_flux(self, flux: Tensor, good: Tensor | None = None) -> Batch:
        """A copy with another flux, and perhaps another mask. The errors stay as they are."""
        good = self.good if good is None else good
        return replace(self, flux=masked(flux, good), good=good)

    def scaled(self, factor: Tensor) -> Batch:
        """A copy with flux and errors multiplied by `factor`, which broadcasts to [objects, pixels]."""
        error = None if self.error is None else self.error * factor
        return replace(self, flux=masked(self.flux * factor, self.good), error=error)

    def decline(self, reason: str, which: Tensor) -> Batch:
        """A copy in which the objects `which`, booleans [objects], are declined for `reason`."""
        return replace(self, declined={**self.declined, reason: which})

    def mean(self, values: Tensor) -> Tensor:
        """The mean of `values` [objects, pixels] over each object's good pixels, as [objects, 1]."""
        return masked(values, self.good).sum(1, keepdim=True) / self._divisor

    @property
    def size(self) -> Tensor:
        """The mean of each object's absolute flux, as [objects, 1]."""
        return self.mean(self.flux.abs())

    @cached_property
    def _divisor(self) -> Tensor:
        return count(self.good).clamp(min=1)

    @property
    def usable(self) -> Tensor:
        """Which objects are not declined for any reason, as booleans [objects]."""
        usable = torch.ones_like(self.good[:, 0])
        for which in self.declined.values():
            usable &= ~which
        return usable

    def __len__(self) -> int:
        return len(self.flux)

    def __getitem__(self, rows: Tensor | slice) -> Batch:
        error = None if self.error is None else self.error[rows]
        declined = {reason: which[rows] for reason, which in self.declined.items()}
        about = {name: values[rows] for name, values in self.about.items()}
        return replace(
            self,
            flux=rows_of(self.flux, rows),
            good=rows_of(self.good, rows),
            error=error,
            declined=declined,
            about=about,
        )

    def float(self) -> Batch:
        """A copy in float32."""
        error = None if self.error is None else self.error.float()
        return replace(self, wavelength=self.wavelength.float(), flux=self.flux.float(), error=error)

    @classmethod
    def concatenate(cls, batches: list[Batch]) -> Batch:
        """The objects of several batches that share a grid and their reasons for declining."""
        errors = [batch.error for batch in batches if batch.error is not None]
        declined = {}
        for reason in batches[0].declined:
            declined[reason] = torch.cat([batch.declined[reason] for batch in batches])
        return cls(
            wavelength=batches[0].wavelength,
            flux=torch.cat([batch.flux for batch in batches]),
            good=torch.cat([batch.good for batch in batches]),
            error=torch.cat(errors) if errors else None,
            declined=declined,
            about={name: torch.cat([batch.about[name] for batch in batches]) for name in batches[0].about},
        )


def rows_of(values: Tensor, rows: Tensor | slice) -> Tensor:
    """`values[rows]`. For a list of rows, torch's indexing would copy each number alone."""
    if (
        isinstance(rows, Tensor)
        and rows.ndim == 1
        and rows.dtype == torch.long
        and rows.device == values.device
    ):
        return values.index_select(0, rows)
    return values[rows]


def reciprocal(values: Tensor) -> Tensor:
    """1 / values, and 0 for an object that has nothing to divide by."""
    positive = values > 0
    divisor = torch.where(positive, values, 1.0)  # dividing by zero would put NaN into the gradient
    return torch.where(positive, 1 / divisor, 0.0)
