"""What both Lightning modules share: the steps, the curves and the checkpoint's contents."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Self

import lightning as L
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor

from spectaxon.classifier import checkpoint
from spectaxon.classifier.classifier import Classifier, evaluating
from spectaxon.data.examples import Minibatch
from spectaxon.errors import SpectaxonError, checks_keywords
from spectaxon.evaluation.report import History
from spectaxon.models.backbones import Factory
from spectaxon.preprocess.pipeline import Options
from spectaxon.training import progress
from spectaxon.training.schedule import Curves, Schedule
from spectaxon.training.settings import LearningConfig

log = logging.getLogger(__name__)

TRAINING_ERROR, VALIDATION_ERROR, TEST_ERROR = "error/train", "error/validation", "error/test"


class Task(L.LightningModule):
    """Trains a `classifier` in place, with `settings` from `config.model`, on batches of `Minibatch`.

    Loggers get its curves with the epoch as their step, and `history` keeps them. Any checkpoint of it is
    also a model that `spectaxon.load` takes.
    """

    settings_class: ClassVar[type[LearningConfig]]

    def __init__(self, classifier: Classifier, settings: LearningConfig, seed: int = 0) -> None:
        super().__init__()
        self.classifier, self.settings, self.seed = classifier, settings, seed
        self.save_hyperparameters({"settings": settings.model_dump(), "seed": seed}, logger=False)
        self.history: History = {}
        self.epochs_done = 0
        self.trained_by = ""

    @classmethod
    @checks_keywords
    def load_from_checkpoint(  # type: ignore[override]
        cls,
        checkpoint_path: str | os.PathLike[str],
        map_location: torch.device | str | None = None,
        *,
        settings: LearningConfig | None = None,
        backbone: Factory | str | None = None,
        weights_only: bool | None = True,
        strict: bool | None = True,
    ) -> Self:
        """The module in a checkpoint, which is always read strictly and without unpickling any object.

        One that was not written by training needs `settings`, and one with your own backbone its class.
        """
        contents = checkpoint.read(Path(checkpoint_path))
        classifier = Classifier.unpack(contents, checkpoint_path, backbone)
        stored = contents.get("hyper_parameters", {})
        if not settings and "settings" not in stored:
            raise SpectaxonError(f"{checkpoint_path} holds no settings: give settings=compose(...).model")
        if not settings and (stored["settings"]["name"] == "template") != (
            "refine" in cls.settings_class.model_fields
        ):
            raise SpectaxonError(f"{checkpoint_path} holds another kind of model than {cls.__name__} trains")
        module = cls(classifier, settings or cls.settings_class(**stored["settings"]), stored.get("seed", 0))
        return module.to(map_location or "cpu")

    def forward(self, values: Tensor, good: Tensor | None = None) -> dict[str, Tensor]:
        """From a batch's `values` and mask to each target's probabilities [objects, classes] or numbers."""
        if good is None:
            good = torch.ones_like(values, dtype=torch.bool)
        estimates = self.classifier.model.predict(values, good)
        return {name: head.answer(estimates[name].members) for name, head in self.classifier.heads.items()}

    def new_optimizer(self) -> tuple[torch.optim.Optimizer, float | None]:
        """The optimiser, and its full momentum if the schedule is to ramp that."""
        raise NotImplementedError

    def configure_optimizers(self) -> OptimizerLRScheduler:
        if not any(weights.requires_grad for weights in self.parameters()):
            raise SpectaxonError("every weight is frozen: call classifier.requires_grad_() first")
        optimizer, momentum = self.new_optimizer()
        return [optimizer], [Schedule(optimizer, self.settings, momentum)]

    @property
    def schedule(self) -> Schedule | None:
        """Ours, unless a subclass or a callback has put another in its place."""
        schedulers = [config.scheduler for config in self.trainer.lr_scheduler_configs]
        return schedulers[0] if len(schedulers) == 1 and isinstance(schedulers[0], Schedule) else None

    def on_train_start(self) -> None:
        self.trained_by = ""
        self.classifier.card.finished = False
        if self.schedule:
            self.schedule.go_to(self.current_epoch)

    def training_step(self, batch: Minibatch, batch_idx: int) -> Tensor | None:
        self.announce("autograd")
        errors = self.classifier.model.loss(*batch)
        members, size = errors.shape
        loss = errors.sum() / size  # members are independent, so each gets its whole gradient
        self.log(
            TRAINING_ERROR,
            loss.detach() / members,
            on_step=False,
            on_epoch=True,
            logger=False,
            batch_size=size,
            sync_dist=True,
        )
        self.epochs_done = self.current_epoch + self.trainer.is_last_batch
        return loss

    def on_train_epoch_end(self) -> None:
        error = self.trainer.callback_metrics.get(TRAINING_ERROR)
        if error is not None:
            self.record_training(range(self.current_epoch, self.current_epoch + 1), error[None])

    def on_train_end(self) -> None:
        self.classifier.card.finished = True

    def validation_step(self, batch: Minibatch, batch_idx: int, dataloader_idx: int = 0) -> None:
        scores = self.scores(batch, VALIDATION_ERROR, "validation")
        # In a fit the loggers get them by epoch, below.
        to_loggers = self.trainer.state.fn != "fit"
        self.log_dict(scores, logger=to_loggers, batch_size=len(batch.values), sync_dist=True)

    def on_validation_epoch_end(self) -> None:
        if self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            scores = self.trainer.callback_metrics
            self.record(
                self.current_epoch + 1, {key: scores[key][None] for key in scores if "validation" in key}
            )

    def test_step(self, batch: Minibatch, batch_idx: int, dataloader_idx: int = 0) -> None:
        self.log_dict(self.scores(batch, TEST_ERROR, "score"), batch_size=len(batch.values), sync_dist=True)

    def predict_step(self, batch: Minibatch, batch_idx: int, dataloader_idx: int = 0) -> dict[str, Tensor]:
        return self(batch.values, batch.good)

    @torch.no_grad()
    def scores(self, batch: Minibatch, error_name: str, prefix: str) -> dict[str, Tensor]:
        """The mean error on `batch`, and each target's quick scores under `prefix`."""
        model = self.classifier.model
        with evaluating(model):
            errors, estimates = model.assess(*batch)
        scores = {error_name: errors.mean()}
        for name, head in self.classifier.heads.items():
            if name in batch.targets and not batch.targets[name].isnan().all():
                for key, value in head.monitor(estimates[name].members, batch.targets[name]).items():
                    scores[f"{prefix}/{head.key(key)}"] = value
        return scores

    def record_training(self, epochs: range, errors: Tensor) -> None:
        """Records each of `epochs`' mean error and its rates, unless training has diverged."""
        if not _all_finite([errors, *self.parameters()]):
            raise SpectaxonError(f"training diverged by epoch {epochs.stop}: lower model.learning_rate")
        curves = {TRAINING_ERROR: errors}
        if self.schedule:
            curves |= {f"schedule/{name}": values for name, values in self.schedule.curves(epochs).items()}
        self.record(epochs.start + 1, curves)

    def record(self, first_epoch: int, curves: Curves) -> None:
        """Adds to `history`, and tells the loggers, a value per epoch from `first_epoch` on."""
        loggers = self.loggers
        rows = zip(*(values.tolist() for values in curves.values()), strict=True)
        for epoch, row in enumerate(rows, first_epoch):
            values = dict(zip(curves, row, strict=True))
            for name, value in values.items():
                self.history.setdefault(name, []).append((epoch, value))
            for logger in loggers:
                logger.log_metrics(values, epoch)

    def announce(self, trained_by: str, reason: str = "") -> None:
        """Logs which path trains, once."""
        if trained_by != self.trained_by and self.trainer.is_global_zero:
            log.info("Training on %s by %s%s.", self.device.type, trained_by, f": {reason}" if reason else "")
        self.trained_by = trained_by

    def on_save_checkpoint(self, contents: Options) -> None:
        contents |= self.classifier.pack()
        contents["card"]["finished"] |= self._is_a_result()
        contents["epochs_done"] = self.epochs_done
        contents["history"] = {
            name: torch.tensor(points, dtype=torch.float64) for name, points in self.history.items()
        }

    def on_load_checkpoint(self, contents: Options) -> None:
        contents |= checkpoint.up_to_date(contents, "the checkpoint")
        self.epochs_done, self.history = contents["epochs_done"], history_in(contents)
        if "loops" in contents:
            progress.settle(contents["loops"]["fit_loop"])

    def _is_a_result(self) -> bool:
        """Whether training is over, by a limit or by early stopping, or this is its best so far."""
        trainer = self.trainer
        if (
            trainer.should_stop
            or self.epochs_done == trainer.max_epochs
            or trainer.global_step == trainer.max_steps
        ):
            return True
        for callback in trainer.checkpoint_callbacks:
            if isinstance(callback, ModelCheckpoint) and callback.monitor in trainer.callback_metrics:
                best: Any = callback.best_model_score
                if best is not None and float(best) == float(trainer.callback_metrics[callback.monitor]):
                    return True
        return False


def history_in(contents: Options) -> History:
    """The curves in a checkpoint's `contents`."""
    history = {}
    for name, points in contents["history"].items():
        history[name] = [(int(epoch), value) for epoch, value in points.tolist()]
    return history


def _all_finite(tensors: Iterable[Tensor]) -> bool:
    # A sum keeps any infinity or NaN, and asks the device only once.
    return bool(torch.stack([tensor.detach().sum().float() for tensor in tensors]).isfinite().all())
