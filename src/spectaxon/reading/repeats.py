"""Whether the observations of one asteroid can be joined, and whether they agree."""

from itertools import combinations

import numpy as np

from spectaxon.spectrum import Spectra

BIN = 500.0  # Å; shapes are compared in bins this wide, in which noise has mostly averaged out
LEAST_BINS = 3
MOST_DIFFERENCE = 0.035  # rms; telescopes differ by about half of this
LEAST_SIGMAS = 2.0

APART = "its parts do not overlap, so their scales are unknown: classify each by itself, with --no-merge"


def checked_join(joined: Spectra, parts: list[Spectra]) -> Spectra:
    """`joined`, with a problem if the `parts` have no common scale, or a note if they disagree."""
    spans = sorted((part.wavelength[part.good][0], part.wavelength[part.good][-1]) for part in parts)
    reached = np.maximum.accumulate([last for _, last in spans])
    if any(first >= end for (first, _), end in zip(spans[1:], reached, strict=False)):
        return Spectra.unreadable(joined.name[0], joined.file[0], APART)
    binned = [_binned(part) for part in parts]
    worst = max(_difference(one, other) for one, other in combinations(binned, 2))
    if worst > MOST_DIFFERENCE:
        return joined.with_note(f"its observations disagree, by up to {worst:.0%} rms")
    return joined


def _binned(part: Spectra) -> dict[int, tuple[float, float]]:
    """By bin, the median's logarithm and its variance.

    Bins at the ends, which may be half empty, are left out.
    """
    axis, flux = part.wavelength[part.good], part.flux[part.good]
    numbers, bins = (axis // BIN).astype(int), {}
    for number in np.unique(numbers)[1:-1].tolist():
        values = flux[numbers == number]
        level = np.median(values)
        if level > 0:
            scatter = np.median(np.abs(np.diff(values))) / level if len(values) > 1 else 0.0
            bins[number] = (float(np.log(level)), 1.7 * scatter**2 / len(values))
    return bins


def _difference(one: dict[int, tuple[float, float]], other: dict[int, tuple[float, float]]) -> float:
    """The rms difference in shape, or 0 where noise explains it."""
    shared = sorted(one.keys() & other.keys())
    if len(shared) < LEAST_BINS:
        return 0.0
    difference = np.std([one[number][0] - other[number][0] for number in shared])
    noise = np.sqrt(np.mean([one[number][1] + other[number][1] for number in shared]))
    return float(difference) if difference > LEAST_SIGMAS * noise else 0.0
