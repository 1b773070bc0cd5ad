"""The default logger, and a run's final scores in any."""

from collections.abc import Mapping
from pathlib import Path

from lightning.pytorch.loggers import Logger, TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_only
from tensorboard.compat.proto.summary_pb2 import Summary

from spectaxon.preprocess.pipeline import Options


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
