"""The one distance: the asteroid paper's Δ, and with c = 1 the stellar paper's Eq. 2."""

from typing import Literal

import torch
from torch import Tensor

Scale = Literal["fixed", "additive", "multiplicative"]

LONG = 100  # bands; for more, making room for the squared flux takes as long as the product with templates


def mean_square_difference(
    flux: Tensor,
    templates: Tensor,
    weight: Tensor,
    scale: Scale,
    known: Tensor | None = None,
    dtype: torch.dtype = torch.float64,
) -> tuple[Tensor, Tensor | None]:
    """Δ² and the best-fitting c, each [..., templates, objects]. With a fixed scale c is None.

    With x an object's flux, t a template, and ⟨ ⟩ the weighted mean over the bands:

        fixed           Δ² = ⟨(t − x)²⟩
        additive        Δ² = ⟨(t − x − (c − 1))²⟩, least at c = 1 + ⟨t⟩ − ⟨x⟩
        multiplicative  Δ² = ⟨(t − c x)²⟩, least at c = ⟨tx⟩ / ⟨x²⟩

    `flux` is [..., objects, bands] and `templates` [..., templates, bands]. `weight` is shaped like `flux`,
    or [1, bands] for all; `known` masks the templates.

    The squares are multiplied out, so that no objects × templates × bands array is needed. The terms
    cancel to a millionth of their size, hence float64, which TF32 does not touch.
    """
    means = _Means(flux.to(dtype), templates.to(dtype), weight.to(dtype), known)
    if scale == "multiplicative":
        return _multiplicative(means)
    if scale == "additive":
        return _additive(means)
    return _fixed(means), None


def quick_dtype(flux: Tensor) -> torch.dtype:
    """For a Δ² that may be off by a millionth of ⟨x²⟩: float32, unless torch may round further."""
    backend = torch.backends.mkldnn if flux.is_cpu else torch.backends.cuda
    return torch.float32 if backend.matmul.fp32_precision in ("ieee", "none") else torch.float64


class _Means:
    """Weighted means over the bands that an object and a template share, as matrix products.

    Each broadcasts to [..., templates, objects].
    """

    def __init__(self, flux: Tensor, templates: Tensor, weight: Tensor, known: Tensor | None) -> None:
        self.flux = flux
        self.weight = weight
        self.all_known = known is None
        self.known = torch.ones_like(templates[:1]) if known is None else known.to(templates.dtype)
        self.templates = templates * self.known
        self.shared_weight = weight.shape[:-1] == (1,)
        self.total_weight = (self.known @ weight.mT).clamp(min=1e-30)

    def of_product(self, of_templates: Tensor, of_objects: Tensor) -> Tensor:
        leading = self.flux.shape[:-2]
        if self.shared_weight:  # then the weights go into the small factor
            weighted = of_templates * self.weight / self.total_weight
            return weighted.expand(*leading, -1, -1) @ of_objects.mT
        return of_templates.expand(*leading, -1, -1) @ (self.weight * of_objects).mT / self.total_weight

    def of_templates(self, values: Tensor) -> Tensor:
        return values @ self.weight.mT / self.total_weight

    def of_objects(self, values: Tensor) -> Tensor:
        return self.of_product(self.known, values)

    def flux_squared(self) -> Tensor:
        if self.flux.shape[-1] > LONG and self._is_unweighted():
            return self.flux.norm(dim=-1).square().unsqueeze(-2) / self.total_weight
        return self.of_objects(self.flux * self.flux)

    def template_squared(self) -> Tensor:
        return self.of_templates(self.templates * self.templates)

    def template_times_flux(self) -> Tensor:
        return self.of_product(self.templates, self.flux)

    def _is_unweighted(self) -> bool:
        if not self.all_known or not self.shared_weight:
            return False
        if self.weight.requires_grad:  # weights that are being learnt need their gradient, even at 1
            return False
        return bool((self.weight == 1).all())


def _fixed(means: _Means) -> Tensor:
    """Δ² = −2⟨tx⟩ + ⟨t²⟩ + ⟨x²⟩, summed in place."""
    flux_squared = means.flux_squared()
    template_squared = means.template_squared()
    return means.template_times_flux().mul_(-2).add_(template_squared).add_(flux_squared)


def _additive(means: _Means) -> tuple[Tensor, Tensor]:
    """Δ² = ⟨(t − x)²⟩ − (⟨t⟩ − ⟨x⟩)²."""
    squares = _fixed(means)
    offset = means.of_templates(means.templates) - means.of_objects(means.flux)
    return torch.addcmul(squares, offset, offset, value=-1), 1 + offset


def _multiplicative(means: _Means) -> tuple[Tensor, Tensor]:
    """Δ² = ⟨t²⟩ − c⟨tx⟩."""
    flux_squared = means.flux_squared()
    template_squared = means.template_squared()
    product = means.template_times_flux()
    factor = product / flux_squared.clamp(min=torch.finfo(product.dtype).tiny)
    return torch.addcmul(template_squared, factor, product, value=-1), factor
