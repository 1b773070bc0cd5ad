"""Telling optical starlight from a reflectance, on any continuum, by the lines that a reflectance lacks."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from spectaxon.masks import masked
from spectaxon.preprocess.filters import low_pass
from spectaxon.preprocess.grids import Resample
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Spectra

PATTERNS_FILE = Path(__file__).with_name("line_patterns.csv")
GRID = {"start": 3880, "stop": 6680, "step": 10, "max_gap": 60}  # Å
FINE, COARSE = 1.0, 5.0  # pixels: the widths between which a feature counts as a line
REFLECTANCE_SIZES = (0.01, 300)  # as a ratio or in per cent
H_ALPHA, LEAST_EMISSION = slice(267, 270), 0.15  # its pixels, and a share of the continuum
LEAST_PIXELS = 50
LEAST_STRENGTH = 0.2  # of a pattern's; dividing by a solar analogue leaves less
LEAST_SIGNIFICANCE = 9.0  # r √(pixels / (1 − r²)), as if pixels were independent


def line_spectrum(spectra: Spectra) -> tuple[Tensor, Tensor]:
    """Each object's lines, as a share of its continuum, and where they are known; both [objects, pixels]."""
    batch = Resample(**GRID)(Samples.of(spectra))
    fine, coarse = (low_pass(batch.flux, batch.good, width) for width in (FINE, COARSE))
    known = batch.good & (coarse > 0)
    return masked(fine / coarse - 1, known).clamp(-1, 0.3), known


def might_be_reflectance(spectra: Spectra) -> np.ndarray:
    """Which objects have no stated kind, and values of a reflectance's size."""
    unstated = spectra.kind == ""
    if not unstated.any():
        return unstated
    size = np.abs(spectra.flux)
    near_one = spectra.count(spectra.good & (size > REFLECTANCE_SIZES[0]) & (size < REFLECTANCE_SIZES[1]))
    return unstated & (2 * near_one >= spectra.count(spectra.good))


def is_starlight(spectra: Spectra) -> np.ndarray:
    """Which objects' lines match those of a star of any type, at a fair share of their strength."""
    found = np.zeros(len(spectra), bool)
    if (spectra.length < LEAST_PIXELS).all():
        return found
    in_range = spectra.good & (spectra.wavelength > GRID["start"]) & (spectra.wavelength < GRID["stop"])
    resolved = spectra.count(in_range) >= LEAST_PIXELS
    if resolved.any():
        found[resolved] = np.concatenate(
            [
                _matches(chunk)
                for chunk in (spectra if resolved.all() else spectra[resolved]).chunks(least_length=300)
            ]
        )
    return found


def _matches(spectra: Spectra) -> np.ndarray:
    lines, known = line_spectrum(spectra)
    patterns = _patterns()
    product, power = lines @ patterns.T, known.double() @ patterns.square().T
    explained = product.square() / power / lines.square().sum(1, keepdim=True)
    significance = (explained * known.sum(1, keepdim=True) / (1 - explained).clamp(min=1e-6)).sqrt()
    absorbs = ((product / power > LEAST_STRENGTH) & (significance > LEAST_SIGNIFICANCE)).any(1)
    # A Be star's emission fills the lines that would give it away.
    h_alpha = lines[:, H_ALPHA].amax(1)
    emits = h_alpha > LEAST_EMISSION
    scatter = torch.where(known[emits], lines[emits].abs(), torch.nan).nanmedian(1).values
    emits[emits.clone()] = h_alpha[emits] > 12 * scatter
    return (absorbs | emits).numpy()


@cache
def _patterns() -> Tensor:
    return torch.from_numpy(np.loadtxt(PATTERNS_FILE, delimiter=",", encoding="utf-8")[:, 1:].T.copy())
