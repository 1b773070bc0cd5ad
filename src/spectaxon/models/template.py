"""The rms-template classifier, for both papers."""

import torch
from torch import Tensor, nn

from spectaxon.masks import as_numbers, count, is_complete, masked, shared
from spectaxon.models.distance import Scale, mean_square_difference, quick_dtype
from spectaxon.models.heads.categorical import LEAST_LOG
from spectaxon.models.model import Estimate, Model

CHUNK_VALUES = 2**20  # per temporary, so that `nearest` works within the CPU's cache
SQUEEZE = 200  # of log probabilities too low for float32, so that the classes keep their order
LARGEST_R = 8.0  # p is 1e-29 there


def paper_probability(delta: Tensor) -> Tensor:
    """From Δ [objects, classes] to p = 2(1 − Φ(R)), which does not sum to 1.

    R is Δ over the standard deviation of the classes' Δ.
    """
    variance = (delta - delta.mean(-1, keepdim=True)).square().sum(-1, keepdim=True) / (delta.shape[-1] - 1)
    return torch.special.erfc((delta * (2 * variance).clamp(min=1e-30).rsqrt()).clamp(max=LARGEST_R))


class TemplateClassifier(Model):
    """Compares spectra [objects, bands] with `templates` [templates, bands]; differentiable in both.

    `owners` gives each template's class (by default, one each). `sharpness` turns distances into
    probabilities ∝ Δ^-sharpness, the form that a Gaussian misfit of unknown size leads to. `known` masks
    the templates, and `target` names the labels that they stand for.
    """

    kind = "template"
    owners: Tensor
    known: Tensor | None
    present: Tensor  # the classes that have a template
    place: Tensor  # of each template's class among those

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
        self.is_one_each = owners == list(range(self.n_classes))
        present, place = self.owners.unique(return_inverse=True)
        self.register_buffer("present", present, persistent=False)
        self.register_buffer("place", place, persistent=False)
        self.register_buffer("known", None if known is None or known.all() else known)

    def forward(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        """Δ to each class, [objects, classes]: to its nearest template, or infinite if it has none."""
        return self._for_all(self._per_class(self._compare(flux, good)[0]), torch.inf).to(flux.dtype)

    def logits(self, flux: Tensor, good: Tensor | None = None) -> Tensor:
        """The classes' log probabilities [objects, classes], up to a constant."""
        delta = self._per_class(self._compare(flux, good)[0]).to(flux.dtype)
        return self._for_all(self._logits(delta, good), -torch.inf)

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
        dtype = torch.promote_types(self.templates.dtype, torch.float32)  # nothing cancels from here on
        delta = self._per_class(squares.to(dtype))
        per_class = {"delta": self._for_all(delta, torch.inf)}
        if c is not None:
            if not self.is_one_each:
                c = c.gather(0, squares.argmin(0)[None]).expand(self.n_classes, -1)
            per_class["c"] = c.T
            per_class["p"] = self._for_all(paper_probability(delta), 0.0)
        # A softmax, written out since torch's would first transpose the whole array.
        logits = self._logits(delta, good)
        logits = logits - logits.detach().amax(-1, keepdim=True)
        weight = logits.maximum(LEAST_LOG + logits / SQUEEZE).exp()
        probability = self._for_all(weight / weight.sum(-1, keepdim=True), 0.0)
        return {self.target: Estimate(probability[None], per_class)}

    def _screen(self, flux: Tensor, good: Tensor | None) -> Tensor:
        """For [blocks, objects, bands]: the nearest template in float32, or -1 if rounding could decide."""
        squares, c = self._compare(flux, good, quick_dtype(flux))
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
        found, which = (counters @ near).unbind(1)
        return torch.where(found == 1, which, -1)

    def _compare(
        self, flux: Tensor, good: Tensor | None, dtype: torch.dtype = torch.float64
    ) -> tuple[Tensor, Tensor | None]:
        weight = self.log_weights.exp()[None]
        if good is not None and not is_complete(good):
            flux, weight = masked(flux, good), weight * as_numbers(shared(good), weight.dtype)
        squares, c = mean_square_difference(flux, self.templates, weight, self.scale, self.known, dtype)
        if self.known is not None:  # with nothing in common, a template would match perfectly
            squares = torch.where(self.known.double() @ (weight > 0).double().mT > 1, squares, 1e30)
        return squares, c

    def _per_class(self, squares: Tensor) -> Tensor:
        """Δ [objects, classes that are present]."""
        if not self.is_one_each:
            unmatched = squares.new_full((len(self.present), squares.shape[1]), torch.inf)
            squares = unmatched.scatter_reduce(0, self.place[:, None].expand_as(squares), squares, "amin")
        return squares.clamp(min=1e-24).sqrt().T  # the floor keeps the gradient finite at Δ = 0

    def _for_all(self, values: Tensor, absent: float) -> Tensor:
        """From [objects, classes that are present] to [objects, classes]."""
        if len(self.present) == self.n_classes:
            return values
        return values.new_full((len(values), self.n_classes), absent).index_copy(1, self.present, values)

    def _logits(self, delta: Tensor, good: Tensor | None) -> Tensor:
        """Fewer bands are less evidence."""
        sharpness = self.log_sharpness.exp()
        if good is not None:
            sharpness = sharpness * count(good) / good.shape[1]
        return delta.log() * -sharpness
