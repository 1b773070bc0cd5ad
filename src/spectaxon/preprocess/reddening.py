"""Interstellar extinction, and the stellar paper's correction for it."""

import torch
from torch import Tensor, nn

from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.filters import low_pass

EQ1_WAVELENGTHS = (1600.0, 2400.0, 2175.0)
EQ1_SMOOTHING = 15.0  # Å


def bump(wavelength: Tensor) -> Tensor:
    """The 2175 Å feature's share of `seaton`."""
    return 1.01 / ((1e4 / wavelength - 4.60) ** 2 + 0.280)


def seaton(wavelength: Tensor) -> Tensor:
    """A(λ)/E(B−V) of Seaton 1979 (MNRAS 187, 73P). Past its red end, 3700 Å, we continue it as 1/λ."""
    x = 1e4 / wavelength
    near = 1.56 + 1.048 * x + bump(wavelength)
    middle = 2.29 + 0.848 * x + bump(wavelength)
    far = 16.17 - 3.20 * x + 0.2975 * x**2
    return torch.where(x < 2.7, 1.7219 * x, torch.where(x < 3.65, near, torch.where(x < 7.14, middle, far)))


def redden(batch: Batch, ebv: Tensor) -> Batch:
    """Adds `ebv` [objects] magnitudes of E(B−V); a negative value takes them away."""
    return batch.scaled(10 ** (-0.4 * ebv[:, None] * seaton(batch.wavelength)))


def bump_index(batch: Batch) -> Tensor:
    """Eq. 1, or NaN without flux at its wavelengths. It is E(B−V) on hot stars only."""
    step = float(batch.wavelength[1] - batch.wavelength[0])
    distance, pixels = (batch.wavelength[:, None] - batch.wavelength.new_tensor(EQ1_WAVELENGTHS)).abs().min(0)
    smooth = low_pass(batch.flux, batch.good, EQ1_SMOOTHING / step)[:, pixels]
    blue, red, centre = torch.where(batch.good[:, pixels] & (distance <= step), smooth, torch.nan).T
    continuum = 225 * blue + 575 * red
    return torch.where(
        (continuum > 0) & (centre > 0), 1.368 * (continuum / (800 * centre)).log10(), torch.nan
    )


def standard_ebv(batch: Batch, subtype: Tensor) -> Tensor:
    """E(B−V) of stars of known type: Eq. 1 less its value on unreddened composites of that type.

    From A1 on, iron lines rule Eq. 1, and a standard is taken to be near enough to have none.
    """
    index = bump_index(batch)
    unreddened = 0.03 - 0.02 * (subtype - 16).clamp(min=0)
    return torch.where(subtype < 21, (index - unreddened).clamp(min=0), 0 * index)


class Deredden(nn.Module):
    """Removes Eq. 1's value, unclipped, by Seaton's law."""

    def forward(self, batch: Batch) -> Batch:
        index = bump_index(batch)
        reason = "coverage: Eq. 1 needs flux at 1600, 2175 and 2400 Å"
        return redden(batch, -index.nan_to_num().clamp(-10, 10)).decline(reason, index.isnan())
