"""What differs between optical spectra of one star. Widths are in pixels."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor

from spectaxon.constants import constant
from spectaxon.data.augment.random import BatchRandom
from spectaxon.data.examples import Examples
from spectaxon.preprocess.filters import low_pass
from spectaxon.preprocess.reddening import transmission

LIGHT_SPEED = 299_792.0  # km/s
BALMER = {6563.0: 1.0, 4861.3: 0.25, 4340.5: 0.1, 4101.7: 0.05}  # Å, and a disc's relative strengths
TELLURIC = {
    6280.0: (6, 0.06),
    6880.0: (14, 0.25),
    7190.0: (25, 0.1),
    7260.0: (35, 0.08),
}  # Å: width and depth
TOTAL_TO_SELECTIVE = (2.5, 3.1, 4.0, 5.0)
WAVENUMBERS = np.linspace(0.303, 9.99, 1000)  # per µm: the law's range


def optical_dust(examples: Examples, random: BatchRandom, *, most: float) -> Examples:
    """Up to `most` of E(B−V), but mostly a little, by the law of Fitzpatrick 1999."""
    batch = examples.batch
    laws = _laws_at(batch.wavelength)
    ebv = most * random.uniform() ** 3
    return replace(examples, batch=batch.scaled(transmission(ebv, laws[random.index(len(laws))[:, 0]])))


def doppler(examples: Examples, random: BatchRandom, *, most: float) -> Examples:
    """A velocity of up to `most` km/s, but mostly a small one. Vacuum wavelengths are 83 km/s to the red."""
    batch = examples.batch
    axis, pixels = batch.wavelength, len(batch.wavelength)
    velocity = most * random.uniform(-1, 1) ** 3 + 83 * random.chance(0.25)
    source = (axis * (1 - velocity / LIGHT_SPEED) - axis[0]) / (axis[1] - axis[0])
    left = source.floor().clamp(0, pixels - 2).long()
    flux = batch.flux.gather(1, left).lerp(batch.flux.gather(1, left + 1), (source - left).clamp(0, 1))
    return examples.with_flux(flux, batch.good.gather(1, left) & batch.good.gather(1, left + 1))


def rectify(
    examples: Examples, random: BatchRandom, *, width: tuple[float, float], chance: float
) -> Examples:
    """Divided by a continuum that follows the spectrum down to `width`, along its upper side."""
    rows, few = random.some(chance)
    if not few.count:
        return examples
    chosen, sigma = examples.batch[rows], few.log_uniform(*width)
    upper_side = chosen.flux.maximum(low_pass(chosen.flux, chosen.good, sigma, most=width[1]))
    continuum = low_pass(upper_side, chosen.good, sigma, most=width[1])
    return examples.with_rows(rows, chosen.flux / continuum.clamp(min=1e-3))


def sky_and_disc(examples: Examples, random: BatchRandom, *, telluric: float, emission: float) -> Examples:
    """The air's absorption bands, left in or not, and the Balmer emission of a Be or Herbig star."""
    batch = examples.batch
    axis = batch.wavelength
    bands = sum(
        depth * (-0.5 * ((axis - centre) / width) ** 2).exp() for centre, (width, depth) in TELLURIC.items()
    )
    lines = sum(height * (-0.5 * ((axis - centre) / 4) ** 2).exp() for centre, height in BALMER.items())
    absorbed = random.chance(telluric) * random.uniform(-0.3, 1.5) * bands
    emitted = random.chance(emission) * random.log_uniform(0.2, 8) * lines
    return examples.with_flux(batch.flux * (1 - absorbed + emitted))


def part(examples: Examples, random: BatchRandom, *, least: float, chance: float) -> Examples:
    """Keeps any one stretch, of at least the share `least` of the range."""
    batch = examples.batch
    across = torch.linspace(0, 1, batch.flux.shape[1], device=random.device)
    length = random.uniform(least, 1)
    start = (random.uniform(-0.15, 1.15).clamp(0, 1)) * (1 - length)
    kept = batch.good & (across >= start) & (across <= start + length)
    chosen = random.chance(chance) & examples.may_change & (kept.float().mean(1, keepdim=True) > 0.8 * least)
    return examples.with_flux(batch.flux, torch.where(chosen, kept, batch.good))


def _laws_at(wavelength: Tensor) -> Tensor:
    """A(λ)/E(B−V), [TOTAL_TO_SELECTIVE, pixels]. From a table, so that a GPU need not be asked."""
    table = constant(_tabulated_laws(), wavelength)
    place = (1e4 / wavelength).clamp(*WAVENUMBERS[[0, -1]].tolist())
    place = (place - WAVENUMBERS[0]) / (WAVENUMBERS[1] - WAVENUMBERS[0])
    left = place.floor().clamp(0, len(WAVENUMBERS) - 2)
    return table[:, left.long()].lerp(table[:, left.long() + 1], place - left)


@cache
def _tabulated_laws() -> np.ndarray:
    from astropy.units import micron
    from dust_extinction.parameter_averages import F99

    return np.stack([ratio * F99(Rv=ratio)(WAVENUMBERS / micron) for ratio in TOTAL_TO_SELECTIVE])
