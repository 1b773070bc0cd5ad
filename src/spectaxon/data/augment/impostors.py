"""Spectra of no class, from which a network learns when not to answer.

Each kind takes a batch of real spectra, and returns as many of its own, [objects, pixels].
"""

from collections.abc import Callable

import torch
from torch import Tensor

from spectaxon.constants import constant
from spectaxon.data.augment.random import BatchRandom
from spectaxon.data.examples import Examples
from spectaxon.models.heads.no_class import NO_CLASS
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.filters import low_pass

SECOND_RADIATION_CONSTANT = 1.4388e8  # Å K
LYMAN_ALPHA, BALMER_LIMIT = 1215.67, 3646.0
BALMER_LINES = (4341.0, 4862.0, 6564.0)
METAL_LINES = (4305.0, 4385.0, 4530.0, 5175.0, 5270.0, 5893.0, 8500.0, 8544.0, 8664.0)


def _planck(axis: Tensor, temperature: Tensor) -> Tensor:
    exponent = (SECOND_RADIATION_CONSTANT / (axis * temperature)).clamp(max=80)
    log_flux = -5 * axis.log() - exponent.expm1().log()
    return (log_flux - log_flux.amax(1, keepdim=True)).exp()


def _profiles(axis: Tensor, centre: Tensor, width: Tensor, height: Tensor) -> Tensor:
    """The sum of Gaussians whose parameters are [objects, lines]."""
    offset = ((axis - centre[..., None]) / width[..., None]).square().clamp(max=40)
    return (height[..., None] * (-0.5 * offset).exp()).sum(1)


def _random_lines(axis: Tensor, random: BatchRandom, widths: tuple[float, float], heights: Tensor) -> Tensor:
    count, pixel = heights.shape[1], (axis[-1] - axis[0]) / (len(axis) - 1)
    centre = axis[0] + (axis[-1] - axis[0]) * random.uniform(columns=count)
    return _profiles(axis, centre, pixel * random.log_uniform(*widths, count), heights)


def featureless(batch: Batch, random: BatchRandom) -> Tensor:
    """Flat, a power law, or a black body."""
    axis = batch.wavelength
    power_law = (axis / axis[0]) ** (random.uniform(-4.5, 3) * random.chance(0.7))
    return torch.where(random.chance(0.6), power_law, _planck(axis, random.log_uniform(4000, 100_000)))


def white_dwarf(batch: Batch, random: BatchRandom) -> Tensor:
    """A black body with the wing of Ly-α, its satellites at 1400 and 1600 Å, or a few lines of helium."""
    axis, temperature = batch.wavelength, random.log_uniform(10_000, 50_000)
    wing = (random.log_uniform(0.5, 2) * 25 * (20_000 / temperature) ** 2 / (axis - LYMAN_ALPHA)) ** 2
    cool = (19_000 - temperature).clamp(min=0) / 9000
    depth = torch.cat([cool, cool**4], 1) * random.uniform(columns=2)
    satellites = _profiles(axis, constant([[1395, 1600]], axis), constant([[18, 45]], axis), depth)
    lines = _random_lines(axis, random, (0.5, 1.5), 0.15 * random.uniform(columns=4) * random.chance(0.4))
    continuum = _planck(axis, temperature * random.uniform(1, 2.2))
    return continuum * (-wing.clamp(max=20) - satellites - lines).exp()


def normalised(batch: Batch, random: BatchRandom) -> Tensor:
    """Divided by its continuum."""
    narrowest, widest = 0.01 * batch.flux.shape[1], 0.08 * batch.flux.shape[1]
    continuum = low_pass(batch.flux, batch.good, random.log_uniform(narrowest, widest), most=widest)
    return (batch.flux / continuum.clamp(min=1e-3 * batch.mean(batch.flux))).clamp(-3, 3)


def emission(batch: Batch, random: BatchRandom) -> Tensor:
    """A planetary nebula or an active galaxy: strong lines on any continuum."""
    continuum = torch.where(random.chance(0.5), batch.flux, featureless(batch, random))
    heights = random.log_uniform(1, 10) * random.log_uniform(0.2, 2, 8)
    return continuum + batch.mean(continuum) * _random_lines(batch.wavelength, random, (0.4, 4), heights)


def quasar(batch: Batch, random: BatchRandom) -> Tensor:
    """A few broad lines on a power law."""
    heights = random.log_uniform(0.3, 4, 4) * (random.uniform(columns=4) < 0.6)
    power_law = (batch.wavelength / batch.wavelength[0]) ** random.uniform(-2.5, 0)
    return power_law * (1 + _random_lines(batch.wavelength, random, (1, 6), heights))


