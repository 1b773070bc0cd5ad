"""A one-dimensional convolutional backbone. It is an ordinary module, as a user's own would be."""

import torch
from torch import Tensor, nn


class CNN(nn.Module):
    """A convolution per entry of `channels`, each halving the length; then `hidden` dense layers.

    Nothing is pooled over the whole spectrum, since where a line lies is what tells its origin.
    """

    def __init__(self, n_inputs: int, *, channels: list[int], kernel_size: int, hidden: list[int]) -> None:
        super().__init__()
        if kernel_size < 1 or kernel_size % 2 == 0 or min(channels, default=0) < 1:
            raise ValueError("needs an odd kernel_size, and at least one channel in each layer")
        self.layers = nn.Sequential()
        depth, length = 2, n_inputs  # the values and the mask
        for width in channels:
            self.layers.extend([nn.Conv1d(depth, width, kernel_size, 2, kernel_size // 2), nn.SiLU()])
            depth, length = width, (length + 1) // 2
        self.layers.append(nn.Flatten())
        size = depth * length
        for width in hidden:
            self.layers.extend([nn.Linear(size, width), nn.SiLU()])
            size = width

    def forward(self, values: Tensor, good: Tensor) -> Tensor:
        """From values and their mask, both [objects, inputs], to features [objects, features]."""
        return self.layers(torch.stack([values, good.to(values.dtype)], 1))
