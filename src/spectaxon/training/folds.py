"""Cross-validation, and the calibration of probabilities and errors that it makes possible."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from astropy.table import Table, vstack
from torch import Tensor

from spectaxon.classifier.classifier import Classifier
from spectaxon.data.dataset import Dataset
from spectaxon.errors import SpectaxonError
from spectaxon.reading.labelled import Labelled
from spectaxon.spectrum import Spectra
from spectaxon.training import loggers
from spectaxon.training.fit import Fitted, fit
from spectaxon.training.settings import Config

Members = dict[str, Tensor]  # by target: [members, objects, values]


@dataclass(frozen=True)
class OutOfFold:
    """Each training object, classified by the model that never saw it."""

    table: Table
    members: Members


def fit_folds(config: Config, dataset: Dataset, folder: Path, resume: Path | None) -> dict[int, Fitted]:
    """For each fold, a model that is trained on the others, in a folder of its own below `folder`."""
    folds, fits = dataset.fold_numbers(), {}
    if len(np.unique(folds)) < 2:
        raise SpectaxonError("all the training spectra are copies of one object: add others")
    for fold in np.unique(folds).tolist():
        name = f"fold-{fold}"
        earlier = resume.parent / name / "model.ckpt" if resume else None
        if earlier and not earlier.exists():
            earlier = None
        split = replace(dataset.training_on(folds != fold), test=dataset.train[folds == fold])
        own = config.model_copy(update={"resume": str(earlier) if earlier else None})
        try:
            fits[fold] = fit(own, split, folder / name, earlier, name)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"continue with resume={folder / 'model.ckpt'}") from None
        loggers.close(fits[fold].loggers, {}, {}, 0)
    return fits


def out_of_fold(config: Config, dataset: Dataset, fits: dict[int, Fitted]) -> OutOfFold:
    """Calibrates and saves each of `fits`, and classifies the fold that it was not trained on."""
    train, folds = dataset.train, dataset.fold_numbers()
    original_order = np.argsort(np.argsort(folds, kind="stable"))
    parts = [members_of(fitted.classifier, train.spectra[folds == fold]) for fold, fitted in fits.items()]
    members = {name: torch.cat([part[name] for part in parts], 1)[:, original_order] for name in train.labels}
    tables = []
    for fold, fitted in fits.items():
        # From the other folds, so that the calibration is not fitted to the objects that score it.
        others = folds != fold
        calibrate(
            config,
            fitted.classifier,
            {name: each[:, others] for name, each in members.items()},
            train[others],
        )
        fitted.save()
        tables.append(fitted.classifier.classify(train.spectra[folds == fold]))
    return OutOfFold(vstack(tables)[original_order], members)


def calibrate(config: Config, classifier: Classifier, members: Members, labelled: Labelled) -> None:
    """Fits the classifier's stated uncertainties to estimates of `labelled` by models that never saw them."""
    for name, texts in labelled.labels.items():
        head = classifier.heads[name]
        rows = (texts != "") & members[name].isfinite().all(-1).all(0).numpy()
        if rows.any() and (config.model.calibrate or head.is_calibrated):
            head.calibrate(members[name][:, rows], texts[rows])


@torch.no_grad()
def members_of(classifier: Classifier, spectra: Spectra) -> Members:
    """Each member's estimates, on the CPU."""
    parts = [classifier.predict(chunk).estimates for chunk in classifier.chunks(spectra)]
    return {name: torch.cat([part[name].members.cpu() for part in parts], 1) for name in classifier.heads}