def nebula(batch: Batch, random: BatchRandom) -> Tensor:
    """A nebula whose lines are weak or masked: scattered light of hot stars, and the Balmer continuum."""
    axis = batch.wavelength
    scattered = (axis / 3000) ** random.uniform(-4, -1.5)
    recombination = (SECOND_RADIATION_CONSTANT * (1 / 3000 - 1 / axis) / 8000).exp() * (axis < BALMER_LIMIT)
    return scattered + random.log_uniform(0.1, 3) * recombination * (3000 / axis) ** 2


def redshifted(batch: Batch, random: BatchRandom) -> Tensor:
    """A real spectrum, moved to the red."""
    pixels = batch.flux.shape[1]
    source = (torch.arange(pixels, device=random.device) - pixels * random.log_uniform(0.015, 0.3)).long()
    return batch.flux.gather(1, source.clamp(min=0))


def population(batch: Batch, random: BatchRandom) -> Tensor:
    """A galaxy: the light of a much bluer and a much redder star, in similar amounts."""
    flux = batch.flux / batch.mean(batch.flux)
    order = flux[:, : flux.shape[1] // 3].mean(1).argsort(stable=True)
    part = max(len(order) // 3, 1)
    red, blue = (flux[half[random.index(part)[:, 0]]] for half in (order[:part], order[-part:]))
    return red + blue * random.log_uniform(0.15, 2)


def static(batch: Batch, random: BatchRandom) -> Tensor:
    """Noise, about zero or a level lost in it."""
    white = random.normal(batch.flux.shape[1])
    return white + random.uniform(0, 0.3) * white.roll(1, 1) + random.uniform(0, 2.3) ** 2


def wavy(batch: Batch, random: BatchRandom) -> Tensor:
    """Any smooth shape, with or without the lines of a real spectrum."""
    strength = random.log_uniform(0.15, 1.5)
    shape = (strength * random.curve(batch.wavelength, [0.5, 0.7, 0.7, 0.6, 0.5, 0.4, 0.3, 0.3])).exp()
    lines = _random_lines(batch.wavelength, random, (0.5, 5), random.uniform(0, 0.6, 8) * random.chance(0.5))
    return shape * (-lines).exp() * torch.where(random.chance(0.5), batch.flux, 1)


def starlight(batch: Batch, random: BatchRandom) -> Tensor:
    """A star's optical flux, as F_λ or F_ν, or an asteroid's before division by the Sun's."""
    axis, temperature = batch.wavelength, random.log_uniform(3000, 20_000)
    balmer = 0.06 + 0.3 * (-(((temperature / 9500).log() / 0.3) ** 2)).exp()
    coolness = (5500 / temperature).square().clamp(max=2.5)
    metals = coolness * constant([2, 1.2, 0.6, 1.6, 0.8, 0.8, 0.4, 0.9, 0.8], axis) * 0.07
    depth = torch.cat([balmer * constant([1, 1, 0.7], axis), metals], 1) * random.log_uniform(0.6, 1.5, 12)
    lines = _profiles(axis, constant([BALMER_LINES + METAL_LINES], axis), random.uniform(35, 55), depth)
    shape = _planck(axis, temperature) * (axis / axis[0]) ** (2 * random.chance(0.5))
    return shape * (random.curve(axis, [0.08, 0.04, 0.02, 0.01]) - lines).exp()


def normalised_starlight(batch: Batch, random: BatchRandom) -> Tensor:
    """A star's optical spectrum over its continuum. Few of its lines are left in a coarse model's pixels."""
    flux = starlight(batch, random)
    return flux / low_pass(flux, torch.ones_like(batch.good), 5.0)


KINDS: dict[str, Callable[[Batch, BatchRandom], Tensor]] = {
    kind.__name__: kind
    for kind in (
        featureless,
        white_dwarf,
        normalised,
        emission,
        quasar,
        nebula,
        redshifted,
        population,
        static,
        wavy,
        starlight,
        normalised_starlight,
    )
}


def how_many(share: float, count: int) -> int:
    """The impostors of one kind that are added to `count` examples."""
    return max(round(share * count), 1)


def impostors(examples: Examples, random: BatchRandom, **shares: float) -> Examples:
    """Adds, for each kind, the given share of further examples."""
    added = []
    for kind, share in shares.items():
        if kind not in KINDS:
            raise ValueError(f"'{kind}' is unknown; choose from {', '.join(KINDS)}")
        few = random.for_count(how_many(share, random.count))
        models = examples[few.index(random.count)[:, 0]]
        flux = KINDS[kind](models.batch, few)
        fakes = models.without_labels(torch.ones_like(flux[:, 0], dtype=torch.bool)).with_flux(
            flux / models.batch.mean(flux.abs()).clamp(min=1e-30)
        )
        added.append(fakes.with_target(NO_CLASS, torch.ones_like(flux[:, 0])))
    return examples.join(*added)
