"""The values by which files say that a sample was not measured."""

import numpy as np

MISSING_VALUES = (-1.0, -9.99, -9.999, -99.0, -99.9, -99.99, -999.0, -999.9, -9999.0, -99999.0)


def is_placeholder(flux: np.ndarray) -> np.ndarray:
    """Which samples hold one of `MISSING_VALUES`, compared in float32, in which many files hold them."""
    return np.isin(flux.clip(-1e6, 0).astype("f4"), np.array(MISSING_VALUES, "f4"))


def is_padding(flux: np.ndarray, good: np.ndarray) -> np.ndarray:
    """One object's zeros, unless the flux beside them is faint too: then they are clipped noise."""
    level, zero = np.abs(flux), good & (flux == 0)
    real = np.flatnonzero(good & ~zero)
    if not real.size:
        return zero
    after = np.searchsorted(real, np.arange(len(level)))
    left = level[real.take(after - 1, mode="clip")]
    right = level[real.take(after, mode="clip")]
    faint = 0.02 * np.quantile(level[real], 0.9)
    return zero & (np.maximum(left, right) > faint)


def without_negative_errors(
    error: np.ndarray, good: np.ndarray, length: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The errors with NaN for negative ones, and False where one marks a bad sample.

    It marks none in an object without any positive error, whose errors are only unknown.
    """
    negative = error < 0
    if not np.count_nonzero(negative):
        return error, ~negative
    owner = np.repeat(np.arange(len(length)), length)
    has_errors = np.bincount(owner[good & (error > 0)], minlength=len(length)) > 0
    return np.where(negative, np.nan, error), ~(negative & has_errors[owner])
