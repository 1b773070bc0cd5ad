"""Labelled spectra as tensors."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from spectaxon.data.dataset import AS_OBSERVED
from spectaxon.masks import masked
from spectaxon.models.heads.head import Head, gaps_like
from spectaxon.models.heads.ordered import Ordered
from spectaxon.preprocess.batch import Batch, rows_of
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.reading.labelled import Labelled


class Minibatch(NamedTuple):
    """What the DataModule yields: `values, good, targets = batch`.

    `values` and their mask `good` are [objects, inputs]. A target is class shares [objects, classes], all
    zero without a label, or numbers [objects], NaN without one. Under the stellar paper's rule each member of
    an ensemble has its own order, and so every tensor has a leading `members` axis.
    """

    values: Tensor
    good: Tensor
    targets: dict[str, Tensor]

    def take(self, rows: Tensor | slice) -> Minibatch:
        """Some of its objects."""
        targets = {name: rows_of(target, rows) for name, target in self.targets.items()}
        return Minibatch(rows_of(self.values, rows), rows_of(self.good, rows), targets)


@dataclass(frozen=True)
class Examples:
    """Spectra on the grid, before the preprocessing steps, with each target as its head encodes it."""

    batch: Batch
    targets: dict[str, Tensor]
    heads: dict[str, Head]

    @classmethod
    def on_grid(cls, labelled: Labelled, preprocess: Pipeline, heads: dict[str, Head]) -> Examples:
        """On the pipeline's device. A head that `labelled` has no column for gets only gaps."""
        targets = {}
        for name, head in heads.items():
            if name in labelled.labels:
                targets[name] = head.encode(labelled.labels[name]).to(preprocess.device)
            else:
                targets[name] = torch.full((len(labelled),), torch.nan, device=preprocess.device)
        return cls(preprocess.on_grid(labelled.spectra), targets, heads)

    @property
    def main_head(self) -> Head:
        """That of the first target."""
        return next(iter(self.heads.values()))

    @property
    def mk_number(self) -> Tensor:
        """Each object's MK type, with O0 = 0, or NaN."""
        for name, head in self.heads.items():
            if isinstance(head, Ordered) and head.taxonomy.notation == "mk":
                shares = self.targets[name]
                return torch.where(shares.sum(1) > 0, head.value(shares), torch.nan)
        return torch.full_like(self.batch.flux[:, 0], torch.nan)

    @property
    def may_change(self) -> Tensor:
        """[objects, 1]: False for an impostor that is one only as it was observed."""
        return self.batch.about.get(AS_OBSERVED, torch.zeros_like(self.batch.flux[:, 0]))[:, None] == 0

    def __len__(self) -> int:
        return len(self.batch)

    def __getitem__(self, rows: Tensor | slice) -> Examples:
        targets = {name: rows_of(target, rows) for name, target in self.targets.items()}
        return Examples(self.batch[rows], targets, self.heads)

    def with_flux(self, flux: Tensor, good: Tensor | None = None) -> Examples:
        """A copy with other values, and perhaps another mask."""
        return replace(self, batch=self.batch.with_flux(flux, good))

    def with_rows(self, rows: Tensor, flux: Tensor) -> Examples:
        """A copy with other values in some `rows`."""
        flux = masked(flux, self.batch.good[rows])
        return replace(self, batch=replace(self.batch, flux=self.batch.flux.index_copy(0, rows, flux)))

    def with_target(self, name: str, target: Tensor) -> Examples:
        """A copy with other labels for `name`, if that is one of its targets."""
        return replace(self, targets=self.targets | {name: target}) if name in self.targets else self

    def without_labels(self, which: Tensor) -> Examples:
        """A copy in which the objects that `which` marks have only gaps for labels."""
        targets = {}
        for name, target in self.targets.items():
            targets[name] = torch.where(
                which[:, None] if target.ndim == 2 else which, gaps_like(target), target
            )
        return replace(self, targets=targets)

    def join(self, *others: Examples) -> Examples:
        """These examples, and then the `others`."""
        parts = [self, *others]
        targets = {name: torch.cat([part.targets[name] for part in parts]) for name in self.targets}
        return Examples(Batch.concatenate([part.batch for part in parts]), targets, self.heads)

    def prepared(self, preprocess: Pipeline) -> Minibatch:
        """The model's inputs. What the preprocessing declines keeps its row, with no values and no labels."""
        batch = preprocess(self.batch)
        usable, inputs = batch.usable, preprocess.inputs(batch)
        targets = self.without_labels(~usable).targets
        good = inputs.good & usable[:, None]
        return Minibatch(torch.where(good, inputs.flux.float(), 0.0), good, targets)
