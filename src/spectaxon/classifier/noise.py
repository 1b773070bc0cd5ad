"""How noisy a spectrum is, from its own samples and from its stated errors."""

import numpy as np

from spectaxon.loops import Loop
from spectaxon.preprocess.samples import Samples

SIGMA_PER_SIZE = (np.pi / 2) ** 0.5  # a Gaussian's σ, over its mean size


def noise_levels(samples: Samples, first: float, last: float) -> tuple[np.ndarray, np.ndarray]:
    """Each object's relative noise per sample between `first` and `last` Å: as measured, and as stated.

    It is measured by how far a sample is off the line between its neighbours. Of the stated errors, a few
    huge ones count little; without any, that level is NaN.
    """
    measured, stated = np.full((2, samples.objects), np.nan)
    _noise_levels(samples, float(first), float(last), measured, stated)
    return measured, stated


@Loop
def _noise_levels(
    samples: Samples, first: float, last: float, measured: np.ndarray, stated: np.ndarray
) -> None:
    sigmas = np.empty(len(samples.flux))
    for row in range(len(measured)):
        start, stop = samples.bounds[row], samples.bounds[row + 1]
        while start < stop and samples.wavelength[start] < first:
            start += 1
        while start < stop and samples.wavelength[stop - 1] > last:
            stop -= 1
        axis, flux, error = (
            samples.wavelength[start:stop],
            samples.flux[start:stop],
            samples.error[start:stop],
        )

        # A pass of its own, which the processor can take several samples at a time.
        for i in range(len(axis) - 2):
            before, after = axis[i + 1] - axis[i], axis[i + 2] - axis[i + 1]
            miss = (flux[i + 1] - flux[i]) * after + (flux[i + 1] - flux[i + 2]) * before
            # All three samples' noise is in the miss.
            sigmas[i] = abs(miss) / np.sqrt(
                (before + after) * (before + after) + before * before + after * after
            )

        size = scatter = signal_to_noise = 0.0
        scatters = errors = 0
        for i in range(len(axis)):
            size += abs(flux[i])
            if i < len(axis) - 2 and sigmas[i] < np.inf:
                scatter += sigmas[i]
                scatters += 1
            if error[i] > 0:
                signal_to_noise += abs(flux[i]) / error[i]
                errors += 1
        if size > 0 and scatters:
            measured[row] = SIGMA_PER_SIZE * (scatter / scatters) / (size / len(axis))
        if size > 0 and errors:
            stated[row] = errors / signal_to_noise
