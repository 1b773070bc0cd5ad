"""What watches a fit: TensorBoard, the progress bar and the checkpoint."""

import sys
from collections.abc import Mapping
from pathlib import Path

import lightning as L
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins import TorchCheckpointIO
from tensorboard.compat.proto.summary_pb2 import Summary
from tqdm import tqdm

from spectaxon import checkpoint
from spectaxon.training.config import Options
from spectaxon.training.learner import Learner


class CurveLogger(TensorBoardLogger):
    """Writes an epoch's values as one event: an event per value would take longer than the training."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, name="", version="", default_hp_metric=False, max_queue=10_000)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        summary = Summary(
            value=[Summary.Value(tag=name, simple_value=value) for name, value in metrics.items()]
        )
        self.experiment.file_writer.add_summary(summary, step)

    def save(self) -> None:
        """Hydra has written the settings already."""

    def finalize(self, status: str) -> None:
        """The run's scores are still to come, so the file stays open until `close`."""
        self.experiment.flush()

    def close(self) -> None:
        self.experiment.close()


class EpochBar(L.Callback):
    def __init__(self, title: str) -> None:
        self.title = title
        self.bar: tqdm | None = None

    def on_train_batch_end(self, trainer: L.Trainer, module: Learner, *_: object) -> None:  # type: ignore[override]
        if self.bar is None:  # only now, so that the log's line on the training path stands above it
            pause = 0.1 if sys.stderr.isatty() else 10
            done = module.epochs_done
            self.bar = tqdm(
                None, self.title, trainer.max_epochs, False, unit="epoch", mininterval=pause, initial=done
            )
        self.bar.set_postfix_str(f"error {module.history['error/train'][-1][1]:.4f}", refresh=False)
        self.bar.update(module.epochs_done - self.bar.n)

    def on_train_end(self, *_: object) -> None:  # type: ignore[override]
        if self.bar is not None:
            self.bar.close()

    on_exception = on_train_end  # type: ignore[assignment]


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own writes a copy across file systems, which a kill can cut short."""

    def __init__(self, extras: Options) -> None:
        super().__init__()
        self.extras = extras

    def save_checkpoint(self, contents: Options, path: str | Path, storage_options: object = None) -> None:
        checkpoint.write(contents | self.extras, Path(path))

    def load_checkpoint(self, path: str | Path, *_: object, **__: object) -> Options:  # type: ignore[override]
        return checkpoint.read(Path(path))


class LatestCheckpoint(Checkpoint):
    """Keeps one file current: from before the first epoch, at intervals, and after the last."""

    def __init__(self, path: Path, every_n_epochs: int) -> None:
        self.path, self.every_n_epochs = path, every_n_epochs

    def on_train_start(self, trainer: L.Trainer, module: L.LightningModule) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)

    def on_train_epoch_end(self, trainer: L.Trainer, module: Learner) -> None:  # type: ignore[override]
        if module.epochs_done % self.every_n_epochs == 0 or module.epochs_done == trainer.max_epochs:
            trainer.save_checkpoint(self.path, weights_only=False)
