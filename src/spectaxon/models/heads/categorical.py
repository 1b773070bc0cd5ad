"""Classes without an order."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from spectaxon.constants import constant
from spectaxon.models.heads import statistics
from spectaxon.models.heads.head import Head, ResultColumns, Rows, to_array
from spectaxon.taxonomy import Taxonomy

RANKS = ("", "_2", "_3")  # the suffixes of the best class and the runners-up
LEAST_LOG = -60.0  # smaller numbers become subnormal, which is slow
LOG_TEMPERATURE_SCATTER = 0.25


@dataclass(kw_only=True)
class Categorical(Head):
    """An output per class: `softmax` with cross-entropy, or the stellar paper's `sigmoid` with its Eq. 5."""

    kind = "categorical"
    headline = "top1"
    higher_is_better = True

    taxonomy: Taxonomy
    outputs: Literal["softmax", "sigmoid"] = "softmax"
    temperature: float = 1.0

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Self:
        others = dict(options)
        return cls(taxonomy=Taxonomy(**others.pop("taxonomy")), **others)

    @property
    def size(self) -> int:
        return len(self.taxonomy.classes)

    def classes_in(self) -> Taxonomy:
        return self.taxonomy

    def sort_key(self, texts: np.ndarray) -> np.ndarray:
        return self.taxonomy.read(texts).position

    def encode(self, texts: np.ndarray) -> Tensor:
        return torch.from_numpy(self.taxonomy.read(texts).shares).float()

    def mix(self, target: Tensor, other: Tensor, weight: Tensor) -> Tensor:
        return target.lerp(other, weight.clamp(min=0))

    def kinds_of_object(self, target: Tensor) -> Tensor:
        return target

    def wanted(self, target: Tensor) -> Tensor:
        """The outputs that training aims at."""
        return target

    def loss(self, sums: Tensor, target: Tensor) -> Tensor:
        wanted = self.wanted(target)
        if self.outputs == "sigmoid":
            return 0.5 * (sums.sigmoid() - wanted).square().sum(-1) * (target.sum(-1) > 0)
        return (sums.log_softmax(-1) * -wanted).sum(-1)

    def monitor(self, members: Tensor, target: Tensor) -> dict[str, Tensor]:
        right = target.gather(1, members.mean(0).argmax(1, keepdim=True)) > 0
        return {"top1": right.sum() / (target.sum(1) > 0).sum().clamp(min=1)}

    def calibrate(self, members: Tensor, texts: np.ndarray) -> None:
        """The temperature under which the best class's probability best foretells whether it is right.

        A floor keeps a few wrong labels from deciding it, and a prior does the same for a small set.
        """
        probability, accepts = members.mean(0), torch.from_numpy(self.taxonomy.read(texts).accepts)
        right = accepts.gather(1, probability.argmax(1, keepdim=True))[:, 0]

        def log_posterior(temperature: float) -> float:
            confidence = temper(probability, temperature).amax(1)
            likelihood = torch.where(right, confidence, 1 - confidence) + 1e-3
            return float(likelihood.log().sum()) - 0.5 * (np.log(temperature) / LOG_TEMPERATURE_SCATTER) ** 2

        self.temperature = max(torch.logspace(-0.7, 0.7, 71).tolist(), key=log_posterior)

    def inherits(self, other: Head) -> bool:
        theirs = other.classes_in()
        return self.kind == other.kind and theirs is not None and theirs.classes == self.taxonomy.classes

    def activate(self, sums: Tensor) -> Tensor:
        return (logsigmoid(sums) if self.outputs == "sigmoid" else sums).softmax(-1)

    def answer(self, members: Tensor) -> Tensor:
        return temper(consensus(members), self.temperature)

    def within_evidence(self, shares: Tensor, evidence: dict[str, Tensor]) -> Tensor:
        """`shares` [..., objects, classes], with a class moved to its fallback without its evidence."""
        for kind, fallbacks in self.taxonomy.fallbacks.items():
            if kind in evidence:
                classes = self.taxonomy.classes
                moved_to = constant(
                    [classes.index(fallbacks.get(name, name)) for name in classes], shares, torch.long
                )
                moved = torch.zeros_like(shares).index_add(-1, moved_to, shares)
                shares = torch.where(evidence[kind][:, None], shares, moved)
        return shares

    def ranked(self, members: Tensor) -> Tensor:
        """The indices of the best few classes, [objects, ranks]."""
        return consensus(members).topk(min(len(RANKS), self.size)).indices

    def columns(self, members: Tensor, albedo: np.ndarray) -> ResultColumns:
        probability, order = self.answer(members), self.ranked(members)
        names = np.array(self.taxonomy.classes).take(order.T.cpu().numpy())
        names = self.taxonomy.split_by_albedo(names, albedo)
        shares, columns = to_array(probability.gather(1, order).T), {}
        for rank, suffix in enumerate(RANKS[: self.size]):
            columns[self.name + suffix] = names[rank]
            columns[self.key("probability") + suffix] = shares[rank]
        if self.taxonomy.complexes:
            complexes, complex_of = np.unique(self.taxonomy.complex_of, return_inverse=True)
            # In torch: the threads of NumPy's matrix product would fight its own for the cores.
            by_complex = probability @ constant(np.eye(len(complexes))[complex_of], probability)
            share, best = by_complex.max(1)
            columns[self.key("complex")] = complexes.take(best.cpu().numpy())
            columns[self.key("complex_probability")] = to_array(share.clamp(max=1))
        return columns

    def indices(self, rows: Rows) -> np.ndarray:
        """The classes in result `rows`, [objects, ranks]; -1 where an object got none."""
        names = np.stack([np.asarray(rows[self.name + suffix]) for suffix in RANKS[: self.size]], 1)
        position = self.taxonomy.read(names.ravel()).position
        return np.nan_to_num(position, nan=-1).astype(int).reshape(names.shape)

    def hits(self, indices: np.ndarray, texts: np.ndarray) -> np.ndarray:
        """Which of `indices` [objects, ranks] match their object's label."""
        return np.take_along_axis(self.taxonomy.read(texts).accepts, indices, 1) & (indices >= 0)

    def scores(self, rows: Rows, texts: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        """An object without a class counts as wrong, and is left out of the calibration error."""
        indices, labels = self.indices(rows), self.taxonomy.read(texts)
        right = self.hits(indices, texts)[:, 0]
        recalls = [
            statistics.mean(np.where(labels.index == index, right, np.nan), counts)
            for index in np.unique(labels.index)
        ]
        scores = self._shares_right(indices, texts, counts) | {"balanced": np.nanmean(recalls, 0)}
        scores["complex"] = scores["top1"]
        if self.taxonomy.complexes:
            ours = np.asarray(rows[self.key("complex")])[:, None]
            scores["complex"] = statistics.mean(
                (labels.accepts & (self.taxonomy.complex_of == ours)).max(1), counts
            )
        confidence = np.asarray(rows[self.key("probability")], float)
        scores["ece"] = statistics.calibration_error(confidence, right, counts)
        return scores

    def error(self, rows: Rows, texts: np.ndarray) -> float:
        return 1 - float(self.hits(self.indices(rows), texts)[:, 0].mean())

    def _shares_right(
        self, indices: np.ndarray, texts: np.ndarray, counts: np.ndarray
    ) -> dict[str, np.ndarray]:
        right = self.hits(indices, texts)
        return {"top1": statistics.mean(right[:, 0], counts), "top3": statistics.mean(right.max(1), counts)}


def consensus(members: Tensor) -> Tensor:
    """The mean of the members' probabilities."""
    return members[0] if len(members) == 1 else members.mean(0)


def temper(probability: Tensor, temperature: float) -> Tensor:
    """Probabilities [..., classes], made flatter by a `temperature` above 1, or sharper by one below."""
    if temperature == 1:
        return probability
    # The floor keeps the gradient finite for a class that is impossible, and the sign keeps it impossible.
    ratio = (probability / probability.amax(-1, keepdim=True)).clamp(min=torch.finfo(probability.dtype).tiny)
    weight = (ratio.log() / temperature).clamp(min=LEAST_LOG).exp() * probability.sign()
    return weight / weight.sum(-1, keepdim=True)
