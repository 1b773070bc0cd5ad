"""One classifier, trained by Lightning's Trainer."""

import logging
import warnings
from dataclasses import dataclass
from pathlib import Path

import lightning as L
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment

from spectaxon import checkpoint
from spectaxon.classifier import Classifier
from spectaxon.data.dataset import Dataset
from spectaxon.errors import SpectaxonError
from spectaxon.shipped import check_device
from spectaxon.training.build import build
from spectaxon.training.config import Config, MLPConfig
from spectaxon.training.learner import Learner
from spectaxon.training.modules import MLPModule, TemplateModule
from spectaxon.training.monitors import AtomicCheckpointIO, CurveLogger, EpochBar, LatestCheckpoint


@dataclass(frozen=True)
class Fitted:
    classifier: Classifier
    path: Path
    logger: CurveLogger
    history: dict[str, list[tuple[int, float]]]
    trained_by: str

    def save(self) -> None:
        """Brings the checkpoint's classifier up to date, and keeps what resuming needs."""
        training = checkpoint.read(self.path) if self.history else {}
        checkpoint.write(training | checkpoint.pack(self.classifier), self.path)


def choose_device(accelerator: str) -> torch.device:
    if accelerator == "cpu" or (accelerator == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise SpectaxonError(f"torch {torch.__version__} finds no CUDA GPU: use trainer.accelerator=cpu")
    return check_device(f"cuda:{torch.cuda.current_device()}")


def describe(config: Config) -> str:
    model = config.model
    return (
        "×".join(map(str, model.hidden)) or "no hidden layer" if isinstance(model, MLPConfig) else "templates"
    )


def fit(
    config: Config, dataset: Dataset, folder: Path, resume: Path | None = None, title: str = ""
) -> Fitted:
    """Writes `model.ckpt` and TensorBoard's events into `folder`."""
    device = choose_device(config.trainer.accelerator)
    classifier, data = build(config, dataset, device)
    path, logger, settings = folder / "model.ckpt", CurveLogger(folder), config.trainer
    module: Learner
    if isinstance(config.model, MLPConfig):
        module = MLPModule(classifier, config.model, config.seed)
    elif config.model.refine:
        module = TemplateModule(classifier, config.model, config.seed)
    else:
        return Fitted(classifier, path, logger, {}, "none")

    # Tells whether a resumed run has the spectra and labels that its checkpoint was trained on.
    fingerprint = [float(dataset.train.labels.position.sum()), float(classifier.prototypes.nansum())]
    extras = {"config": config.model_dump(), "fingerprint": fingerprint}
    if resume:
        saved = checkpoint.read(resume)
        if not torch.allclose(torch.tensor(saved["fingerprint"]), torch.tensor(fingerprint)):
            raise SpectaxonError(f"the training data has changed since {resume} was written: start a new run")
        checkpoint.write(saved, path)  # a finished run has no epoch left in which to write it
    callbacks: list[L.Callback] = [LatestCheckpoint(path, settings.checkpoint_every_n_epochs)]
    if settings.enable_progress_bar:
        callbacks.append(EpochBar(title or describe(config)))

    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer = L.Trainer(
            accelerator=device.type,
            devices=1 if device.index is None else [device.index],
            max_epochs=settings.max_epochs,
            check_val_every_n_epoch=min(settings.check_val_every_n_epoch, settings.max_epochs),
            limit_val_batches=None if dataset.test else 0,
            num_sanity_val_steps=0,
            logger=logger,
            callbacks=callbacks,
            # Without an environment of its own, Lightning takes a Slurm job for one rank of many.
            plugins=[AtomicCheckpointIO(extras), LightningEnvironment()],
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(module, data, ckpt_path=resume, weights_only=True)
        except SystemExit:  # Lightning's answer to Ctrl-C and SIGTERM
            raise KeyboardInterrupt(f"continue with resume={path}") from None
    classifier.temperature.fill_(1)
    return Fitted(classifier.to(device), path, logger, module.history, module.path)
