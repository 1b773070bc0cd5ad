"""Interstellar extinction, and the stellar paper's correction for it."""

import math

import torch
from torch import Tensor, nn

from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.filters import low_pass

EQ1_WAVELENGTHS = (1600.0, 2400.0, 2175.0)
EQ1_SMOOTHING = 15.0  # Å


def bump(wavelength: Tensor) -> Tensor:
    """The 2175 Å feature's share of `seaton`, shaped like `wavelength` (Å)."""
    return 1.01 / ((1e4 / wavelength - 4.60) ** 2 + 0.280)


def seaton(wavelength: Tensor) -> Tensor:
    """A(λ)/E(B−V) of Seaton 1979 (MNRAS 187, 73P), shaped like `wavelength` (Å).

    Past its red end, 3700 Å, we continue it as 1/λ.
    """
    x = 1e4 / wavelength  # Seaton's symbol for 1/λ in µm⁻¹
    optical = 1.7219 * x
    near = 1.56 + 1.048 * x + bump(wavelength)
    middle = 2.29 + 0.848 * x + bump(wavelength)
    far = 16.17 - 3.20 * x + 0.2975 * x**2
    law = torch.where(x < 7.14, middle, far)
    law = torch.where(x < 3.65, near, law)
    return torch.where(x < 2.7, optical, law)


def transmission(ebv: Tensor | float, law: Tensor) -> Tensor:
    """The share of the light that passes the dust: 10^(−0.4 E(B−V) law).

    `law` is A(λ)/E(B−V), as `seaton` gives it. They broadcast: [objects, 1] and [pixels], for instance.
    """
    return (-0.4 * math.log(10) * ebv * law).exp()


def redden(batch: Batch, ebv: Tensor) -> Batch:
    """Adds `ebv` [objects] magnitudes of E(B−V), by Seaton's law; a negative value takes them away."""
    return batch.scaled(transmission(ebv[:, None], seaton(batch.wavelength)))


def bump_index(batch: Batch) -> Tensor:
    """Eq. 1 as [objects], or NaN without flux at its wavelengths. It is E(B−V) on hot stars only.

        1.368 log₁₀((225 F₁₆₀₀ + 575 F₂₄₀₀) / (800 F₂₁₇₅))

    That is the depth of the 2175 Å feature below the straight line between its two sides.
    """
    step = float(batch.wavelength[1] - batch.wavelength[0])
    wanted = batch.wavelength.new_tensor(EQ1_WAVELENGTHS)
    distance, pixels = (batch.wavelength[:, None] - wanted).abs().min(0)
    smooth = low_pass(batch.flux, batch.good, EQ1_SMOOTHING / step)[:, pixels]
    known = batch.good[:, pixels] & (distance <= step)
    blue, red, centre = torch.where(known, smooth, torch.nan).T
    continuum = 225 * blue + 575 * red
    index = 1.368 * (continuum / (800 * centre)).log10()
    return torch.where((continuum > 0) & (centre > 0), index, torch.nan)


def standard_ebv(batch: Batch, subtype: Tensor) -> Tensor:
    """E(B−V) [objects] of stars of known type: Eq. 1 less its value on unreddened composites of that type.

    `subtype` [objects] counts from O0 = 0, in tens to a letter. From A1 on, iron lines rule Eq. 1, and a
    standard is taken to be near enough to have none.
    """
    index = bump_index(batch)
    unreddened = 0.03 - 0.02 * (subtype - 16).clamp(min=0)
    none = 0 * index  # NaN stays NaN
    return torch.where(subtype < 21, (index - unreddened).clamp(min=0), none)


class Deredden(nn.Module):
    """Removes Eq. 1's value, unclipped, by Seaton's law."""

    def forward(self, batch: Batch) -> Batch:
        """The same shape, with the objects declined on which Eq. 1 cannot be measured."""
        index = bump_index(batch)
        reason = "coverage: Eq. 1 needs flux at 1600, 2175 and 2400 Å"
        ebv = index.nan_to_num().clamp(-10, 10)  # bounded only so that the flux stays finite
        return redden(batch, -ebv).decline(reason, index.isnan())
