import torch
from torch import Tensor


def low_pass(values: Tensor, good: Tensor, sigma: Tensor | float) -> Tensor:
    """A Gaussian filter in Fourier space, `sigma` pixels wide, over the good pixels of [objects, pixels].

    Padding keeps the ends from wrapping round; dividing by the filtered mask keeps gaps and ends level.
    """
    pixels = values.shape[1]
    size = 64 * ((pixels + int(6 * torch.as_tensor(sigma).max())) // 64 + 1)
    frequency = torch.fft.rfftfreq(size, device=values.device, dtype=values.dtype)
    response = torch.exp(-2 * (torch.pi * sigma * frequency) ** 2)
    both = torch.stack([torch.where(good, values, 0.0), good.to(values.dtype)])
    total, weight = torch.fft.irfft(torch.fft.rfft(both, size) * response, size)[..., :pixels]
    return total / weight.clamp(min=1e-3)
