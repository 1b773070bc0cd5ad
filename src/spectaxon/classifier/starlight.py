"""Telling optical starlight from a reflectance, on any continuum, by the lines that a reflectance lacks."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from spectaxon.preprocess.batch import Samples
from spectaxon.preprocess.filters import low_pass
from spectaxon.preprocess.grids import Resample
from spectaxon.spectrum import Spectra

PATTERNS_FILE = Path(__file__).with_name("line_patterns.csv")
GRID = {"start": 3880, "stop": 6680, "step": 10, "max_gap": 60}  # Å
FINE, COARSE = 1.0, 5.0  # pixels: the widths between which a feature counts as a line
LEAST_PIXELS = 50
LEAST_STRENGTH = 0.2  # of a pattern's; dividing by a solar analogue leaves less
LEAST_SIGNIFICANCE = 9.0  # r √(pixels / (1 − r²)), as if pixels were independent


def line_spectrum(spectra: Spectra) -> tuple[Tensor, Tensor]:
    """Each object's lines, as a share of its continuum, and where they are known; both [objects, pixels]."""
    batch = Resample(**GRID)(Samples.of(spectra))
    fine, coarse = (low_pass(batch.flux, batch.good, width) for width in (FINE, COARSE))
    known = batch.good & (coarse > 0)
    return torch.where(known, fine / coarse - 1, 0.0).clamp(-1, 0.3), known


def is_starlight(spectra: Spectra) -> np.ndarray:
    """Which objects' lines match those of a star of any type, at a fair share of their strength."""
    in_range = spectra.good & (spectra.wavelength > GRID["start"]) & (spectra.wavelength < GRID["stop"])
    resolved = spectra.count(in_range) >= LEAST_PIXELS
    found = np.zeros(len(spectra), bool)
    if resolved.any():
        found[resolved] = np.concatenate(
            [_matches(chunk) for chunk in spectra[resolved].chunks(least_length=300)]
        )
    return found


def _matches(spectra: Spectra) -> np.ndarray:
    lines, known = line_spectrum(spectra)
    patterns = _patterns()
    product, power = lines @ patterns.T, known.double() @ patterns.square().T
    explained = product.square() / power / lines.square().sum(1, keepdim=True)
    significance = (explained * known.sum(1, keepdim=True) / (1 - explained).clamp(min=1e-6)).sqrt()
    return ((product / power > LEAST_STRENGTH) & (significance > LEAST_SIGNIFICANCE)).any(1).numpy()


@cache
def _patterns() -> Tensor:
    return torch.from_numpy(np.loadtxt(PATTERNS_FILE, delimiter=",", encoding="utf-8")[:, 1:].T.copy())
