"""What nature and telescopes do to a spectrum without changing its class. Widths are in pixels."""

from dataclasses import replace

import torch

from spectaxon.data.dice import Dice
from spectaxon.data.examples import Examples
from spectaxon.preprocess import reddening
from spectaxon.preprocess.filters import low_pass

Range = tuple[float, float]


def redden(examples: Examples, dice: Dice, *, most: float, law_scatter: float) -> Examples:
    """Mostly a little, as in the sky. The bump, slope and far-UV rise vary between lines of sight."""
    axis, x = examples.batch.wavelength, 1e4 / examples.batch.wavelength
    distant = dice.uniform() < 0.8 - 0.01 * examples.position[:, None]  # cool stars are seen only nearby
    ebv = dice.uniform(-0.02, 0.02) + most * dice.uniform() ** 2 * distant
    parts = [reddening.bump(axis), 1.3 * (x - 3).clamp(min=0), 0.5 * (x - 5.9).clamp(min=0) ** 2]
    shape = dice.normal(len(parts)) @ torch.stack(parts)
    extinction = ebv * (reddening.seaton(axis) + law_scatter * shape)
    batch = examples.batch.scaled(10 ** (-0.4 * extinction))
    return replace(examples, batch=batch, ebv=examples.ebv + ebv[:, 0])


def tilt(examples: Examples, dice: Dice, *, amplitudes: list[float], chance: float = 1.0) -> Examples:
    """Smooth errors of calibration."""
    curve = dice.curve(examples.batch.wavelength, amplitudes) * dice.chance(chance)
    return replace(examples, batch=examples.batch.scaled(curve.exp()))


def step(examples: Examples, dice: Dice, *, at: Range, size: float) -> Examples:
    """Two cameras or gratings that disagree, joined within `at` (Å)."""
    jump = size * dice.normal() * dice.log_uniform(0.3, 3) * (examples.batch.wavelength > dice.uniform(*at))
    return examples.with_flux(examples.batch.flux * jump.exp())


def contrast(examples: Examples, dice: Dice, *, width: float, scatter: float) -> Examples:
    """Stronger or weaker lines, as metallicity and rotation give."""
    batch = examples.batch
    smooth = low_pass(batch.flux, batch.good, width)
    return examples.with_flux(smooth + (batch.flux - smooth) * (scatter * dice.normal()).exp())


def shift(examples: Examples, dice: Dice, *, scatter: float) -> Examples:
    """An error of a fraction of a pixel in the wavelength scale."""
    flux, good = examples.batch.flux, examples.batch.good
    slope = torch.nn.functional.pad((flux[:, 2:] - flux[:, :-2]) / 2 * (good[:, 2:] & good[:, :-2]), (1, 1))
    return examples.with_flux(flux + scatter * dice.normal() * slope)


def blur(examples: Examples, dice: Dice, *, most: float, chance: float) -> Examples:
    sigma = most * dice.uniform() ** 2 * dice.chance(chance)
    return examples.with_flux(low_pass(examples.batch.flux, examples.batch.good, sigma))


def background(examples: Examples, dice: Dice, *, level: Range) -> Examples:
    """Scattered light, or too much of it subtracted, as a share of the mean flux."""
    batch = examples.batch
    offset = dice.log_uniform(*level) * (dice.normal() + dice.curve(batch.wavelength, [0.5, 0.5, 0.5]))
    return examples.with_flux(batch.flux + offset * batch.mean(batch.flux))


def noise(examples: Examples, dice: Dice, *, level: Range, chance: float, spikes: float = 0.0) -> Examples:
    """`level` bounds the noise over the mean flux. It follows the flux more or less, and varies along it."""
    batch = examples.batch
    mean, pixels = batch.mean(batch.flux.abs()).clamp(min=1e-30), batch.flux.shape[1]
    sigma = (
        dice.log_uniform(*level)
        * dice.chance(chance)
        * dice.curve(batch.wavelength, [0.3, 0.3, 0.2, 0.2]).exp()
    )
    sigma = sigma * mean * (batch.flux.abs() / mean + 0.01) ** dice.uniform(0, 0.8)
    spread = 1 + 5 * dice.chance(spikes, pixels) if spikes else 1
    return examples.with_flux(batch.flux + sigma * spread * dice.normal(pixels))


def fainter(
    examples: Examples, dice: Dice, *, level: Range, chance: float, bias: list[float], unstated: float
) -> Examples:
    """For data with errors: the object's own pattern of errors, scaled up, and added to flux and errors.

    `bias` is each band's typical offset in faint objects, in units of their median error.
    """
    batch = examples.batch
    if batch.error is None:
        raise ValueError("needs preprocess=gaia_dr3, which keeps the errors")
    stated = torch.where(batch.good, batch.error, torch.nan)
    pattern = (stated / stated.nanmedian(1, keepdim=True).values).nan_to_num(1, 1).clamp(max=10)
    size = dice.log_uniform(*level) * dice.chance(chance) * batch.mean(batch.flux)
    sigma = size * pattern
    scatter = sigma * dice.uniform(0.7, 1.1) * dice.normal(len(bias))
    scatter += size * size.new_tensor(bias) * dice.uniform(-0.3, 1.7)
    error = torch.where(dice.chance(unstated), torch.nan, batch.error.hypot(sigma))
    return replace(examples, batch=replace(batch.with_flux(batch.flux + scatter), error=error))


def cut(
    examples: Examples, dice: Dice, *, ranges: list[list[float]], chance: float, jitter: float
) -> Examples:
    """Keeps one of `ranges` (Å), such as a single camera's."""
    batch = examples.batch
    ends = batch.wavelength.new_tensor(ranges)[dice.index(len(ranges))[:, 0]] + jitter * dice.normal(2)
    kept = batch.good & (batch.wavelength >= ends[:, :1]) & (batch.wavelength <= ends[:, 1:])
    chosen = dice.chance(chance) & kept.any(1, keepdim=True)
    return examples.with_flux(batch.flux, torch.where(chosen, kept, batch.good))


def gaps(examples: Examples, dice: Dice, *, count: int, longest: float, chance: float) -> Examples:
    """Up to `count` masked stretches, each up to the share `longest` of the range."""
    batch = examples.batch
    across = torch.linspace(0, 1, batch.flux.shape[1], device=dice.device)
    reach = longest / 2 * dice.uniform(columns=count) ** 2 * dice.chance(chance) * dice.uniform()
    lost = ((across - dice.uniform(columns=count)[..., None]).abs() < reach[..., None]).any(1)
    return examples.with_flux(batch.flux, batch.good & ~lost)
