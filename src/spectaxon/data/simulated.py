"""A simulated atlas: a smooth model of the spectral sequence, with reddening, noise and geocoronal Ly-α."""

from pathlib import Path

import numpy as np
import torch

from spectaxon.data.dataset import Dataset
from spectaxon.errors import SpectaxonError
from spectaxon.preprocess.reddening import seaton, transmission
from spectaxon.reading.labelled import Labelled
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import MK_LETTERS, Taxonomy

SEQUENCE_FILE = Path(__file__).with_name("sequence.csv")
CREDITS = "Simulated spectra, from a smooth model fitted to the composites of Pickles 1998 (PASP 110, 863)."
WAVELENGTH = np.arange(1150.0, 3201.0, 2.0)

# Table 3 of Vieira & Ponz 1995: the atlas's share in O0-O4, O5-O9, B0-B4 ... G0-G4.
TABLE_3 = (0.048, 0.141, 0.322, 0.185, 0.132, 0.066, 0.075, 0.022, 0.004)
HOTTEST, COOLEST = 3, 45  # O3 and G5
STANDARDS, TEST_STARS = 64, 163
TYPE_KNOTS = (3, 9, 13, 19, 23, 28, 33, 39, 48)
LUMINOSITY_KNOTS = (8, 20, 40)


def sequence_terms(subtype: np.ndarray, supergiant: np.ndarray) -> np.ndarray:
    """[stars, terms], in which log flux is linear. `supergiant` runs from 0 (class V) to 1 (class I)."""

    def hats(knots: tuple[int, ...]) -> np.ndarray:
        return np.stack([np.interp(subtype, knots, peak) for peak in np.eye(len(knots))], 1)

    return np.hstack([hats(TYPE_KNOTS), supergiant[:, None] * hats(LUMINOSITY_KNOTS)])


def simulate(subtype: np.ndarray, rng: np.random.Generator, scatter: float = 0.6) -> Spectra:
    """IUE-like observations. A star looks `scatter` subclasses off its label, as real ones do."""
    count, table = len(subtype), np.loadtxt(SEQUENCE_FILE, delimiter=",", encoding="utf-8")
    supergiant = rng.choice([0.0, 0.25, 0.5, 1.0], count, p=[0.6, 0.12, 0.14, 0.14])
    log_flux = sequence_terms(subtype + scatter * rng.normal(size=count), supergiant) @ table[:, 1:].T
    flux = np.exp([np.interp(WAVELENGTH, table[:, 0], row) for row in log_flux])
    ebv = rng.exponential(np.interp(subtype, [5, 20, 35], [0.25, 0.06, 0.02])).clip(max=1)
    flux *= transmission(torch.from_numpy(ebv[:, None]), seaton(torch.from_numpy(WAVELENGTH))).numpy()
    flux *= 1 + 0.02 * rng.normal(size=(count, 1)) * (WAVELENGTH < 1950)  # the cameras' calibration

    # Each camera is exposed for its brightest part, and the long one is least sensitive at its blue end.
    short = WAVELENGTH < 1950
    peak = np.where(short, *(flux[:, part].max(1, keepdims=True) for part in (short, ~short)))
    weakness = np.interp(WAVELENGTH, [1150, 1250, 1949, 1950, 2400, 2900, 3200], [2, 1, 1, 3, 1.2, 1, 2])
    error = weakness * np.sqrt(flux * peak + (0.1 * peak) ** 2) / rng.uniform(20, 50, (count, 1))
    geocorona = rng.exponential(0.5, (count, 1)) * peak * np.exp(-0.5 * ((WAVELENGTH - 1215.67) / 5) ** 2)
    observed = 1e-11 * (flux + geocorona + error * rng.normal(size=flux.shape))
    return Spectra.from_arrays(WAVELENGTH, observed, error=1e-11 * error, flux_unit="flam")


def simulated_atlas(taxonomy: Taxonomy, seed: int) -> Dataset:
    """64 standards and 163 test stars, which follow from `seed`."""
    if not taxonomy.knows("A0"):
        raise SpectaxonError(
            "data=simulated holds stars: choose other data, such as smass2, for this taxonomy"
        )
    rng = np.random.default_rng(seed)

    def stars(subtype: np.ndarray, role: str) -> Labelled:
        labels = [f"{MK_LETTERS[number // 10]}{number % 10}" for number in subtype]
        names = [f"simulated {role} {row + 1}" for row in range(len(subtype))]
        return Labelled.distinct(simulate(subtype, rng).with_(name=names, file="simulated"), labels)

    # The standards reach both ends of the sequence, and no stretch of it lacks one.
    backbone = np.arange(HOTTEST, COOLEST + 1, 3)
    standards = stars(np.sort([*backbone, *_like_table_3(STANDARDS - len(backbone))]), "standard")
    test = stars(_like_table_3(TEST_STARS), "star")
    return Dataset(train=standards, test=test, credits=CREDITS, simulated=True)


def _like_table_3(count: int) -> np.ndarray:
    shares = np.cumsum([0, *TABLE_3]) / sum(TABLE_3)
    edges = [HOTTEST, *range(5, COOLEST + 1, 5)]
    return np.interp((np.arange(count) + 0.5) / count, shares, edges).astype(int)
