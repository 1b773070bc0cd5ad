"""Python's numbers as tensors on a device. Each copy to a GPU makes the host wait, so it is made once."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor


def is_eager() -> bool:
    """False under torch's compiler, tracer and `torch.func`, whose tensors may not be kept or read."""
    return not (
        torch.compiler.is_compiling() or torch.jit.is_tracing() or torch._C._are_functorch_transforms_active()
    )


def constant(values: ArrayLike, like: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """`values` on the device of `like`, and by default in its type.

    It is shared: never change it in place.
    """
    array = np.asarray(values, float)
    if not is_eager():
        return torch.tensor(array, dtype=dtype or like.dtype, device=like.device)
    return _kept(array.tobytes(), array.shape, dtype or like.dtype, like.device)


@lru_cache(256)
def _kept(data: bytes, shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    with torch.inference_mode(False):  # or it could not be used later with gradients
        return torch.from_numpy(np.frombuffer(data).reshape(shape).copy()).to(device, dtype)
