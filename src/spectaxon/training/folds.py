"""Cross-validation, and the calibration of probabilities that it makes possible."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from astropy.table import Table, vstack
from torch import Tensor

from spectaxon.classifier import temper
from spectaxon.data.dataset import Dataset
from spectaxon.training.config import Config
from spectaxon.training.fit import fit

LOG_TEMPERATURE_SCATTER = 0.25


@dataclass(frozen=True)
class OutOfFold:
    """Each training object, classified by the model that never saw it."""

    table: Table
    members: Tensor
    temperature: float


def cross_validate(config: Config, dataset: Dataset, folder: Path, resume: Path | None) -> OutOfFold:
    train, fits, parts, members = dataset.train, [], [], []
    for fold in np.unique(dataset.folds):
        held, name = dataset.folds == fold, f"fold-{fold}"
        earlier = resume.parent / name / "model.ckpt" if resume else None
        split = replace(dataset, train=train[~held], test=train[held])
        try:
            fitted = fit(
                config, split, folder / name, earlier if earlier and earlier.exists() else None, name
            )
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"continue with resume={folder / 'model.ckpt'}") from None
        fitted.logger.close()
        with torch.no_grad():
            members.append(
                fitted.classifier.predict(fitted.classifier.prepare(train.spectra[held])).members.cpu()
            )
        fits.append(fitted)
        parts.append(np.flatnonzero(held))

    order = np.argsort(np.concatenate(parts))
    pooled, accepts = torch.cat(members, 1)[:, order], torch.from_numpy(train.labels.accepts)

    def temperature(rows: np.ndarray) -> float:
        return best_temperature(pooled.mean(0)[rows], accepts[rows]) if config.model.calibrate else 1.0

    tables = []
    for fitted, rows in zip(fits, parts, strict=True):
        # From the other folds, so that the calibration is not fitted to the objects that score it.
        fitted.classifier.temperature.fill_(temperature(np.setdiff1d(order, rows)))
        fitted.save()
        tables.append(fitted.classifier.classify(train.spectra[rows]))
    return OutOfFold(vstack(tables)[order], pooled, temperature(order))


def best_temperature(probability: Tensor, accepts: Tensor) -> float:
    """The one under which the best class's probability best foretells whether it is right.

    A floor keeps a few wrong labels from deciding it, and a prior does the same for a small set.
    """
    right = accepts.gather(1, probability.argmax(1, keepdim=True))[:, 0]

    def log_posterior(temperature: float) -> float:
        confidence = temper(probability, temperature).amax(1)
        likelihood = torch.where(right, confidence, 1 - confidence) + 1e-3
        return float(likelihood.log().sum()) - 0.5 * (np.log(temperature) / LOG_TEMPERATURE_SCATTER) ** 2

    return max(torch.logspace(-0.7, 0.7, 71).tolist(), key=log_posterior)
