"""The rms-template classifier, for both papers."""

import torch
from torch import Tensor, nn

from spectaxon.models.distance import Scale, mean_square_difference
from spectaxon.models.model import Estimate, Model

CHUNK_VALUES = 2**20  # per temporary, so that `nearest` works within the CPU's cache


def paper_probability(delta: Tensor) -> Tensor:
    """From Δ [objects, classes] to p = 2(1 − Φ(R)), which does not sum to 1.

    R is Δ over the standard deviation of the classes' Δ.
    """
    finite = torch.where(delta.isfinite(), delta, torch.nan)
    count = delta.isfinite().sum(-1, keepdim=True)
    variance = (finite - finite.nanmean(-1, keepdim=True)).square().nansum(-1, keepdim=True) / (count - 1)
    return torch.special.erfc(delta / (2 * variance).clamp(min=1e-30).sqrt())


class TemplateClassifier(Model):
    """Compares spectra [objects, bands] with `templates` [templates, bands]; differentiable in both.

    `owners` gives each template's class (by default, one each). `sharpness` turns distances into
    probabilities ∝ Δ^-sharpness, the form that a Gaussian misfit of unknown size leads to. `known` masks
    the templates, and `target` names the labels that they stand for.
    """

    kind = "template"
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
        target: str = "class",
    ) -> None:
        super().__init__()
        owners = list(range(len(templates))) if owners is None else owners
        self.options = {"scale": scale, "owners": owners, "target": target}
        self.scale, self.target, self.n_classes = scale, target, n_classes or max(owners) + 1
        self.templates = nn.Parameter(templates.detach().clone())
        self.log_weights = nn.Parameter(torch.zeros_like(templates[0]))
        self.log_sharpness = nn.Parameter(templates.new_tensor(sharpness).log())
        self.register_buffer("owners", torch.tensor(owners, device=templates.device), persistent=False)
        self.register_buffer("known", None if known is None or known.all() else known)

    def forward(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        """Δ to each class, [objects, classes]: to its nearest template, or infinite if it has none."""
        return self._per_class(self._compare(flux, good)[0]).to(flux.dtype)

    def logits(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        """The classes' log probabilities [objects, classes], up to a constant."""
        return self._logits(self(flux, good), good)

    def loss(self, values: Tensor, good: Tensor, targets: dict[str, Tensor]) -> Tensor:
        """Cross-entropy [1, objects], over the classes that have a template."""
        logits = self.logits(values, good)
        terms = torch.where(logits.isfinite(), targets[self.target] * logits.log_softmax(-1), 0.0)
        return -terms.sum(-1)[None]

    @torch.no_grad()
    def nearest(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        """Each object's best class, for any number of objects in bounded memory."""
        # A leading axis of blocks makes every operation give a core the same objects, already in its cache.
        blocks = torch.get_num_threads()
        chunk_values = CHUNK_VALUES if flux.is_cpu else 32 * CHUNK_VALUES
        rows = blocks * (chunk_values // max(self.templates.shape) // blocks + 1)
        best = flux.new_full((len(flux),), -1, dtype=torch.long)
        in_whole_blocks = len(flux) - len(flux) % blocks
        for start in range(0, in_whole_blocks, rows):
            part = slice(start, min(start + rows, in_whole_blocks))
            mask = None if good is None else good[part].unflatten(0, (blocks, -1))
            best[part] = self._screen(flux[part].unflatten(0, (blocks, -1)), mask).flatten()
        undecided = (best < 0).nonzero()[:, 0]
        for close in undecided.split(rows // 8 + 1):
            squares, _ = self._compare(flux[close], None if good is None else good[close])
            best[close] = squares.min(0).indices
        return self.owners[best]

    def predict(self, values: Tensor, good: Tensor) -> dict[str, Estimate]:
        """The probabilities, with each class's Δ and, where a scale is fitted, the paper's c and p."""
        squares, c = self._compare(values, good)
        delta = self._per_class(squares)
        per_class = {"delta": delta}
        if c is not None:
            per_class["c"] = c.gather(0, squares.argmin(0)[None]).T.expand_as(delta)
            per_class["p"] = paper_probability(delta)
        return {self.target: Estimate(self._logits(delta, good).softmax(-1)[None], per_class)}

    def _screen(self, flux: Tensor, good: Tensor | None) -> Tensor:
        """For [blocks, objects, bands]: the nearest template in float32, or -1 if rounding could decide."""
        backend = torch.backends.mkldnn if flux.is_cpu else torch.backends.cuda
        exact = backend.matmul.fp32_precision in ("ieee", "none")
        squares, c = self._compare(flux, good, torch.float32 if exact else torch.float64)
        least = squares.amin(1, keepdim=True)
        size = least + self.templates.square().max()  # of the terms that cancel
        if c is not None:
            size = size + c[:, :1] ** 2 + c[:, :1] ** -2
        # Combining the sums rounds about six times, by up to eps each. Within a sum over n bands the
        # roundings add at random, to about eps √n / 2, and Δ² holds three such sums.
        rounding = (6 + 1.5 * flux.shape[-1] ** 0.5) * torch.finfo(squares.dtype).eps
        near = squares.le_(torch.add(least, size, alpha=rounding))
        # One product counts the near templates and names a lone one, many times faster than argmin.
        number = torch.arange(near.shape[1], dtype=near.dtype, device=near.device)
        counters = torch.stack([torch.ones_like(number), number]).expand(len(near), -1, -1)
        count, which = (counters @ near).unbind(1)
        return torch.where(count == 1, which, -1)

    def _compare(
        self, flux: Tensor, good: Tensor | None, dtype: torch.dtype = torch.float64
    ) -> tuple[Tensor, Tensor | None]:
        weight = self.log_weights.exp()[None]
        if good is not None:
            flux, weight = torch.where(good, flux, 0.0), weight * good
        squares, c = mean_square_difference(flux, self.templates, weight, self.scale, self.known, dtype)
        if self.known is not None:  # with nothing in common, a template would match perfectly
            squares = torch.where(self.known.double() @ (weight > 0).double().mT > 1, squares, 1e30)
        return squares, c

    def _per_class(self, squares: Tensor) -> Tensor:
        # The floor keeps the gradient finite at Δ = 0.
        delta = squares.T.clamp(min=1e-24).sqrt()
        unmatched = delta.new_full((len(delta), self.n_classes), torch.inf)
        return unmatched.scatter_reduce(1, self.owners.expand_as(delta), delta, "amin")

    def _logits(self, delta: Tensor, good: Tensor | None) -> Tensor:
        """Fewer bands are less evidence."""
        sharpness = self.log_sharpness.exp()
        if good is not None:
            sharpness = sharpness * (good.sum(1, keepdim=True) / good.shape[1])
        finite = delta.isfinite()
        return torch.where(finite, -sharpness * torch.where(finite, delta, 1.0).log(), -torch.inf)
