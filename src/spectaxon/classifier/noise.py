"""How noisy a spectrum is, from its own samples and from its stated errors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spectaxon.spectrum import Spectra


@dataclass(frozen=True)
class GoodSamples:
    """The unmasked samples of some objects, end to end, each scaled to a mean size of 1."""

    owner: np.ndarray
    wavelength: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    objects: int

    @classmethod
    def of(cls, spectra: Spectra, first: float, last: float) -> GoodSamples:
        """Those between `first` and `last` Å."""
        kept = spectra.good & (spectra.wavelength >= first) & (spectra.wavelength <= last)
        count = spectra.count(kept)
        owner, flux = np.repeat(np.arange(len(spectra)), count), spectra.flux[kept]
        with np.errstate(all="ignore"):
            factor = np.repeat(count / np.bincount(owner, np.abs(flux), len(spectra)), count)
            return cls(
                owner, spectra.wavelength[kept], flux * factor, spectra.error[kept] * factor, len(spectra)
            )

    def mean(self, values: np.ndarray, counted: np.ndarray, owner: np.ndarray | None = None) -> np.ndarray:
        """Each object's mean of the `values` that are `counted`; NaN if none is."""
        owner = self.owner if owner is None else owner
        with np.errstate(invalid="ignore"):
            total = np.bincount(owner, np.where(counted, values, 0.0), self.objects)
            return total / np.bincount(owner, counted, self.objects)


def measured_noise(samples: GoodSamples) -> np.ndarray:
    """Each object's noise per sample over its mean level, by how far a sample is off its neighbours."""
    axis, flux, owner = samples.wavelength, samples.flux, samples.owner
    with np.errstate(all="ignore"):
        share = (axis[1:-1] - axis[:-2]) / (axis[2:] - axis[:-2])
        miss = flux[1:-1] - flux[:-2] - share * (flux[2:] - flux[:-2])
        # All three samples' noise is in the miss, and a Gaussian's σ is √(π/2) times its mean size.
        sigma = np.abs(miss) * np.sqrt(np.pi / 2 / (1 + share**2 + (1 - share) ** 2))
    return samples.mean(sigma, (owner[2:] == owner[:-2]) & np.isfinite(sigma), owner[1:-1])


def stated_noise(samples: GoodSamples) -> np.ndarray:
    """Each object's typical stated error over its flux; NaN without errors. A few huge ones count little."""
    with np.errstate(all="ignore"):
        return 1 / samples.mean(np.abs(samples.flux) / samples.error, samples.error > 0)
