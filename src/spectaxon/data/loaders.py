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
# A GPU takes as long to start an operation as to do it for several epochs. A CPU's cache would overflow.
GPU_VALUES = 2**24
MOST_EPOCHS_AT_ONCE = 16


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
        values = self.count * examples.batch.flux.shape[1]
        self.rounds = math.ceil(values / self.ranks / ROUND_VALUES)
        self.epochs_at_once = 1
        if self.rounds == self.ranks == 1 and not examples.batch.flux.is_cpu:
            self.epochs_at_once = min(GPU_VALUES // values, MOST_EPOCHS_AT_ONCE)
        self._ahead: dict[int, Minibatch] = {}  # by the first of their epochs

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
        return self.rounds * math.ceil(self._per_round / self.batch_size)

    @property
    def _per_round(self) -> int:
        assert self.augment
        made_of = self.epochs_at_once * self.count // (self.ranks * self.rounds)
        return self.augment.count_after(made_of) // self.epochs_at_once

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
        if parts > 1:
            rows = self._order(epoch, self.count, 1)[0, part::parts][: self.count // parts]
            return self.augment(self.examples[rows % len(self.examples)], [self.seed, epoch, part]).prepared(
                self.preprocess
            )
        turn = epoch % self.epochs_at_once
        if epoch - turn not in self._ahead:
            self._ahead.clear()
            rows = (
                torch.arange(self.count * self.epochs_at_once, device=self.preprocess.device)
                // self.epochs_at_once
            )
            examples = self.augment(self.examples[rows % len(self.examples)], [self.seed, epoch - turn, 0])
            self._ahead[epoch - turn] = examples.prepared(self.preprocess)
        # Dealt out in turn, so each epoch has every spectrum as often, and its share of the impostors.
        return self._ahead[epoch - turn].take(
            slice(turn, self._per_round * self.epochs_at_once, self.epochs_at_once)
        )

    def _order(self, epoch: int, count: int, orders: int) -> torch.Tensor:
        return shuffled(self.seed, orders, range(epoch, epoch + 1), count, self.preprocess.device)[:, 0]

    def _split(self, examples: Minibatch, order: torch.Tensor) -> Iterator[Minibatch]:
        if self.orders == 1:
            examples = examples.take(order[0])  # once, so that a batch is only a view
        for start in range(0, order.shape[-1], self.batch_size):
            part = slice(start, start + self.batch_size)
            yield examples.take(part if self.orders == 1 else order[:, part])
