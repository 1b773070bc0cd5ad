"""The unmasked samples of some spectra, as the loops take them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from spectaxon.spectrum import Spectra


class Samples(NamedTuple):
    """Each object's good samples as observed, end to end: object i has `bounds[i]` to `bounds[i + 1]`."""

    wavelength: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, spectra: Spectra) -> Samples:
        """Those of `spectra`. Nothing is copied if all are good."""
        kept = slice(None) if spectra.good.all() else spectra.good
        bounds = np.zeros(len(spectra) + 1, np.int64)
        np.cumsum(spectra.count(spectra.good), out=bounds[1:])
        # One type of array, so that each loop is compiled once.
        wavelength, flux, error = (
            np.require(values[kept], float, ["C", "W"])
            for values in (spectra.wavelength, spectra.flux, spectra.error)
        )
        return cls(wavelength, flux, error, bounds)

    @property
    def objects(self) -> int:
        """How many there are."""
        return len(self.bounds) - 1

    @property
    def length(self) -> np.ndarray:
        """How many samples each object has."""
        return np.diff(self.bounds)

    @property
    def ends(self) -> np.ndarray:
        """Each object's first and last wavelength, [objects, 2]; NaN without any."""
        if not len(self.wavelength):
            return np.full((self.objects, 2), np.nan)
        ends = self.wavelength.take(np.stack([self.bounds[:-1], self.bounds[1:] - 1]), mode="clip")
        return np.where(self.length > 0, ends, np.nan).T
