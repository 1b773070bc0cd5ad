"""Masks of good pixels. On the CPU, torch takes several times as long over booleans as over numbers."""

import torch
from torch import Tensor

from spectaxon.constants import constant, is_eager


def is_complete(good: Tensor) -> bool:
    """Whether the mask is known to hide nothing. A GPU is not asked, since that would mean waiting for it."""
    return good.is_cpu and is_eager() and bool(good.numpy().all())


def shared(good: Tensor) -> Tensor:
    """`good` [objects, pixels], or only its first row if all are known to be alike, as in a survey."""
    if not (good.is_cpu and is_eager()) or good.ndim != 2 or not good.is_contiguous():
        return good
    rows = good.numpy()
    is_alike = (rows[0] == rows[-1]).all() and (rows[1:] == rows[:-1]).all() if len(rows) else False
    return good[:1] if is_alike else good


def masked(values: Tensor, good: Tensor) -> Tensor:
    """`values`, with zeros where they are not `good`."""
    if values.shape == good.shape and is_complete(good):
        return values
    return torch.where(good, values, constant(0, values))  # a number would be sent to a GPU each time


def as_numbers(good: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """1 where `good`, and else 0."""
    return (good.view(torch.uint8) if is_eager() and good.dtype == torch.bool else good).to(dtype)


def count(good: Tensor) -> Tensor:
    """How many are `good` along the last axis, which stays, as float32."""
    return as_numbers(shared(good)).sum(-1, keepdim=True).expand(*good.shape[:-1], 1)
