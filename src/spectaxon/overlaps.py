"""Parts of one spectrum that overlap in wavelength, each on a scale of its own."""

from itertools import pairwise

import numpy as np

MOST_PARTS = 4  # more are rows out of order, or an echelle's orders
LEAST_SAMPLES = 3
LEAST_DIFFERENCE = 0.02
RESCALED = "its overlapping parts were brought to one scale"


def overlap_ratio(
    axis: np.ndarray, flux: np.ndarray, other_axis: np.ndarray, other_flux: np.ndarray
) -> float:
    """What brings the other part to the first one's level, or 1 if their overlap shows no difference."""
    shared = (other_axis >= axis[0]) & (other_axis <= axis[-1])
    if shared.sum() < LEAST_SAMPLES:
        return 1.0
    ratios = np.log(np.interp(other_axis[shared], axis, flux) / other_flux[shared])
    middle = np.median(ratios)
    error = 1.9 * np.median(np.abs(ratios - middle)) / np.sqrt(len(ratios))  # of a median, from the scatter
    return float(np.exp(middle)) if abs(middle) > max(LEAST_DIFFERENCE, 4 * error) else 1.0


def scale_overlaps(
    owner: np.ndarray, wavelength: np.ndarray, flux: np.ndarray, error: np.ndarray, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Scales each ascending run of an object's samples to the run before it. All arguments are [samples].

    Returns the flux, the error, and the objects that were changed.
    """
    samples = np.flatnonzero(usable)
    owners, axis = owner[samples], wavelength[samples]
    restarts = np.flatnonzero((np.diff(axis) < 0) & (np.diff(owners) == 0)) + 1
    objects, counts = np.unique(owners[restarts], return_counts=True)
    factor, changed = np.ones(len(flux)), []
    for row in objects[counts < MOST_PARTS].tolist():
        first, end = np.searchsorted(owners, [row, row + 1])
        own_restarts = restarts[slice(*np.searchsorted(restarts, [first, end]))]
        runs = [samples[start:stop] for start, stop in pairwise([first, *own_restarts, end])]
        for earlier, later in pairwise(runs):
            ratio = overlap_ratio(
                wavelength[earlier], factor[earlier] * flux[earlier], wavelength[later], flux[later]
            )
            factor[later[0] : later[-1] + 1] = ratio
        if any(factor[run[0]] != 1 for run in runs):
            changed.append(row)
    return (flux * factor, error * factor, changed) if changed else (flux, error, changed)
