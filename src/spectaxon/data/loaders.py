"""Batches from tensors that are already on their device, which leaves a torch DataLoader nothing to do."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import lightning as L
import torch

from spectaxon.data.augment.augmentation import Augmentation
from spectaxon.data.examples import Examples, Minibatch
from spectaxon.data.order import shuffled
from spectaxon.preprocess.pipeline import Pipeline

SCORING_BATCH = 4096
ROUND_VALUES = 2**21  # pixels that are augmented at once, which bounds the memory


class ScoringLoader:
    """`examples` in their order. Under DDP every rank gets them all, so that all reach the same score."""

    def __init__(self, examples: Minibatch) -> None:
        self.examples = examples

    def __len__(self) -> int:
        return math.ceil(len(self.examples.values) / SCORING_BATCH)

    def __iter__(self) -> Iterator[Minibatch]:
        for start in range(0, len(self.examples.values), SCORING_BATCH):
            yield self.examples.take(slice(start, start + SCORING_BATCH))


class TrainingLoader:
    """Shuffled batches of `examples`, which follow from `seed` and the `trainer`'s epoch alone.

    Under DDP each rank takes its own rows, and as many as the others. `orders` is how many members of an
    ensemble have an order of their own. Outside a fit, each pass is the next epoch.
    """

    def __init__(
        self,
        examples: Examples,
        preprocess: Pipeline,
        augment: Augmentation | None,
        *,
        batch_size: int,
        orders: int,
        seed: int,
        trainer: L.Trainer | None,
    ) -> None:
        self.examples, self.preprocess, self.augment = examples, preprocess, augment
        self.batch_size, self.orders, self.seed, self.trainer = batch_size, orders, seed, trainer
        self.rank, self.ranks = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        self.passes = 0
        self.count = len(examples) * (augment.copies if augment else 1)
        self.rounds = math.ceil(self.count * examples.batch.flux.shape[1] / self.ranks / ROUND_VALUES)

    @cached_property
    def fixed(self) -> Minibatch:
        """All the examples, as they are without augmentation."""
        return self.examples.prepared(self.preprocess)

    def sample(self) -> Minibatch:
        """Examples like those that training will see."""
        return self._augmented(0, 0) if self.augment else self.fixed

    def __len__(self) -> int:
        if not self.augment:
            return math.ceil(self.count // self.ranks / self.batch_size)
        per_round = self.augment.count_after(self.count // (self.ranks * self.rounds))
        return self.rounds * math.ceil(per_round / self.batch_size)

    def __iter__(self) -> Iterator[Minibatch]:
        # A generator, so the Trainer is asked only once it has restored a checkpoint's progress.
        epoch, done = self.passes, 0
        if self.trainer and self.trainer.training:
            epoch = self.trainer.current_epoch
            done = self.trainer.fit_loop.epoch_loop.batch_progress.current.ready
        self.passes += 1
        yield from islice(self._batches(epoch), done, None)

    def _batches(self, epoch: int) -> Iterator[Minibatch]:
        if not self.augment:
            order = self._order(epoch, self.count, self.orders)
            yield from self._split(
                self.fixed, order[:, self.rank :: self.ranks][:, : self.count // self.ranks]
            )
            return
        for number in range(self.rounds):
            examples = self._augmented(epoch, number)
            order = self._order(epoch * self.rounds + number, len(examples.values), self.orders)
            yield from self._split(examples, order)

    def _augmented(self, epoch: int, round_number: int) -> Minibatch:
        assert self.augment
        parts, part = self.rounds * self.ranks, round_number * self.ranks + self.rank
        if parts == 1:
            rows = torch.arange(self.count, device=self.preprocess.device)
        else:
            rows = self._order(epoch, self.count, 1)[0, part::parts][: self.count // parts]
        examples = self.augment(self.examples[rows % len(self.examples)], [self.seed, epoch, part])
        return examples.prepared(self.preprocess)

    def _order(self, epoch: int, count: int, orders: int) -> torch.Tensor:
        return shuffled(self.seed, orders, range(epoch, epoch + 1), count, self.preprocess.device)[:, 0]

    def _split(self, examples: Minibatch, order: torch.Tensor) -> Iterator[Minibatch]:
        rows = order[0] if self.orders == 1 else order
        for start in range(0, rows.shape[-1], self.batch_size):
            yield examples.take(rows[..., start : start + self.batch_size])
