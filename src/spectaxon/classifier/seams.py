"""Reflectances whose parts were put together on different scales, as visible and infrared ones often are."""

from dataclasses import replace

import numpy as np

from spectaxon.classifier.checks import Reasons
from spectaxon.loops import Loop, in_loop
from spectaxon.medians import median
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Spectra

USUAL_SEAMS = (7000.0, 11_500.0)  # Å; elsewhere a jump must be larger to be believed
LEAST_JUMP, LEAST_JUMP_ELSEWHERE = 0.05, 0.15
SIDE = 600.0  # Å; a straight line is fitted over this much to either side
LEAST_SAMPLES = 5  # on each side
LEAST_SIGMAS = 7.0
LEAST_ABRUPTNESS = 4.0
COARSEST = 200.0  # Å between samples
LONG_GAP = 900.0  # Å
MOST_CANDIDATES = 6

RESCALED = "its parts were on different scales, and were joined at the jump"
ACROSS_GAP = "a gap parts its visible from its infrared, so their scales cannot be checked"
ENTANGLED = "parts on different scales overlap: give them as two files under one name, in a list"


def mend_seams(spectra: Spectra, samples: Samples, noise: np.ndarray) -> tuple[Spectra, Reasons, Reasons]:
    """`spectra` without such jumps; the reasons to decline; and the cautions. `noise` is per sample."""
    across_gap, entangled = np.zeros((2, len(spectra)), bool)
    place, ratio = np.ones((2, len(spectra)))
    _find_seams(samples, noise, across_gap, entangled, place, ratio)
    rescaled, starts = ratio != 1, spectra.start
    if rescaled.any():
        spectra = replace(spectra, flux=spectra.flux.copy(), error=spectra.error.copy())
    for row in np.flatnonzero(rescaled):
        own = slice(starts[row], starts[row] + spectra.length[row])
        factor = np.where(spectra.wavelength[own] > place[row], 1 / ratio[row], 1.0)
        spectra.flux[own] *= factor
        spectra.error[own] *= factor
    return spectra, {ENTANGLED: entangled}, {RESCALED: rescaled, ACROSS_GAP: across_gap}


@Loop
def _find_seams(
    samples: Samples,
    noise: np.ndarray,
    across_gap: np.ndarray,
    entangled: np.ndarray,
    place: np.ndarray,
    ratio: np.ndarray,
) -> None:
    for row in range(len(noise)):
        start, stop = samples.bounds[row], samples.bounds[row + 1]
        axis, flux = samples.wavelength[start:stop], samples.flux[start:stop]
        if len(axis) <= 4 * LEAST_SAMPLES:
            continue
        across_gap[row], is_suspect = _screen(axis, flux, noise[row])
        if is_suspect:
            entangled[row] = _is_entangled(axis, flux)
            if not entangled[row]:
                place[row], ratio[row] = _jump(axis, flux)


@in_loop
def _screen(axis: np.ndarray, flux: np.ndarray, noise: float) -> tuple[bool, bool]:
    """Whether there is a long gap, and whether any step is worth a closer look."""
    least_step = max(0.8 * LEAST_JUMP, 5 * noise) if noise >= 0 else np.inf
    has_gap, is_suspect, steps = False, False, 0
    for i in range(len(axis) - 1):
        if axis[i + 1] - axis[i] > LONG_GAP and axis[i + 1] > USUAL_SEAMS[0] and axis[i] < USUAL_SEAMS[1]:
            has_gap = True
        elif abs(flux[i + 1] - flux[i]) > least_step * abs(flux[i]):
            # Unlike noise, a seam lasts, or else it comes again and again.
            before = after = 0.0
            for beyond in range(2, LEAST_SAMPLES):
                before += flux[max(i + 1 - beyond, 0)]
                after += flux[min(i + beyond, len(flux) - 1)]
            steps += 1
            is_suspect |= steps > 2 or abs(after - before) > 3.5 * noise * abs(before)
    return has_gap, is_suspect


