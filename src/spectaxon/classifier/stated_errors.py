"""Making stated errors count, in a model that sees only the values.

Smoothed or resampled data looks cleaner than its errors say that it is. Such an object is classified several
times, each with the noise added that its scatter does not show, and the answers are pooled.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from spectaxon.spectrum import Spectra

DRAWS = 16
SHOWN_BY_SCATTER = 2.0  # errors up to this many times the scatter only state it
LEAST_HIDDEN = 0.005  # of the flux; less changes nothing
TABLE_LENGTH = 4099


def has_hidden_noise(stated: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Which objects' `stated` noise is well above the `measured`, both per sample and relative."""
    return stated**2 - (SHOWN_BY_SCATTER * measured) ** 2 > LEAST_HIDDEN**2


def with_noise(spectra: Spectra, draw: int, stated: np.ndarray, measured: np.ndarray) -> Spectra:
    """`spectra` with one fixed draw of their hidden noise, which does not depend on the other objects."""
    hidden = np.repeat(np.sqrt(1 - (SHOWN_BY_SCATTER * measured / stated) ** 2), spectra.length)
    good_before = np.cumsum(spectra.good)
    place = good_before - np.repeat(good_before[spectra.start] - spectra.good[spectra.start], spectra.length)
    # A sample whose error says that it is worthless should not outweigh all the others.
    sigma = np.fmin(
        np.nan_to_num(spectra.error), 3 * np.repeat(stated, spectra.length) * np.abs(spectra.flux)
    )
    return replace(spectra, flux=spectra.flux + hidden * sigma * _table()[draw, place % TABLE_LENGTH])


@cache
def _table() -> np.ndarray:
    """In opposite pairs, so that the draws have no mean."""
    half = np.random.default_rng(0).normal(size=(DRAWS // 2, TABLE_LENGTH))
    return np.concatenate([half, -half])
