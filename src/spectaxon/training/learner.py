"""What both Lightning modules share: epochs, the autograd loop, curves and checkpoints."""

import logging
from dataclasses import replace

import lightning as L
import torch
from torch import Tensor

from spectaxon import checkpoint
from spectaxon.classifier import Classifier
from spectaxon.data.examples import Examples
from spectaxon.data.module import Epochs
from spectaxon.errors import SpectaxonError
from spectaxon.training import schedule
from spectaxon.training.config import LearningConfig, Options

log = logging.getLogger(__name__)

Curves = dict[str, Tensor]  # name -> a value per epoch

AUTOGRAD_UPDATES_PER_STEP = 50


class Learner(L.LightningModule):
    """A Lightning epoch costs more than a kernel's work in it, so one training step covers many epochs.

    It then moves the Trainer's count on: `max_epochs`, and every interval, stay in true epochs.
    """

    def __init__(self, classifier: Classifier, settings: LearningConfig, seed: int) -> None:
        super().__init__()
        self.classifier, self.settings, self.seed = classifier, settings, seed
        self.automatic_optimization = False
        self.epochs_done = 0
        self.path = ""
        self.history: dict[str, list[tuple[int, float]]] = {}

    def errors(self, examples: Examples, rows: Tensor | slice) -> Tensor:
        """The loss, [members, objects]. `rows` may differ between members."""
        raise NotImplementedError

    def probabilities(self, examples: Examples) -> Tensor:
        return self.classifier.model.predict(examples.batch.flux, examples.batch.good).members.mean(0)

    def schedule(self, epochs: range) -> Curves:
        shape = schedule.ramp(epochs, self.settings.ramp_epochs) * schedule.decay(
            epochs, self.settings.decay_epochs
        )
        return {"learning_rate": self.settings.learning_rate * shape}

    def training_step(self, data: Epochs, index: int) -> None:
        epochs = self._until_next_event(self.epochs_per_step(data))
        curves = self.schedule(epochs)
        errors = self.train_epochs(data, epochs, curves)
        if not (
            errors.isfinite().all() and all(x.isfinite().all() for x in self.classifier.model.parameters())
        ):
            raise SpectaxonError(f"training diverged by epoch {epochs.stop}: lower model.learning_rate")
        self.record(
            epochs.start + 1, {"error/train": errors, **{f"schedule/{k}": v for k, v in curves.items()}}
        )

        # Without gradients this changes nothing, but Lightning's checkpoints wait for a wrapped step.
        self.zero_grad()
        self.optimizers().step()  # type: ignore[union-attr]
        progress = self.trainer.fit_loop.epoch_progress
        for tracker in (progress.current, progress.total):
            for stage in ("ready", "started", "processed", "completed"):
                setattr(tracker, stage, getattr(tracker, stage) + len(epochs) - 1)
        self.epochs_done = epochs.stop

    def epochs_per_step(self, data: Epochs) -> int:
        if not data.fixed:
            return 1
        return max(AUTOGRAD_UPDATES_PER_STEP * self.settings.batch_size // len(data.draw(0)), 1)

    def train_epochs(self, data: Epochs, epochs: range, curves: Curves) -> Tensor:
        """By autograd. Returns each epoch's mean error."""
        self.announce("autograd")
        optimizer, means = self.trainer.optimizers[0], []
        for i, epoch in enumerate(epochs):
            examples = data.draw(epoch)
            factor = self.set_rates(optimizer, {name: float(values[i]) for name, values in curves.items()})
            total = torch.zeros((), device=self.device)
            for rows in self.batches(examples, epoch):
                errors = self.errors(examples, rows)
                optimizer.zero_grad()
                (factor * errors.mean(1).sum()).backward()
                optimizer.step()
                total += errors.detach().mean(0).sum()
            means.append(total / len(examples))
        return torch.stack(means)

    def batches(self, examples: Examples, epoch: int) -> tuple[Tensor, ...]:
        order = schedule.shuffled(self.seed, 1, range(epoch, epoch + 1), len(examples), self.device)
        return order[0, 0].split(self.settings.batch_size)

    def set_rates(self, optimizer: torch.optim.Optimizer, rates: dict[str, float]) -> float:
        """Returns the factor to scale the loss by."""
        for group in optimizer.param_groups:
            group["lr"] = rates["learning_rate"] * group.get("share", 1)
        return 1.0

    def validation_step(self, examples: Examples, index: int) -> None:
        probability = self.probabilities(examples)
        right = examples.share.gather(1, probability.argmax(1, keepdim=True)) > 0
        scores = {"error/test": self.errors(examples, slice(None)).mean(), "score/top1": right.float().mean()}
        if self.classifier.taxonomy.ordered:
            scores["score/sigma"] = (self.classifier.subtype(probability)[0] - examples.position).std(
                correction=0
            )
        self.log_dict(scores, logger=False, batch_size=1)
        if not self.trainer.sanity_checking:
            self.record(self.epochs_done, {name: value[None] for name, value in scores.items()})

    def record(self, first_epoch: int, curves: Curves) -> None:
        for epoch, row in enumerate(zip(*(x.tolist() for x in curves.values()), strict=True), first_epoch):
            for name, value in zip(curves, row, strict=True):
                self.history.setdefault(name, []).append((epoch, value))
            for logger in self.loggers:
                logger.log_metrics(dict(zip(curves, row, strict=True)), epoch)

    def announce(self, path: str) -> None:
        if path != self.path:
            self.path = path
            log.info("Training on %s by %s.", self.device.type, path)

    def on_save_checkpoint(self, contents: Options) -> None:
        """Makes any Lightning checkpoint of this module a model that `spectaxon.load` takes."""
        card = self.classifier.card
        self.classifier.card = replace(card, finished=self.epochs_done == self.trainer.max_epochs)
        contents |= checkpoint.pack(self.classifier)
        self.classifier.card = card
        contents["epochs_done"] = self.epochs_done
        contents["history"] = {
            name: torch.tensor(points, dtype=torch.float64) for name, points in self.history.items()
        }

    def on_load_checkpoint(self, contents: Options) -> None:
        self.epochs_done = contents["epochs_done"]
        self.history = {name: [(int(e), v) for e, v in x.tolist()] for name, x in contents["history"].items()}

    def _until_next_event(self, most: int) -> range:
        first, trainer = self.current_epoch, self.trainer
        intervals = [getattr(callback, "every_n_epochs", None) for callback in trainer.checkpoint_callbacks]
        intervals.append(trainer.check_val_every_n_epoch if trainer.enable_validation else None)
        stops = [first + most, *(first + every - first % every for every in intervals if every)]
        if trainer.max_epochs and trainer.max_epochs > 0:
            stops.append(trainer.max_epochs)
        return range(first, min(stops))
