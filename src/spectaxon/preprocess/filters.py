"""Smoothing that leaves masked pixels out."""

from functools import lru_cache

import torch
from torch import Tensor

MOST_FOR_MATRIX = 128  # pixels


def low_pass(values: Tensor, good: Tensor, sigma: Tensor | float) -> Tensor:
    """`values` [objects, pixels], smoothed over their good pixels by a Gaussian, in Fourier space.

    `sigma` is in pixels: a number, or [objects, 1]. Padding keeps the ends from wrapping round; dividing by
    the filtered mask keeps gaps and ends level.
    """
    both = torch.stack([torch.where(good, values, 0.0), good.to(values.dtype)])
    pixels = values.shape[1]
    if isinstance(sigma, Tensor) or pixels > MOST_FOR_MATRIX:
        total, weight = _filtered(both, sigma)
    else:
        total, weight = both @ _matrix(pixels, sigma, values.dtype, values.device)
    return total / weight.clamp(min=1e-3)


@lru_cache(64)
def _matrix(pixels: int, sigma: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    """The same filter as a matrix, by which a short spectrum is smoothed several times faster."""
    with torch.inference_mode(False):  # or it could not be used later with gradients
        matrix = _filtered(torch.eye(pixels, dtype=torch.float64, device=device), sigma)
        return torch.where(matrix.abs() > 1e-14, matrix, 0.0).to(dtype)


def _filtered(values: Tensor, sigma: Tensor | float) -> Tensor:
    pixels = values.shape[-1]
    padding = int(6 * torch.as_tensor(sigma).max())
    size = 64 * ((pixels + padding) // 64 + 1)  # a length with small factors transforms faster
    frequency = torch.fft.rfftfreq(size, device=values.device, dtype=values.dtype)
    response = torch.exp(-2 * (torch.pi * sigma * frequency) ** 2)
    return torch.fft.irfft(torch.fft.rfft(values, size) * response, size)[..., :pixels]
