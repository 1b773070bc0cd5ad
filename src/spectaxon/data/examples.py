from __future__ import annotations

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.reading.labels import Labelled


@dataclass(frozen=True)
class Examples:
    """Labelled spectra as tensors."""

    batch: Batch
    share: Tensor  # [objects, classes]: a label's weight on each class; all zero for an object of no class
    ebv: Tensor  # NaN where unknown

    @classmethod
    def on_grid(cls, labelled: Labelled, preprocess: Pipeline, *, ordered: bool) -> Examples:
        batch, labels = preprocess.on_grid(labelled.spectra), labelled.labels
        share = torch.from_numpy(labels.accepts).float()
        if ordered:  # B0.2 is 0.8 of B0 and 0.2 of B1
            share = (
                1 - (torch.arange(share.shape[1]) - torch.from_numpy(labels.position)[:, None]).abs()
            ).clamp(0)
        share = (share / share.sum(1, keepdim=True)).float().to(batch.flux.device)
        return cls(batch, share, torch.full_like(share[:, 0], torch.nan))

    @property
    def position(self) -> Tensor:
        return self.share @ torch.arange(
            self.share.shape[1], device=self.share.device, dtype=self.share.dtype
        )

    def __len__(self) -> int:
        return len(self.share)

    def __getitem__(self, rows: Tensor | slice) -> Examples:
        return Examples(self.batch[rows], self.share[rows], self.ebv[rows])

    def with_flux(self, flux: Tensor, good: Tensor | None = None) -> Examples:
        return replace(self, batch=self.batch.with_flux(flux, good))

    def join(self, other: Examples) -> Examples:
        batch = Batch.concatenate([self.batch, other.batch])
        return Examples(batch, torch.cat([self.share, other.share]), torch.cat([self.ebv, other.ebv]))

    def prepared(self, preprocess: Pipeline) -> Examples:
        """The model's inputs, without the objects that the preprocessing declines."""
        batch = preprocess(self.batch)
        return replace(self, batch=preprocess.inputs(batch).float())[batch.usable]
