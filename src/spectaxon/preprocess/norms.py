"""Choosing pixels, and taking the flux scale out."""

import torch
from torch import nn

from spectaxon.masks import shared
from spectaxon.preprocess.batch import Batch, reciprocal


class Window(nn.Module):
    """Keeps the pixels within `ranges` of [first, last] Å."""

    def __init__(self, *, ranges: list[list[float]]) -> None:
        super().__init__()
        self.ranges = [(float(first), float(last)) for first, last in ranges]

    def forward(self, batch: Batch) -> Batch:
        """The same objects on fewer pixels."""
        axis = batch.wavelength
        keep = torch.zeros_like(axis, dtype=torch.bool)
        for first, last in self.ranges:
            keep |= (axis >= first) & (axis <= last)
        return Batch(
            wavelength=axis[keep],
            flux=batch.flux[:, keep],
            good=batch.good[:, keep],
            error=None if batch.error is None else batch.error[:, keep],
            declined=batch.declined,
        )


class Normalise(nn.Module):
    """The stellar paper's norm: mean 0 and Σ|f| = 1, with a masked pixel counted as an average one."""

    def forward(self, batch: Batch) -> Batch:
        """The same shape, with flat spectra declined."""
        centred = batch.with_flux(batch.flux - batch.mean(batch.flux))
        size = centred.size
        flat = size <= 1e-5 * batch.size
        normalised = centred.scaled(reciprocal(size * batch.flux.shape[1]))
        return normalised.decline("a flat spectrum, with nothing to classify", flat[:, 0])


class Anchor(nn.Module):
    """Scales to 1 at `wavelength` Å, on the line between the good pixels to either side."""

    def __init__(self, *, wavelength: float) -> None:
        super().__init__()
        self.wavelength = float(wavelength)

    def forward(self, batch: Batch) -> Batch:
        """The same shape, with the objects declined that are not positive at the anchor."""
        offset = batch.wavelength - self.wavelength
        # The nearest good pixel on each side. A side with none is so far away that it has no weight.
        good = shared(batch.good)
        below, left = torch.where(good & (offset <= 0), offset.abs(), 1e12).min(1)
        above, right = torch.where(good & (offset > 0), offset.abs(), 1e12).min(1)
        neighbours = batch.flux.gather(1, torch.stack([left, right], 1).expand(len(batch), -1))
        level = (neighbours * torch.stack([above, below], 1)).sum(1) / (below + above)
        return batch.scaled(reciprocal(level)[:, None]).decline("no positive signal", level <= 0)


class Magnitudes(nn.Module):
    """Turns flux into −2.5 log₁₀(flux)."""

    def forward(self, batch: Batch) -> Batch:
        """The same shape, with the pixels masked whose flux is not positive."""
        good = batch.good & (batch.flux > 0)
        return batch.with_flux(-2.5 * torch.where(good, batch.flux, 1.0).log10(), good)
