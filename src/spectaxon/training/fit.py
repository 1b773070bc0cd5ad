"""One classifier, trained by Lightning's Trainer."""

import logging
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import lightning as L
import numpy as np
import torch
from lightning.pytorch.loggers import Logger
from torch.multiprocessing import ProcessRaisedException

from spectaxon.classifier import checkpoint
from spectaxon.classifier.classifier import Classifier
from spectaxon.data.dataset import Dataset
from spectaxon.data.module import SpectraDataModule
from spectaxon.errors import SpectaxonError, one_line
from spectaxon.evaluation.report import History
from spectaxon.preprocess.pipeline import Options
from spectaxon.training import trainer as setup
from spectaxon.training.build import build
from spectaxon.training.callbacks import EpochBar, LatestCheckpoint, Quiet, SeedEachEpoch, TestCurve
from spectaxon.training.modules import MLPModule, TemplateModule
from spectaxon.training.settings import Config, NetworkConfig
from spectaxon.training.task import Task, history_in

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitted:
    """A trained `classifier`, the `path` of its checkpoint, and its `loggers`, which are still open."""

    classifier: Classifier
    path: Path
    loggers: list[Logger]
    history: History = field(default_factory=dict)
    trained_by: str = "none"

    def save(self) -> None:
        """Brings the checkpoint's classifier up to date, and keeps what resuming needs."""
        training = checkpoint.read(self.path) if self.history else {}
        checkpoint.write(training | self.classifier.pack(), self.path)


def describe(config: Config) -> str:
    """The model in a word or two, such as `120×120`."""
    model = config.model
    if not isinstance(model, NetworkConfig):
        return "templates"
    if model.class_path or model.name != "mlp":
        return model.class_path or model.name
    return "×".join(map(str, model.hidden)) or "no hidden layer"


def fit(
    config: Config, dataset: Dataset, folder: Path, resume: Path | None = None, title: str = ""
) -> Fitted:
    """Trains on `dataset`, from the checkpoint `resume` if there is one. `title` is the progress bar's.

    Writes `model.ckpt` and the loggers' files into `folder`.
    """
    device, writes = setup.choose_device(config.trainer.accelerator), setup.claim_rank(config.trainer)
    classifier, data = build(config, dataset, device)
    path, loggers = folder / "model.ckpt", setup.new_loggers(config, folder)
    module: Task
    if isinstance(config.model, NetworkConfig):
        module = MLPModule(classifier, config.model, config.seed)
    elif config.model.refine:
        module = TemplateModule(classifier, config.model, config.seed)
    else:
        return Fitted(classifier, path, loggers)

    extras = {"config": config.model_dump(), "fingerprint": _fingerprint(config, dataset, classifier)}
    if resume:
        saved = _resumable(resume, extras["fingerprint"], module, config)
        if writes:
            checkpoint.write(saved, path)  # a finished run has no epoch left in which to write it
    callbacks = _callbacks(config, dataset, folder, title or describe(config))
    callbacks.append(LatestCheckpoint(path, config.trainer.checkpoint_every_n_epochs, extras))
    with warnings.catch_warnings():
        Quiet.silence_lightning()
        trainer = setup.new_trainer(config.trainer, device, folder, callbacks, loggers)
        _run(trainer, module, data, resume, path)

    history, trained_by = module.history, module.trained_by
    if writes and not trained_by:  # it ran in other processes, or had been finished before
        contents = checkpoint.read(path)
        history, trained_by = history_in(contents), contents.get("trained_by", "")
    classifier.card.finished = True
    classifier.model.float()
    return Fitted(classifier.to(device), path, loggers, history, trained_by)


def _callbacks(config: Config, dataset: Dataset, folder: Path, title: str) -> list[L.Callback]:
    callbacks = [Quiet(), *setup.new_callbacks(config, folder)]
    interval = setup.validation_interval(config.trainer)
    if dataset.test:
        callbacks.append(TestCurve(interval or 1))
    if config.trainer.enable_progress_bar:
        callbacks.append(EpochBar(title))
    if isinstance(config.model, NetworkConfig) and config.model.class_path:
        callbacks.append(SeedEachEpoch(config.seed))
    return callbacks


def _run(trainer: L.Trainer, module: Task, data: SpectraDataModule, resume: Path | None, path: Path) -> None:
    if trainer.world_size > len(data.dataset.train):
        raise SpectaxonError(f"{trainer.world_size} devices are more than the training objects: use fewer")
    try:
        trainer.fit(module, data, ckpt_path=resume, weights_only=True)
    except SystemExit:  # Lightning's answer to Ctrl-C and SIGTERM
        raise KeyboardInterrupt(f"continue with resume={path}") from None
    except (SpectaxonError, OSError):
        raise
    except ProcessRaisedException as error:  # its text is the rank's traceback
        raise SpectaxonError(f"training failed: {str(error).strip().splitlines()[-1][:300]}") from error
    except (
        Exception
    ) as error:  # Lightning finds some bad values only now, and a user's code may raise anything
        raise SpectaxonError(f"training failed: {type(error).__name__}: {one_line(error)[:300]}") from error
    if trainer.global_step == 0 and trainer.world_size == 1 and not resume:
        raise SpectaxonError("the Trainer's limits leave no step to train: raise them")


def _fingerprint(config: Config, dataset: Dataset, classifier: Classifier) -> list[float]:
    """Tells whether a resumed run has the spectra and labels that its checkpoint was trained on."""
    labels = 0.0
    for name, texts in dataset.train.labels.items():
        labels += float(np.nansum(dataset.heads[name].sort_key(texts)))
    if config.init:  # then some prototypes are the source's, which resuming does not need again
        return [labels, float(classifier.preprocess.on_grid(dataset.train.spectra).flux.square().sum())]
    return [labels, float(classifier.prototypes.flux.nansum())]


def _resumable(resume: Path, fingerprint: object, module: Task, config: Config) -> Options:
    """The checkpoint's contents, once `module` has its shape."""
    saved = checkpoint.read(resume)
    if not torch.allclose(torch.tensor(saved["fingerprint"]), torch.tensor(fingerprint)):
        raise SpectaxonError(f"the training data has changed since {resume} was written: start a new run")
    own = config.model.class_path if isinstance(config.model, NetworkConfig) else None
    stored = Classifier.unpack(saved, resume, own)
    module.classifier.card = stored.card
    if isinstance(module, MLPModule):
        module.adopt_heads(saved)
    else:
        module.classifier.model = stored.model
    return saved
