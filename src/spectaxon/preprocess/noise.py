import torch
from torch import Tensor

from spectaxon.preprocess.batch import Batch

LEAST_PIXELS = 30  # between fewer, real features are as abrupt as noise
NOISE_LEVEL = 0.15  # of the mean flux; below it, a level spectrum is known to be level
NOISE_SHARE = 0.6  # of the variance


def is_noise_dominated(batch: Batch) -> Tensor:
    """Which spectra are mostly noise: their neighbouring pixels differ about as much as any two do."""
    pairs = batch.good[:, 1:] & batch.good[:, :-1]
    noise = torch.where(pairs, batch.flux.diff(), 0.0).square().sum(1) / (2 * pairs.sum(1))
    variance = batch.mean((batch.flux - batch.mean(batch.flux)).square())[:, 0]
    loud = noise > (NOISE_LEVEL * batch.mean(batch.flux.abs())[:, 0]) ** 2
    return loud & (noise > NOISE_SHARE * variance) & (pairs.sum(1) >= LEAST_PIXELS)
