"""What watches a run's fit: the test curve, the progress bar, and the latest and the best weights."""

import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import lightning as L
import numpy as np
import torch
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins import TorchCheckpointIO
from tqdm import tqdm

from spectaxon.classifier import checkpoint
from spectaxon.data.examples import Minibatch
from spectaxon.errors import SpectaxonError
from spectaxon.preprocess.pipeline import Options
from spectaxon.training.task import TEST_ERROR, TRAINING_ERROR, VALIDATION_ERROR, Task


class Periodic(L.Callback):
    """Acts after every `every_n_epochs` epochs. The compiled kernel ends its step there."""

    every_n_epochs: int


class TestCurve(L.Callback):
    """Records the scores on the test set, as the stellar paper plots them. No callback can monitor them.

    It needs nothing of the Trainer's, so the compiled kernel calls `after` without ending its step.
    """

    __test__ = False  # it is no test of pytest's

    def __init__(self, every_n_epochs: int) -> None:
        self.every_n_epochs = every_n_epochs
        self.batches: list[Minibatch] = []

    def on_train_start(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        self.batches = list(trainer.datamodule.test_dataloader())  # type: ignore[attr-defined]

    def on_train_epoch_end(self, trainer: L.Trainer, module: Task) -> None:  # type: ignore[override]
        self.after(trainer.current_epoch + 1, module)

    def after(self, epoch: int, module: Task) -> None:
        """Records them if they are due once `epoch` epochs are done."""
        if epoch % self.every_n_epochs == 0:
            scores = [module.scores(batch, TEST_ERROR, "score") for batch in self.batches]
            sizes = [len(batch.values) for batch in self.batches]
            means = {}
            for name in scores[0]:
                total = sum(size * part[name][None] for size, part in zip(sizes, scores, strict=True))
                means[name] = torch.as_tensor(total) / sum(sizes)
            module.record(epoch, means)


class EpochBar(L.Callback):
    """One progress bar for all epochs, called `title`: on a terminal only."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.bar: tqdm | None = None

    def on_train_epoch_end(self, trainer: L.Trainer, module: Task) -> None:  # type: ignore[override]
        if not trainer.is_global_zero:
            return
        done = trainer.current_epoch + 1
        if self.bar is None:  # only now, so that the log's line on the training path stands above it
            total = None if trainer.max_epochs == -1 else trainer.max_epochs
            self.bar = tqdm(
                desc=self.title, total=total, leave=False, unit="epoch", initial=done, disable=None
            )
        error = trainer.callback_metrics.get(TRAINING_ERROR, torch.nan)
        self.bar.set_postfix_str(f"error {float(error):.4f}", refresh=False)
        self.bar.update(done - self.bar.n)

    def on_train_end(self, *_: object) -> None:  # type: ignore[override]
        if self.bar is not None:
            self.bar.close()

    on_exception = on_train_end  # type: ignore[assignment]


class SeedEachEpoch(L.Callback):
    """Makes torch's own random numbers, which a user's dropout draws, follow from `seed` and the epoch."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        seeds = np.random.SeedSequence([self.seed, trainer.current_epoch, trainer.global_rank, 1])
        torch.manual_seed(int(seeds.generate_state(1)[0]))


class KeepBest(L.Callback):
    """Ends a fit with the weights that had the best `monitor` at any validation: its `min` or `max`."""

    def __init__(self, monitor: str = VALIDATION_ERROR, mode: str = "min") -> None:
        if mode not in ("min", "max"):
            raise ValueError("mode must be min or max")
        self.monitor, self.sign = monitor, 1 if mode == "min" else -1
        self.best: Options = {}

    def on_validation_end(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        if trainer.sanity_checking or trainer.state.fn != "fit":
            return
        if self.monitor not in trainer.callback_metrics:
            raise SpectaxonError(
                f"cannot monitor '{self.monitor}': choose from {', '.join(trainer.callback_metrics)}"
            )
        score = self.sign * float(trainer.callback_metrics[self.monitor])
        if score < self.best.get("score", np.inf):
            weights = {name: tensor.to("cpu", copy=True) for name, tensor in module.state_dict().items()}
            self.best = {"score": score, "epoch": trainer.current_epoch + 1, "weights": weights}

    def on_train_end(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        if self.best:
            module.load_state_dict(self.best["weights"])

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict


class LatestCheckpoint(Periodic, Checkpoint):
    """Keeps the file `path` current: from before the first epoch, at intervals, and after the last.

    It adds `extras` to every checkpoint of the fit, so that any of them can be resumed.
    """

    def __init__(self, path: Path, every_n_epochs: int, extras: Options) -> None:
        self.path, self.every_n_epochs, self.extras = path, every_n_epochs, extras

    def on_train_start(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        if trainer.ckpt_path is None:
            trainer.save_checkpoint(self.path, weights_only=False)

    def on_train_epoch_end(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        done = trainer.current_epoch + 1
        is_last = (
            done == trainer.max_epochs or trainer.global_step == trainer.max_steps or trainer.should_stop
        )
        if is_last or done % self.every_n_epochs == 0:
            trainer.save_checkpoint(self.path, weights_only=False)

    def on_save_checkpoint(self, trainer: L.Trainer, module: Task, contents: Options) -> None:  # type: ignore[override]
        contents |= self.extras | {"trained_by": module.trained_by}


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own writes a copy across file systems, which a kill can cut short."""

    def save_checkpoint(self, contents: Options, path: str | Path, storage_options: object = None) -> None:
        checkpoint.write(contents, Path(path))


class Quiet(L.Callback):
    """Keeps Lightning's notes and tips out of a run's output, in the processes that it starts too."""

    @staticmethod
    def silence_lightning() -> None:
        """In this process."""
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.ERROR)
        warnings.filterwarnings("ignore", module="lightning")

    def __getstate__(self) -> Options:
        return {"level": logging.getLogger("spectaxon").getEffectiveLevel()}

    def __setstate__(self, state: Options) -> None:
        """A rank's process unpickles its callbacks before Lightning does anything there."""
        self.silence_lightning()
        logging.basicConfig(format="%(message)s", stream=sys.stdout)
        logging.getLogger("spectaxon").setLevel(state["level"])
