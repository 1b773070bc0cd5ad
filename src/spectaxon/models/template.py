"""The rms-template classifier: the asteroid paper's Δ, and with c = 1 the stellar paper's Eq. 2."""

from typing import Literal

import torch
from torch import Tensor, nn

from spectaxon.models.output import Output

Scale = Literal["fixed", "additive", "multiplicative"]

CHUNK_VALUES = 2**17  # float64 values per temporary, so that `nearest` works within the CPU's cache


def mean_square_difference(
    flux: Tensor, templates: Tensor, weight: Tensor, scale: Scale, known: Tensor | None = None
) -> tuple[Tensor, Tensor | None]:
    """Δ² and the best-fitting c, as [templates, objects], without an objects × templates × bands array.

    `weight` is [objects, bands], or [1, bands] for all; `known` masks the templates. The products
    cancel to a millionth of their size, so they are taken in float64, which TF32 does not touch.
    """
    x, t, w = flux.double(), templates.double(), weight.double()
    inside = torch.ones_like(t[:1]) if known is None else known.double()
    t = t * inside
    norm = (inside @ w.T).clamp(min=1e-30)

    def mean(of_templates: Tensor, of_objects: Tensor) -> Tensor:
        if len(w) == 1:  # then the weights and the norm go into the small factor
            return (of_templates * w / norm) @ of_objects.T
        return of_templates @ (w * of_objects).T / norm

    tt, tx, xx = (t * t) @ w.T / norm, mean(t, x), mean(inside, x * x)
    if scale == "multiplicative":
        c = tx / xx.clamp(min=1e-300)
        return torch.addcmul(tt, c, tx, value=-1), c
    squares = torch.add(tt, tx, alpha=-2).add_(xx)
    if scale == "fixed":
        return squares, None
    offset = t @ w.T / norm - mean(inside, x)
    return torch.addcmul(squares, offset, offset, value=-1), 1 + offset


def paper_probability(delta: Tensor) -> Tensor:
    """p = 2(1 − Φ(R)), with R = Δ over the standard deviation of the classes' Δ. It does not sum to 1."""
    finite = torch.where(delta.isfinite(), delta, torch.nan)
    count = delta.isfinite().sum(-1, keepdim=True)
    variance = (finite - finite.nanmean(-1, keepdim=True)).square().nansum(-1, keepdim=True) / (count - 1)
    return torch.special.erfc(delta / (2 * variance).clamp(min=1e-30).sqrt())


class TemplateClassifier(nn.Module):
    """Compares spectra [objects, bands] with `templates` [templates, bands]; differentiable in both.

    `owners` gives each template's class (by default, one each). `sharpness` turns distances into
    probabilities ∝ Δ^-sharpness, the form that a Gaussian misfit of unknown size leads to.
    """

    owners: Tensor
    known: Tensor | None

    def __init__(
        self,
        templates: Tensor,
        *,
        scale: Scale = "fixed",
        sharpness: float = 5.0,
        owners: list[int] | None = None,
        n_classes: int | None = None,
        known: Tensor | None = None,
    ) -> None:
        super().__init__()
        owners = list(range(len(templates))) if owners is None else owners
        self.options = {"scale": scale, "owners": owners}
        self.scale, self.n_classes = scale, n_classes or max(owners) + 1
        self.templates = nn.Parameter(templates.detach().clone())
        self.log_weights = nn.Parameter(torch.zeros_like(templates[0]))
        self.log_sharpness = nn.Parameter(templates.new_tensor(sharpness).log())
        self.register_buffer("owners", torch.tensor(owners, device=templates.device), persistent=False)
        self.register_buffer("known", None if known is None or known.all() else known)

    def forward(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        """Δ to each class, [objects, classes]: to its nearest template, or infinite if it has none."""
        return self._per_class(self._compare(flux, good)[0]).to(flux.dtype)

    def logits(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        return self._logits(self(flux, good), good)

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        """Cross-entropy, over the classes that have a template."""
        return -torch.where(logits.isfinite(), target * logits.log_softmax(-1), 0.0).sum(-1)

    @torch.no_grad()
    def nearest(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        """Each object's best class, for any number of objects in bounded memory."""
        rows = max(CHUNK_VALUES * (1 if flux.is_cpu else 256) // max(self.templates.shape), 256)
        bits = 2 ** len(self.owners).bit_length() - 1
        number = torch.arange(len(self.owners), device=flux.device)[:, None]
        best = torch.empty(len(flux), dtype=torch.long, device=flux.device)
        for start in range(0, len(flux), rows):
            part = slice(start, start + rows)
            squares = self._compare(flux[part], None if good is None else good[part])[0]
            # argmin is slow. Positive floats sort as integers do, so the index can ride in the last bits.
            torch.amin(squares.view(torch.int64).bitwise_and_(~bits).bitwise_or_(number), 0, out=best[part])
        return self.owners[best.bitwise_and_(bits)]

    def predict(self, flux: Tensor, good: Tensor) -> Output:
        squares, c = self._compare(flux, good)
        delta = self._per_class(squares)
        values = {"delta": delta}
        if c is not None:
            values |= {
                "c": c.gather(0, squares.argmin(0)[None]).T.expand_as(delta),
                "p": paper_probability(delta),
            }
        return Output(self._logits(delta, good).softmax(-1)[None], values)

    def _compare(self, flux: Tensor, good: Tensor | None) -> tuple[Tensor, Tensor | None]:
        weight = self.log_weights.exp()[None]
        if good is not None:
            flux, weight = torch.where(good, flux, 0.0), weight * good
        squares, c = mean_square_difference(flux, self.templates, weight, self.scale, self.known)
        if self.known is not None:  # with nothing in common, a template would match perfectly
            squares = torch.where(self.known.double() @ (weight > 0).double().T > 1, squares, 1e30)
        return squares, c

    def _per_class(self, squares: Tensor) -> Tensor:
        # The floor keeps the gradient finite at Δ = 0.
        delta = squares.T.clamp(min=1e-24).sqrt()
        unmatched = delta.new_full((len(delta), self.n_classes), torch.inf)
        return unmatched.scatter_reduce(1, self.owners.expand_as(delta), delta, "amin")

    def _logits(self, delta: Tensor, good: Tensor | None) -> Tensor:
        """Fewer bands are less evidence."""
        sharpness = self.log_sharpness.exp() * (
            1 if good is None else good.sum(1, keepdim=True) / good.shape[1]
        )
        finite = delta.isfinite()
        return torch.where(finite, -sharpness * torch.where(finite, delta, 1.0).log(), -torch.inf)
