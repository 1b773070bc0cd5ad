"""The one distance: the asteroid paper's Δ, and with c = 1 the stellar paper's Eq. 2."""

from typing import Literal

import torch
from torch import Tensor

Scale = Literal["fixed", "additive", "multiplicative"]


def mean_square_difference(
    flux: Tensor,
    templates: Tensor,
    weight: Tensor,
    scale: Scale,
    known: Tensor | None = None,
    dtype: torch.dtype = torch.float64,
) -> tuple[Tensor, Tensor | None]:
    """Δ² and the best-fitting c, as [templates, objects], without an objects × templates × bands array.

    `weight` is shaped like `flux`, or [1, bands] for all; `known` masks the templates. The products
    cancel to a millionth of their size, hence float64, which TF32 does not touch.
    """
    x, t, w = flux.to(dtype), templates.to(dtype), weight.to(dtype)
    inside = torch.ones_like(t[:1]) if known is None else known.to(dtype)
    t, shared = t * inside, w.shape[:-1] == (1,)
    norm = (inside @ w.mT).clamp(min=1e-30)

    def mean(of_templates: Tensor, of_objects: Tensor) -> Tensor:
        if shared:  # then the weights and the norm go into the small factor
            return (of_templates * w / norm).expand(*x.shape[:-2], -1, -1) @ of_objects.mT
        return of_templates.expand(*x.shape[:-2], -1, -1) @ (w * of_objects).mT / norm

    # For long spectra, making room for their squares takes as long as the product with the templates.
    plain = x.shape[-1] > 100 and known is None and shared and not w.requires_grad and bool((w == 1).all())
    xx = x.norm(dim=-1).square().unsqueeze(-2) / norm if plain else mean(inside, x * x)
    tt, tx = (t * t) @ w.mT / norm, mean(t, x)
    if scale == "multiplicative":
        c = tx / xx.clamp(min=torch.finfo(dtype).tiny)
        return torch.addcmul(tt, c, tx, value=-1), c
    squares = tx.mul_(-2).add_(tt).add_(xx)
    if scale == "fixed":
        return squares, None
    offset = t @ w.mT / norm - mean(inside, x)
    return torch.addcmul(squares, offset, offset, value=-1), 1 + offset
