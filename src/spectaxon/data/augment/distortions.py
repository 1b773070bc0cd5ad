"""What nature and telescopes do to a spectrum without changing its class. Widths are in pixels.

Each step returns new examples. `chance` is the share of them that it touches.
"""

from dataclasses import replace

import torch

from spectaxon.constants import constant
from spectaxon.data.augment.random import BatchRandom
from spectaxon.data.examples import Examples
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.no_class import NO_CLASS
from spectaxon.models.heads.per_frequency import PER_FREQUENCY
from spectaxon.preprocess import reddening
from spectaxon.preprocess.features import AT_HOME, LOG_ALBEDO
from spectaxon.preprocess.filters import low_pass

Range = tuple[float, float]

EBV = "ebv"
WIND_LINES = (1240.0, 1304.0, 1335.0, 1398.0, 1549.0, 1718.0)  # Å; the second and third are interstellar too
LAST_WINDY_TYPE = 12  # B2


def add_dust(
    examples: Examples, random: BatchRandom, *, most: float, law_scatter: float, beyond: float = 0.0
) -> Examples:
    """Up to `most` of E(B−V), but mostly a little. The bump, slope and far-UV rise vary, as in the sky.

    The share `beyond` gets far more, or less than none, so that the model knows those when it sees them.
    """
    axis, x = examples.batch.wavelength, 1e4 / examples.batch.wavelength
    # Cool stars are seen only nearby.
    distant = random.uniform() < 0.8 - 0.01 * examples.mk_number.nan_to_num()[:, None]
    ebv = random.uniform(-0.02, 0.02) + most * random.uniform() ** 2 * distant
    if beyond:
        extreme = torch.where(random.chance(0.8), random.uniform(most, 3.5 * most), random.uniform(-0.5, 0))
        ebv = torch.where(random.chance(beyond), extreme, ebv)
    ebv = ebv * examples.may_change
    parts = [reddening.bump(axis), 1.3 * (x - 3).clamp(min=0), 0.5 * (x - 5.9).clamp(min=0) ** 2]
    shape = random.normal(len(parts)) @ torch.stack(parts)
    law = reddening.seaton(axis) + law_scatter * shape
    examples = replace(examples, batch=examples.batch.scaled(reddening.transmission(ebv, law)))
    return examples.with_target(EBV, examples.targets.get(EBV, 0) + ebv[:, 0])


def per_frequency(examples: Examples, random: BatchRandom, *, chance: float) -> Examples:
    """F_ν in place of F_λ, as a file without a unit may hold. Such an example teaches only that."""
    batch, chosen = examples.batch, random.chance(chance)
    converted = batch.scaled(torch.where(chosen, (batch.wavelength / batch.wavelength[-1]) ** 2, 1.0))
    is_real = examples.targets.get(NO_CLASS, torch.zeros_like(chosen[:, 0])) == 0
    examples = replace(examples, batch=converted).without_labels(chosen[:, 0] & is_real)
    return examples.with_target(PER_FREQUENCY, torch.where(is_real, chosen[:, 0].float(), torch.nan))


def tilt(
    examples: Examples, random: BatchRandom, *, amplitudes: list[float], chance: float = 1.0
) -> Examples:
    """Smooth errors of calibration."""
    curve = random.curve(examples.batch.wavelength, amplitudes) * random.chance(chance)
    return replace(examples, batch=examples.batch.scaled(curve.exp()))


def other_telescope(
    examples: Examples, random: BatchRandom, *, amplitudes: list[float], doubt: float, chance: float
) -> Examples:
    """A spectrum of the home instrument as another would have seen it.

    Other authors also draw the lines within a complex elsewhere, so the share `doubt` of the label goes
    there.
    """
    batch, chosen = examples.batch, random.chance(chance)
    if AT_HOME not in batch.about:
        raise ValueError("needs preprocess.features.home")
    was_at_home = batch.about[AT_HOME] == 1
    curve = random.curve(batch.wavelength, amplitudes) * (chosen & was_at_home[:, None])
    about = batch.about | {AT_HOME: (was_at_home & ~chosen[:, 0]).float()}
    examples = replace(examples, batch=replace(batch.scaled(curve.exp()), about=about))
    taxonomy, name = examples.main_head.classes_in(), examples.main_head.name
    if not taxonomy:
        return examples
    together = constant(taxonomy.complex_of[:, None] == taxonomy.complex_of, curve)
    shares = examples.targets[name]
    spread = shares @ (together / together.sum(1, keepdim=True))
    return examples.with_target(name, shares.lerp(spread, doubt * (chosen & was_at_home[:, None])))


