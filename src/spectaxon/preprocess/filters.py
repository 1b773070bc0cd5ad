"""Smoothing that leaves masked pixels out, and compressing a flux's range."""

from functools import lru_cache

import torch
from torch import Tensor

from spectaxon.constants import is_eager
from spectaxon.masks import as_numbers, masked, shared

MOST_FOR_MATRIX = 256  # pixels


def asinh(values: Tensor) -> Tensor:
    """As torch's, which on the CPU takes seven times as long."""
    if not values.is_cpu or values.requires_grad or not is_eager():
        return values.asinh()
    return values.square().add_(1).sqrt_().add_(values.abs()).log_().copysign_(values)


def low_pass(values: Tensor, good: Tensor, sigma: Tensor | float, *, most: float | None = None) -> Tensor:
    """`values` [objects, pixels], smoothed over their good pixels by a Gaussian, in Fourier space.

    `sigma` is in pixels: a number, or [objects, 1] with the `most` that it can be. Padding keeps the ends
    from wrapping round; dividing by the filtered mask keeps gaps and ends level.
    """
    values, pixels = masked(values, good), values.shape[1]
    if isinstance(sigma, Tensor):
        assert most is not None
        total, weight = _filtered(torch.stack([values, as_numbers(good, values.dtype)]), sigma, most)
        return total / weight.clamp(min=1e-3)
    mask = as_numbers(shared(good), values.dtype)
    if pixels > MOST_FOR_MATRIX:
        total, weight = _filtered(values, sigma, sigma), _filtered(mask, sigma, sigma)
    else:
        matrix = _matrix(pixels, sigma, values.dtype, values.device)
        total, weight = values @ matrix, mask @ matrix
    return total / weight.clamp(min=1e-3)


@lru_cache(64)
def _matrix(pixels: int, sigma: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    """The same filter as a matrix, by which a short spectrum is smoothed several times faster."""
    with torch.inference_mode(False):  # or it could not be used later with gradients
        matrix = _filtered(torch.eye(pixels, dtype=torch.float64, device=device), sigma, sigma)
        return torch.where(matrix.abs() > 1e-14, matrix, 0.0).to(dtype)


def _filtered(values: Tensor, sigma: Tensor | float, most: float) -> Tensor:
    pixels, padding = values.shape[-1], int(6 * most)
    size = 64 * ((pixels + padding) // 64 + 1)  # a length with small factors transforms faster
    frequency = torch.fft.rfftfreq(size, device=values.device, dtype=values.dtype)
    response = torch.exp(-2 * (torch.pi * sigma * frequency) ** 2)
    return torch.fft.irfft(torch.fft.rfft(values, size) * response, size)[..., :pixels]
