"""The default logger, and a run's final scores in any."""

from collections.abc import Callable, Mapping
from pathlib import Path

import google_crc32c
import numpy as np
from lightning.pytorch.loggers import Logger, TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_only
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.compat.tensorflow_stub import pywrap_tensorflow

from spectaxon.preprocess.pipeline import Options

MOST_FEATURES = 128  # about one member's

# TensorBoard's own checksum is a Python loop over each byte, which takes longer than the training.
pywrap_tensorflow.crc32c = google_crc32c.value


class CurveLogger(TensorBoardLogger):
    """Writes an epoch's values as one event in `save_dir`: an event per value would outlast the training."""

    def __init__(self, save_dir: Path | str) -> None:
        super().__init__(save_dir, name="", version="", default_hp_metric=False, max_queue=10_000)

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        values = [Summary.Value(tag=name, simple_value=float(value)) for name, value in metrics.items()]
        self.experiment.file_writer.add_summary(Summary(value=values), step)

    def save(self) -> None:
        """Hydra has written the settings already."""

    @rank_zero_only
    def finalize(self, status: str) -> None:
        """The run's scores are still to come, so the file stays open until `close`."""
        self.experiment.flush()


def add_figures(loggers: list[Logger], folder: Path) -> None:
    """Gives TensorBoard the confusion matrices and correlation figures in `folder`."""
    for logger in loggers:
        if isinstance(logger, TensorBoardLogger):
            for path in sorted([*folder.glob("*confusion.png"), *folder.glob("*correlation.png")]):
                image = Summary.Image(encoded_image_string=path.read_bytes())
                logger.experiment.file_writer.add_summary(
                    Summary(value=[Summary.Value(tag=path.stem, image=image)]), 0
                )


def add_embedding(
    loggers: list[Logger], embed: Callable[[], np.ndarray], names: np.ndarray, labels: np.ndarray
) -> None:
    """Gives TensorBoard's projector the objects' features, with their names and labels."""
    for logger in loggers:
        if isinstance(logger, TensorBoardLogger):
            rows = [
                [" ".join(text.split()) or "-" for text in row] for row in zip(names, labels, strict=True)
            ]
            features = np.nan_to_num(embed())[:, :MOST_FEATURES].astype(float).round(3)
            logger.experiment.add_embedding(features, rows, tag="features", metadata_header=["name", "label"])


def close(loggers: list[Logger], settings: Options, scores: dict[str, float], epoch: int) -> None:
    """Gives each logger the run's `settings` and final `scores`, if there are any, and closes it."""
    for logger in loggers:
        if settings and isinstance(logger, TensorBoardLogger):  # its HParams tab needs both at once
            logger.log_hyperparams(settings, scores, epoch)
        elif settings:
            logger.log_hyperparams(settings)
            logger.log_metrics(scores, epoch)
        logger.finalize("success")
        if isinstance(logger, CurveLogger):
            logger.experiment.close()