@in_loop
def _jump(axis: np.ndarray, flux: np.ndarray) -> tuple[float, float]:
    """The place of the clearest jump, and the level after it over that before; 1 if there is none."""
    count, scratch = len(axis) - 1, np.empty(len(axis))
    most_sigmas, best_place, best_ratio = LEAST_SIGMAS, 0.0, 1.0
    if _spacing(axis, 0, count, scratch) > COARSEST:
        return best_place, best_ratio
    steps, untried = np.empty(count), np.empty(count)
    for i in range(count):
        step = abs(np.log(flux[i + 1] / flux[i]))
        steps[i] = untried[i] = step if step < np.inf else 0.0

    for _ in range(MOST_CANDIDATES):
        index = 0
        for i in range(count):
            index = i if untried[i] > untried[index] else index
        untried[index] = -1.0
        # In coarse samples a band's flank is as steep, but so are its neighbouring steps.
        beside = 0
        for i in range(max(index - 2, 0), min(index + 3, count)):
            scratch[beside] = steps[i]
            beside += i != index
        if steps[index] < LEAST_ABRUPTNESS * median(scratch, beside):
            continue

        place = (axis[index] + axis[index + 1]) / 2
        spacing = _spacing(axis, max(index - 8, 0), min(index + 7, count), scratch)
        reach = max(SIDE, (LEAST_SAMPLES + 0.5) * spacing)
        start = stop = index + 1
        while start > 0 and axis[start - 1] > place - reach:
            start -= 1
        while stop < len(axis) and axis[stop] < place + reach:
            stop += 1
        if (
            min(index + 1 - start, stop - index - 1) < LEAST_SAMPLES
            or axis[index + 1] - axis[index] > reach / 3
        ):
            continue
        before, before_scatter = _level_at(place, axis[start : index + 1], flux[start : index + 1])
        after, after_scatter = _level_at(place, axis[index + 1 : stop], flux[index + 1 : stop])
        if not (before > 0 and after > 0):
            continue
        size = abs(np.log(after / before))
        least = LEAST_JUMP if USUAL_SEAMS[0] < place < USUAL_SEAMS[1] else LEAST_JUMP_ELSEWHERE
        # The scatter itself, not the mean's error: a band or a telluric residual does not average out.
        sigmas = size / (np.hypot(before_scatter / before, after_scatter / after) / 2 + 1e-4)
        if size > least and steps[index] > size / 2 and sigmas > most_sigmas:
            most_sigmas, best_place, best_ratio = sigmas, place, after / before
    return best_place, best_ratio


@in_loop
def _spacing(axis: np.ndarray, start: int, stop: int, scratch: np.ndarray) -> float:
    """The median step from each of the samples `start` to `stop` to the next."""
    for i in range(start, stop):
        scratch[i - start] = axis[i + 1] - axis[i]
    return median(scratch, stop - start)


@in_loop
def _level_at(place: float, axis: np.ndarray, flux: np.ndarray) -> tuple[float, float]:
    """A straight line's value at `place`, and the scatter about it."""
    middle = mean = xx = xy = yy = 0.0
    for i in range(len(axis)):
        middle += axis[i] / len(axis)
        mean += flux[i] / len(axis)
    for i in range(len(axis)):
        x, y = axis[i] - middle, flux[i] - mean
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    slope = xy / xx
    return mean + slope * (place - middle), np.sqrt(max(yy - slope * xy, 0.0) / len(axis))


@in_loop
def _is_entangled(axis: np.ndarray, flux: np.ndarray) -> bool:
    """Sorted by wavelength, overlapping parts zigzag between two levels."""
    count, scratch = len(axis) - 1, np.empty(len(axis))
    for i in range(len(axis)):
        scratch[i] = abs(flux[i])
    level, steps = median(scratch, len(axis)), np.empty(count)
    if not level > 0:
        return False
    for i in range(count):
        steps[i] = scratch[i] = abs(flux[i + 1] - flux[i]) / level
    threshold = max(LEAST_JUMP, 10 * median(scratch, count))

    zigzags, first, last = 0, count, 0
    for i in range(count):
        if steps[i] > threshold and USUAL_SEAMS[0] < axis[i + 1] < USUAL_SEAMS[1]:
            scratch[zigzags] = steps[i]
            zigzags, first, last = zigzags + 1, min(first, i), i
    if zigzags < 3 or first < LEAST_SAMPLES or last > count - LEAST_SAMPLES:
        return False
    # Noise has steps of all sizes, where two levels have only theirs.
    size, on_two_levels, between = median(scratch, zigzags), 0, last + 1 - first
    for i in range(first, last + 1):
        on_two_levels += steps[i] < 0.3 * size or abs(steps[i] / size - 1) < 0.3
    return on_two_levels > 0.85 * between and zigzags > 0.15 * between
