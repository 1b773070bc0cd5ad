"""Statistics of many resamples at once, which the libraries' functions would take one at a time.

`counts` [resamples, objects] says how often each object was drawn. Each result is [resamples], and leaves out
the objects whose value is NaN.
"""

import numpy as np

CALIBRATION_BINS = 10


def mean(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean of `values` [objects]."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return counts @ np.where(known, values, 0.0) / (counts @ known.astype(float))


def covariance(one: np.ndarray, other: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Over the objects that have both values."""
    both = np.isfinite(one + other)
    if not both.any():
        return np.full(len(counts), np.nan)
    # Centred first, so that the difference below does not cancel.
    one, other = (np.where(both, values - values[both].mean(), np.nan) for values in (one, other))
    return mean(one * other, counts) - mean(one, counts) * mean(other, counts)


def correlation(one: np.ndarray, other: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Pearson's r, or NaN where either does not vary."""
    one, other = one + 0 * other, other + 0 * one
    variances = covariance(one, one, counts) * covariance(other, other, counts)
    return covariance(one, other, counts) / np.sqrt(np.where(variances > 1e-20, variances, np.nan))


def quantile(values: np.ndarray, share: float, counts: np.ndarray) -> np.ndarray:
    """As `numpy.quantile` gives for each resample."""
    order = np.argsort(values)[: np.isfinite(values).sum()]
    if not len(order):
        return np.full(len(counts), np.nan)
    drawn = counts[:, order].cumsum(1)
    rank = share * (drawn[:, -1] - 1)

    def value_at(whole_rank: np.ndarray) -> np.ndarray:
        return values[order].take((drawn <= whole_rank[:, None]).sum(1), mode="clip")

    below, above = value_at(np.floor(rank)), value_at(np.ceil(rank))
    return np.where(drawn[:, -1] > 0, below + (rank % 1) * (above - below), np.nan)


def calibration_error(confidence: np.ndarray, right: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean gap between stated probability and success, over equal bins of probability."""
    bins = np.floor(confidence * CALIBRATION_BINS).clip(max=CALIBRATION_BINS - 1)
    total = np.zeros(len(counts))
    for number in range(CALIBRATION_BINS):
        total += np.abs(mean((confidence - right) * (bins == number), counts))
    return total


def misses(
    value: np.ndarray, error: np.ndarray, label: np.ndarray, counts: np.ndarray
) -> dict[str, np.ndarray]:
    """The scores of numbers with error bars against their labels."""
    miss = value - label
    return {
        "sigma": np.sqrt(covariance(miss, miss, counts).clip(min=0)),
        "bias": mean(miss, counts),
        "r": correlation(value, label, counts),
        "within68": quantile(np.abs(miss), 0.68, counts),
        "covered": mean(np.where(np.isnan(miss + error), np.nan, np.abs(miss) <= error), counts),
    }


def rms_with_guesses(value: np.ndarray, label: np.ndarray) -> float:
    """The rms miss, with the labels' mean standing in for a missing answer."""
    return float(np.sqrt(np.mean((np.where(np.isnan(value), label.mean(), value) - label) ** 2)))