def albedo(examples: Examples, random: BatchRandom, *, scatter: float, unknown: float) -> Examples:
    """An albedo that is off by `scatter` dex, or for the share `unknown` none; then E, M and P are X."""
    batch, head = examples.batch, examples.main_head
    if LOG_ALBEDO not in batch.about:
        raise ValueError("needs preprocess.features.albedo")
    value = (
        torch.where(random.chance(unknown), torch.nan, scatter * random.normal())[:, 0]
        + batch.about[LOG_ALBEDO]
    )
    examples = replace(examples, batch=replace(batch, about=batch.about | {LOG_ALBEDO: value}))
    if not isinstance(head, Categorical):
        return examples
    return examples.with_target(
        head.name, head.within_evidence(examples.targets[head.name], {"albedo": value.isfinite()})
    )


def stronger(examples: Examples, random: BatchRandom, *, most: float, chance: float) -> Examples:
    """Every slope and band up to `most` times as strong.

    That is no impostor, though its class may be another.
    """
    batch, chosen = examples.batch, random.chance(chance)
    is_real = examples.targets.get(NO_CLASS, torch.zeros_like(chosen[:, 0])) == 0
    chosen &= is_real[:, None]
    flux = torch.where(chosen, batch.flux.clamp(min=0.01) ** random.uniform(1, most), batch.flux)
    changed = examples.with_flux(flux).without_labels(chosen[:, 0])
    return changed.with_target(NO_CLASS, examples.targets.get(NO_CLASS, is_real))


def step(examples: Examples, random: BatchRandom, *, at: Range, size: float) -> Examples:
    """Two cameras or gratings that disagree, joined within `at` (Å)."""
    jump = (
        size
        * random.normal()
        * random.log_uniform(0.3, 3)
        * (examples.batch.wavelength > random.uniform(*at))
    )
    return examples.with_flux(examples.batch.flux * jump.exp())


def contrast(examples: Examples, random: BatchRandom, *, width: float, scatter: float) -> Examples:
    """Stronger or weaker lines, as metallicity and rotation give."""
    batch = examples.batch
    smooth = low_pass(batch.flux, batch.good, width)
    return examples.with_flux(smooth + (batch.flux - smooth) * (scatter * random.normal()).exp())


def winds(examples: Examples, random: BatchRandom, *, chance: float) -> Examples:
    """Deep P Cygni profiles in the resonance lines of O and early B stars, which few composites have."""
    batch = examples.batch
    centres = constant(WIND_LINES, batch.wavelength)[:, None]
    speed = random.uniform(0.003, 0.008)[..., None]  # of the light's
    offset = (batch.wavelength / centres - 1) / speed.clamp(min=0.004)
    absorbed, emitted = (-0.5 * (offset + 0.8) ** 2).exp(), (-0.5 * (offset - 1) ** 2).exp()
    strength = random.uniform(0, 0.9, len(WIND_LINES))[..., None]
    profile = (1 - strength * absorbed + strength * emitted * random.uniform(0, 0.8)[..., None]).prod(1)
    chosen = random.chance(chance) & (examples.mk_number < LAST_WINDY_TYPE)[:, None]
    # Such stars have stronger lines of iron as well.
    smooth = low_pass(batch.flux, batch.good, 8.0)
    windy = (smooth + (batch.flux - smooth) * random.uniform(1, 2.2)).clamp(min=0) * profile
    return examples.with_flux(torch.where(chosen, windy, batch.flux))


def shift(examples: Examples, random: BatchRandom, *, scatter: float) -> Examples:
    """An error of a fraction of a pixel in the wavelength scale."""
    flux, good = examples.batch.flux, examples.batch.good
    slope = torch.nn.functional.pad((flux[:, 2:] - flux[:, :-2]) / 2 * (good[:, 2:] & good[:, :-2]), (1, 1))
    return examples.with_flux(flux + scatter * random.normal() * slope)


def blur(examples: Examples, random: BatchRandom, *, most: float, chance: float) -> Examples:
    """A lower resolution: a Gaussian with σ up to `most`."""
    rows, few = random.some(chance)
    if not few.count:
        return examples
    chosen = examples.batch[rows]
    return examples.with_rows(rows, low_pass(chosen.flux, chosen.good, most * few.uniform() ** 2, most=most))


