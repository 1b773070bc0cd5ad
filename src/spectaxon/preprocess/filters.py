"""Smoothing that leaves masked pixels out."""

import torch
from torch import Tensor


def low_pass(values: Tensor, good: Tensor, sigma: Tensor | float) -> Tensor:
    """`values` [objects, pixels], smoothed over their good pixels by a Gaussian, in Fourier space.

    `sigma` is in pixels: a number, or [objects, 1]. Padding keeps the ends from wrapping round; dividing by
    the filtered mask keeps gaps and ends level.
    """
    pixels = values.shape[1]
    padding = int(6 * torch.as_tensor(sigma).max())
    size = 64 * ((pixels + padding) // 64 + 1)  # a length with small factors transforms faster
    frequency = torch.fft.rfftfreq(size, device=values.device, dtype=values.dtype)
    response = torch.exp(-2 * (torch.pi * sigma * frequency) ** 2)
    both = torch.stack([torch.where(good, values, 0.0), good.to(values.dtype)])
    filtered = torch.fft.irfft(torch.fft.rfft(both, size) * response, size)
    total, weight = filtered[..., :pixels]
    return total / weight.clamp(min=1e-3)
