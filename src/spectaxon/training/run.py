"""One run: load the data, train, score, and write the report."""

import json
import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectaxon.data.dataset import Dataset
from spectaxon.data.sets import from_files, load_named
from spectaxon.errors import SpectaxonError
from spectaxon.evaluation.metrics import member_scores, score
from spectaxon.io.columns import UnitOverrides
from spectaxon.io.writing import write_table
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.reading.labels import Labelled
from spectaxon.storage import atomic
from spectaxon.training.analysis import analyse
from spectaxon.training.build import build_pipeline, learns
from spectaxon.training.config import Config, MLPConfig, Options
from spectaxon.training.fit import Fitted, choose_device, describe, fit
from spectaxon.training.folds import cross_validate

log = logging.getLogger(__name__)

NOT_HPARAMS = ("experiment", "launcher", "resume", "model", "model.hidden", "model.target_width")


def run(config: Config, folder: Path, overrides: dict[str, str] | None = None) -> Options:
    """Returns the metrics. `overrides` become columns of TensorBoard's HParams tab."""
    choose_device(config.trainer.accelerator)
    dataset = load_dataset(config)
    resume = Path(config.resume) if config.resume else None
    final = fit(config, dataset, folder, resume)
    classifier = final.classifier

    folds = None
    if config.model.calibrate or (learns(config, dataset) and dataset.test is None):
        folds = cross_validate(config, dataset, folder, resume)
        classifier.temperature.fill_(folds.temperature)
    scored = dataset.test or dataset.train
    if folds and dataset.test is None:
        table, members = folds.table, folds.members
    else:
        table = classifier.classify(scored.spectra)
        members = classifier.predict(classifier.prepare(scored.spectra)).members.detach().cpu()

    metrics = score(table, scored.labels, classifier.taxonomy) | member_scores(
        members, scored.labels, classifier
    )
    metrics |= {"cross_validated": bool(folds) and dataset.test is None, "simulated": dataset.simulated}
    classifier.card.scores = dict(metrics)
    final.save()
    table["label"] = scored.labels.text
    if dataset.simulated:
        table.meta["simulated"] = True
    write_table(table, folder / "predictions.ecsv")
    _log_hyperparameters(final, config, overrides or {}, metrics)
    metrics |= {"model": describe(config), "data": config.data.name, "trained_by": final.trained_by}
    metrics |= analyse(config, dataset, final, table, metrics, folder)
    with atomic(folder / "metrics.json") as draft:
        draft.write_text(json.dumps(metrics, indent=2) + "\n")
    return metrics


def load_dataset(config: Config) -> Dataset:
    """Without the objects that the preprocessing cannot take, which the log counts by reason."""
    settings, taxonomy = config.data, config.taxonomy.build()
    if settings.name == "files":
        test = Path(settings.test) if settings.test else None
        stated = UnitOverrides(settings.wavelength_unit, settings.flux_unit)
        dataset = from_files(Path(settings.train or ""), test, taxonomy, stated)
    else:
        dataset = load_named(settings.name, taxonomy, settings.seed)

    preprocess, notes = build_pipeline(config, dataset.train.spectra), list(dataset.notes)
    rows = _usable(dataset.train, preprocess, "training", notes)
    held_out = dataset.test[_usable(dataset.test, preprocess, "test", notes)] if dataset.test else None
    if len(np.unique(dataset.train.labels.position[rows])) < 2:
        raise SpectaxonError("training needs spectra of at least two classes")
    return replace(dataset, train=dataset.train[rows], test=held_out, folds=dataset.folds[rows], notes=notes)


def _usable(labelled: Labelled, preprocess: Pipeline, role: str, notes: list[str]) -> np.ndarray:
    batch = preprocess(preprocess.on_grid(labelled.spectra))
    rows = np.flatnonzero(~batch.usable.numpy())
    reasons = Counter(next(key for key, which in batch.declined.items() if which[row]) for row in rows)
    why = "; ".join(f"{count} for {reason}" for reason, count in reasons.items())
    if len(rows) == len(labelled):
        raise SpectaxonError(f"no {role} spectrum is usable ({why}): for another range, add preprocess=plain")
    if reasons:
        notes.append(f"Left out {len(rows)} of {len(labelled)} {role} objects: {why}.")
    return np.flatnonzero(batch.usable.numpy())


def _log_hyperparameters(fitted: Fitted, config: Config, overrides: dict[str, str], metrics: Options) -> None:
    """Few columns, since the tab opens with only the first five."""
    model = config.model
    values: Options = {"model": describe(config)}
    if isinstance(model, MLPConfig):
        values |= {
            "layers": len(model.hidden),
            "nodes": max(model.hidden, default=0),
            "target_width": model.target_width,
        }
    values |= {key: value for key, value in overrides.items() if key not in NOT_HPARAMS}
    scores = {
        f"final/{key}": metrics[key] for key in ("sigma", "r", "top1", "top3") if metrics.get(key) is not None
    }
    fitted.logger.log_hyperparams(values, scores, config.trainer.max_epochs if fitted.history else 0)
    fitted.logger.close()