def background(examples: Examples, random: BatchRandom, *, level: Range) -> Examples:
    """Scattered light, or too much of it subtracted, as a share of the mean flux."""
    batch = examples.batch
    offset = random.log_uniform(*level) * (random.normal() + random.curve(batch.wavelength, [0.5, 0.5, 0.5]))
    return examples.with_flux(batch.flux + offset * batch.mean(batch.flux))


def noise(
    examples: Examples, random: BatchRandom, *, level: Range, chance: float, spikes: float = 0.0
) -> Examples:
    """`level` bounds the noise over the mean flux. It follows the flux more or less, and varies along it."""
    batch = examples.batch
    mean, pixels = batch.size.clamp(min=1e-30), batch.flux.shape[1]
    sigma = random.log_uniform(*level) * random.chance(chance)
    following = (batch.flux.abs() / mean + 0.01).log() * random.uniform(0, 0.8)
    sigma = sigma * mean * (following + random.curve(batch.wavelength, [0.3, 0.3, 0.2, 0.2])).exp()
    draws = random.normal(pixels)
    if spikes:
        hit = random.for_count(random.how_many(spikes, pixels)).index(draws.numel())[:, 0]
        draws.view(-1)[hit] *= 6
    return examples.with_flux(batch.flux.addcmul(sigma, draws))


def fainter(
    examples: Examples,
    random: BatchRandom,
    *,
    level: Range,
    chance: float,
    bias: list[float],
    unstated: float,
    wander: tuple[float, ...] = (),
) -> Examples:
    """For data with errors: the object's own pattern of errors, scaled up, and added to flux and errors.

    `bias` is each band's typical offset in faint objects, in units of their median error. `wander`
    are the amplitudes, in the same units, of smooth errors that the stated ones do not show.
    """
    batch = examples.batch
    if batch.error is None:
        raise ValueError("needs preprocess=gaia_dr3, which keeps the errors")
    stated = torch.where(batch.good, batch.error, torch.nan)
    pattern = (stated / stated.nanmedian(1, keepdim=True).values).nan_to_num(1, 1).clamp(max=10)
    size = random.log_uniform(*level) * random.chance(chance) * batch.mean(batch.flux)
    sigma = size * pattern
    scatter = sigma * random.uniform(0.7, 1.1) * random.normal(len(bias))
    scatter += size * constant(bias, size) * random.uniform(-0.3, 1.7)
    if wander:
        scatter += size * random.curve(batch.wavelength, list(wander))
    error = torch.where(random.chance(unstated), torch.nan, batch.error.hypot(sigma))
    return replace(examples, batch=replace(batch.with_flux(batch.flux + scatter), error=error))


def cut(
    examples: Examples, random: BatchRandom, *, ranges: list[list[float]], chance: float, jitter: float
) -> Examples:
    """Keeps one of `ranges` (Å), such as a single camera's."""
    batch = examples.batch
    ends = constant(ranges, batch.wavelength)[random.index(len(ranges))[:, 0]] + jitter * random.normal(2)
    kept = batch.good & (batch.wavelength >= ends[:, :1]) & (batch.wavelength <= ends[:, 1:])
    chosen = random.chance(chance) & kept.any(1, keepdim=True) & examples.may_change
    return examples.with_flux(batch.flux, torch.where(chosen, kept, batch.good))


def hide(examples: Examples, random: BatchRandom, *, ranges: list[list[float]], chance: float) -> Examples:
    """Masks all of `ranges` (Å), such as the telluric bands, each a little wider or narrower."""
    batch, chosen = examples.batch, random.chance(chance)
    good = batch.good
    for first, last in ranges:
        reach = (last - first) / 2 * random.uniform(0.5, 1.6)
        good = good & ~(chosen & ((batch.wavelength - (first + last) / 2).abs() < reach))
    return examples.with_flux(batch.flux, good)


def gaps(examples: Examples, random: BatchRandom, *, count: int, longest: float, chance: float) -> Examples:
    """Up to `count` masked stretches, each up to the share `longest` of the range."""
    batch = examples.batch
    rows, few = random.some(chance)
    across = torch.linspace(0, 1, batch.flux.shape[1], device=random.device)
    reach = longest / 2 * few.uniform(columns=count) ** 2 * few.uniform()
    clearance = ((across - few.uniform(columns=count)[..., None]).abs() - reach[..., None]).amin(1)
    return examples.with_flux(batch.flux, batch.good.index_copy(0, rows, batch.good[rows] & (clearance >= 0)))
