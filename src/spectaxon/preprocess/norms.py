"""Choosing pixels, and taking the flux scale out."""

import torch
from torch import nn

from spectaxon.preprocess.batch import Batch, reciprocal


class Window(nn.Module):
    """Keeps the pixels within `ranges` of [first, last] Å."""

    def __init__(self, *, ranges: list[list[float]]) -> None:
        super().__init__()
        self.ranges = [(float(first), float(last)) for first, last in ranges]

    def forward(self, batch: Batch) -> Batch:
        axis = batch.wavelength
        keep = torch.stack([(axis >= first) & (axis <= last) for first, last in self.ranges]).any(0)
        error = None if batch.error is None else batch.error[:, keep]
        return Batch(axis[keep], batch.flux[:, keep], batch.good[:, keep], error, batch.declined)


class Normalise(nn.Module):
    """The stellar paper's norm: mean 0 and Σ|f| = 1, with a masked pixel counted as an average one."""

    def forward(self, batch: Batch) -> Batch:
        centred = batch.with_flux(batch.flux - batch.mean(batch.flux))
        size = centred.mean(centred.flux.abs())
        flat = size <= 1e-5 * batch.mean(batch.flux.abs())
        normalised = centred.scaled(reciprocal(size * batch.flux.shape[1]))
        return normalised.decline("a flat spectrum, with nothing to classify", flat[:, 0])


class Anchor(nn.Module):
    """Scales to 1 at `wavelength` Å, on the line between the good pixels to either side."""

    def __init__(self, *, wavelength: float) -> None:
        super().__init__()
        self.wavelength = float(wavelength)

    def forward(self, batch: Batch) -> Batch:
        offset = batch.wavelength - self.wavelength
        sides = [
            torch.where(batch.good & side, offset.abs(), 1e12).min(1) for side in (offset <= 0, offset > 0)
        ]
        (below, left), (above, right) = sides
        level = batch.flux.gather(1, torch.stack([left, right], 1)) * torch.stack([above, below], 1)
        level = level.sum(1) / (below + above)
        return batch.scaled(reciprocal(level)[:, None]).decline("no positive signal", level <= 0)


class Magnitudes(nn.Module):
    def forward(self, batch: Batch) -> Batch:
        good = batch.good & (batch.flux > 0)
        return batch.with_flux(-2.5 * torch.where(good, batch.flux, 1.0).log10(), good)
