"""Reflectances whose parts were put together on different scales, as visible and infrared ones often are."""

from dataclasses import replace

import numpy as np

from spectaxon.classifier.checks import Reasons
from spectaxon.loops import Loop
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
    suspect, rescaled, across_gap, entangled = np.zeros((4, len(spectra)), bool)
    _screen(samples, noise, suspect, across_gap)

    flux, error, starts = spectra.flux, spectra.error, spectra.start
    for row in np.flatnonzero(suspect):
        own, good = (
            slice(starts[row], starts[row] + spectra.length[row]),
            slice(*samples.bounds[row : row + 2]),
        )
        wavelength, values = samples.wavelength[good], samples.flux[good]
        entangled[row] = _is_entangled(wavelength, values)
        place, ratio = _jump(wavelength, values)
        if ratio != 1 and not entangled[row]:
            if not rescaled.any():
                flux, error = flux.copy(), error.copy()
            factor = np.where(spectra.wavelength[own] > place, 1 / ratio, 1.0)
            flux[own] *= factor
            error[own] *= factor
            rescaled[row] = True
    return (
        replace(spectra, flux=flux, error=error),
        {ENTANGLED: entangled},
        {RESCALED: rescaled, ACROSS_GAP: across_gap},
    )


@Loop
def _screen(samples: Samples, noise: np.ndarray, suspect: np.ndarray, across_gap: np.ndarray) -> None:
    """Finds the long gaps, and the few objects with a step that is worth a closer look."""
    for row in range(len(noise)):
        start, stop = samples.bounds[row], samples.bounds[row + 1]
        axis, flux = samples.wavelength[start:stop], samples.flux[start:stop]
        if len(axis) <= 4 * LEAST_SAMPLES:
            continue
        least_step, steps = max(0.8 * LEAST_JUMP, 5 * noise[row]) if noise[row] >= 0 else np.inf, 0
        for i in range(len(axis) - 1):
            if axis[i + 1] - axis[i] > LONG_GAP and axis[i + 1] > USUAL_SEAMS[0] and axis[i] < USUAL_SEAMS[1]:
                across_gap[row] = True
            elif abs(flux[i + 1] - flux[i]) > least_step * abs(flux[i]):
                # Unlike noise, a seam lasts, or else it comes again and again.
                before = after = 0.0
                for beyond in range(2, LEAST_SAMPLES):
                    before += flux[max(i + 1 - beyond, 0)]
                    after += flux[min(i + beyond, len(flux) - 1)]
                steps += 1
                suspect[row] |= steps > 2 or abs(after - before) > 3.5 * noise[row] * abs(before)


def _jump(axis: np.ndarray, flux: np.ndarray) -> tuple[float, float]:
    """The place of the clearest jump, and the level after it over that before; 1 if there is none."""
    with np.errstate(all="ignore"):
        steps = np.nan_to_num(np.abs(np.log(flux[1:] / flux[:-1])), posinf=0)
    best = (LEAST_SIGMAS, 0.0, 1.0)
    for index in np.argsort(-steps)[:MOST_CANDIDATES]:
        # In coarse samples a band's flank is as steep, but so are its neighbouring steps.
        beside = np.delete(steps[max(index - 2, 0) : index + 3], min(index, 2))
        if steps[index] < LEAST_ABRUPTNESS * np.median(beside) or np.median(np.diff(axis)) > COARSEST:
            continue
        place = (axis[index] + axis[index + 1]) / 2
        reach = max(SIDE, (LEAST_SAMPLES + 0.5) * np.median(np.diff(axis[max(index - 8, 0) : index + 8])))
        sides = [(axis > place - reach) & (axis < place), (axis > place) & (axis < place + reach)]
        if min(side.sum() for side in sides) < LEAST_SAMPLES or axis[index + 1] - axis[index] > reach / 3:
            continue
        (before, before_scatter), (after, after_scatter) = (
            _level_at(place, axis[side], flux[side]) for side in sides
        )
        if min(before, after) <= 0:
            continue
        size = abs(np.log(after / before))
        least = LEAST_JUMP if USUAL_SEAMS[0] < place < USUAL_SEAMS[1] else LEAST_JUMP_ELSEWHERE
        # The scatter itself, not the mean's error: a band or a telluric residual is no noise that averages
        # out.
        sigmas = size / (np.hypot(before_scatter / before, after_scatter / after) / 2 + 1e-4)
        if size > least and steps[index] > size / 2:
            best = max(best, (sigmas, place, after / before))
    return best[1:]


def _level_at(place: float, axis: np.ndarray, flux: np.ndarray) -> tuple[float, float]:
    """A straight line's value at `place`, and the scatter about it."""
    slope, level = np.polyfit(axis - place, flux, 1)
    return level, float(np.std(flux - level - slope * (axis - place)))


def _is_entangled(axis: np.ndarray, flux: np.ndarray) -> bool:
    """Sorted by wavelength, overlapping parts zigzag between two levels."""
    steps = np.abs(np.diff(flux)) / np.median(np.abs(flux))
    threshold = max(LEAST_JUMP, 10 * np.median(steps))
    zigzag = np.flatnonzero((steps > threshold) & (axis[1:] > USUAL_SEAMS[0]) & (axis[1:] < USUAL_SEAMS[1]))
    if len(zigzag) < 3 or zigzag[0] < LEAST_SAMPLES or zigzag[-1] > len(steps) - LEAST_SAMPLES:
        return False
    # Noise has steps of all sizes, where two levels have only theirs.
    between = steps[zigzag[0] : zigzag[-1] + 1]
    size = np.median(steps[zigzag])
    is_two_levels = np.mean((between < 0.3 * size) | (np.abs(between / size - 1) < 0.3)) > 0.85
    return bool(is_two_levels and len(zigzag) > 0.15 * len(between))
