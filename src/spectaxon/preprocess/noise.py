"""Telling noise from a spectrum."""

import torch
from torch import Tensor

from spectaxon.preprocess.batch import Batch

LEAST_PIXELS = 30  # between fewer, real features are as abrupt as noise
NOISE_LEVEL = 0.15  # of the mean flux; below it, a level spectrum is known to be level
NOISE_SHARE = 0.6  # of the variance


def is_noise_dominated(batch: Batch) -> Tensor:
    """Which spectra are mostly noise, as [objects]: neighbouring pixels differ about as much as any two."""
    pairs = batch.good[:, 1:] & batch.good[:, :-1]
    count = pairs.sum(1)
    # The difference of two pixels has twice the variance of either one's noise.
    noise_variance = torch.where(pairs, batch.flux.diff(), 0.0).square().sum(1) / (2 * count)
    variance = batch.mean((batch.flux - batch.mean(batch.flux)).square())[:, 0]
    level = batch.size[:, 0]
    loud = noise_variance > (NOISE_LEVEL * level) ** 2
    dominant = noise_variance > NOISE_SHARE * variance
    return loud & dominant & (count >= LEAST_PIXELS)
