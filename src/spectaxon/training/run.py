"""One run: load the data, train, score, and write the report."""

import json
import secrets
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from spectaxon.classifier.classifier import Classifier
from spectaxon.classifier.explanation import usual_distances
from spectaxon.data.dataset import Dataset
from spectaxon.data.files import from_files
from spectaxon.data.sets import load_named
from spectaxon.errors import SpectaxonError, checks_keywords
from spectaxon.evaluation.metrics import Scores, member_scores, resampled_scores, with_intervals
from spectaxon.io.columns import ReadOptions
from spectaxon.io.writing import write_table
from spectaxon.preprocess.pipeline import Options, Pipeline
from spectaxon.reading.labelled import Labelled
from spectaxon.storage import atomic
from spectaxon.training import loggers
from spectaxon.training.analysis import analyse
from spectaxon.training.build import build_pipeline, learns
from spectaxon.training.config import compose
from spectaxon.training.fit import Fitted, describe, fit
from spectaxon.training.folders import claimed
from spectaxon.training.folds import calibrate, fit_folds, members_of, out_of_fold
from spectaxon.training.overrides import by_key
from spectaxon.training.settings import Config, NetworkConfig
from spectaxon.training.targets import make_head, stated_taxonomies
from spectaxon.training.trainer import choose_device, claim_rank

NOT_HPARAMS = ("experiment", "launcher", "resume", "model", "model.hidden", "model.target_width")
MOST_EMBEDDED = 2000
FINAL_SCORES = ("sigma", "r", "top1", "top3")

Loaded = dict[str, Dataset]  # the last data set that was read, under its settings


@dataclass(frozen=True)
class Run:
    """What a run made. On a rank that writes no files, there is only the classifier."""

    classifier: Classifier
    metrics: Scores  # as in `metrics.json`
    headline: Options  # the first target's main score on each resample, for comparing runs


@checks_keywords
def train(*overrides: str, folder: str | Path | None = None) -> Classifier:
    """Trains as `spectaxon train` does with these overrides, and returns the classifier.

        classifier = spectaxon.train("data=iue", "model.hidden=[60]")

    The checkpoint, the report and the curves go into `folder`: by default a new one under `outputs/`.
    The scores are in `classifier.card.scores`.
    """
    if not all(isinstance(override, str) for override in overrides):
        raise SpectaxonError('give each setting as text, such as "model.hidden=[60]"')
    typed = by_key(overrides)
    folder = Path(folder or typed.pop("hydra.run.dir", "") or Path("outputs", unique_name()))
    return run(compose(*overrides), folder, typed).classifier.eval()


def unique_name() -> str:
    """For a run's folder: the time, and enough chance to tell apart runs that start together."""
    return f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"


def run(
    config: Config, folder: Path, overrides: dict[str, str] | None = None, loaded: Loaded | None = None
) -> Run:
    """Trains and scores, and writes everything into `folder`. `overrides` go to the loggers.

    `loaded` keeps the data set for the next run.
    """
    with claimed(folder, resume=config.resume) if claim_rank(config.trainer) else nullcontext():
        return _run(config, folder, overrides, loaded)


def _run(config: Config, folder: Path, overrides: dict[str, str] | None, loaded: Loaded | None) -> Run:
    choose_device(config.trainer.accelerator)
    dataset = load_dataset(config, loaded)
    resume = Path(config.resume) if config.resume else None
    final = fit(config, dataset, folder, resume)
    classifier = final.classifier

    calibrates = config.model.calibrate or any(head.is_calibrated for head in dataset.heads.values())
    cross_validated = dataset.test is None and (calibrates or learns(config, dataset))
    fits = fit_folds(config, dataset, folder, resume) if calibrates or cross_validated else {}
    if not claim_rank(config.trainer):
        return Run(classifier, {}, {})
    classifier.card.usual_distances = usual_distances(classifier, dataset.train.spectra)
    for fitted in fits.values():
        fitted.classifier.card.usual_distances = classifier.card.usual_distances
    if fits:
        folds = out_of_fold(config, dataset, fits)
        calibrate(config, classifier, folds.members, dataset.train)
    scored = dataset.test or dataset.train
    if cross_validated:
        table, members = folds.table, folds.members
    else:
        table, members = classifier.classify(scored.spectra), members_of(classifier, scored.spectra)

    resampled, main = resampled_scores(table, scored, classifier.heads), classifier.main_head
    metrics = with_intervals(table, resampled)
    metrics |= member_scores(members[main.name], scored.labels[main.name], main)
    metrics |= {"cross_validated": cross_validated, "simulated": dataset.simulated}
    metrics |= _validation_scores(classifier, dataset.validation)
    classifier.card.scores = dict(metrics)
    final.save()

    for name, texts in scored.labels.items():
        table[classifier.heads[name].key("label")] = texts
    if dataset.simulated:
        table.meta["simulated"] = True
    write_table(table, folder / "predictions.ecsv")
    metrics |= {"model": describe(config), "data": config.data.name, "trained_by": final.trained_by}
    metrics |= {"overrides": overrides or {}, "notes": dataset.notes}
    metrics |= analyse(config, dataset, final, table, metrics, folder)
    loggers.add_figures(final.loggers, folder)
    shown = scored[np.arange(len(scored))[:: len(scored) // MOST_EMBEDDED + 1]]
    loggers.add_embedding(
        final.loggers, partial(classifier.embed, shown.spectra), shown.spectra.name, shown.labels[main.name]
    )
    _close_loggers(final, config, overrides or {}, metrics)
    with atomic(folder / "metrics.json") as draft:
        draft.write_text(json.dumps(metrics, indent=2) + "\n")
    key = main.key(main.headline)
    headline = {
        "name": key,
        "higher_is_better": main.higher_is_better,
        "objects": [
            f"{name} {label}" for name, label in zip(table["name"], scored.labels[main.name], strict=True)
        ],
        "resampled": resampled.get(key, np.array([np.nan])).tolist(),
    }
    return Run(classifier, metrics, headline)


def load_dataset(config: Config, loaded: Loaded | None = None) -> Dataset:
    """The run's objects, without those that have no label or that the preprocessing cannot take."""
    settings, loaded = config.data, {} if loaded is None else loaded
    key = repr((settings, config.taxonomy, stated_taxonomies(config)))
    if key not in loaded:
        loaded.clear()
        loaded[key] = _read(config)
    dataset = loaded[key]
    for name in config.targets:
        if name not in dataset.train.labels:
            known = ", ".join(dataset.train.labels)
            raise SpectaxonError(f"data={settings.name} has no labels for the target {name}; it has: {known}")

    preprocess, notes = build_pipeline(config, dataset.train.spectra), list(dataset.notes)
    parts, rows = {}, {}
    for role, part in dataset.parts.items():
        part = replace(
            part, labels={name: part.labels.get(name, np.full(len(part), "")) for name in config.targets}
        )
        rows[role] = _usable(part, preprocess, role, notes)
        parts[role] = part[rows[role]]
    heads = {}
    for name in config.targets:
        heads[name] = make_head(config, name, np.concatenate([part.labels[name] for part in parts.values()]))
        keys = heads[name].sort_key(parts["training"].labels[name])
        if len(np.unique(keys[np.isfinite(keys)])) < 2:
            raise SpectaxonError(f"training needs spectra of at least two classes, or values, of {name}")

    dataset = replace(
        dataset.training_on(rows["training"]),
        train=parts["training"],
        validation=parts.get("validation"),
        test=parts.get("test"),
        heads=heads,
        notes=notes,
    )
    if settings.validation and not dataset.validation:
        dataset = dataset.with_validation(settings.validation, settings.seed)
        notes.append(f"Held out {len(dataset.validation or [])} training objects for validation.")
    return dataset


def _read(config: Config) -> Dataset:
    settings = config.data
    if settings.name != "files":
        return load_named(settings.name, config.taxonomy.build(), settings.seed)
    test = Path(settings.test) if settings.test else None
    units = ReadOptions(settings.wavelength_unit, settings.flux_unit, settings.columns)
    return from_files(Path(settings.train or ""), test, stated_taxonomies(config), units)


def _usable(labelled: Labelled, preprocess: Pipeline, role: str, notes: list[str]) -> np.ndarray:
    """The rows to keep. Adds a note that counts the others by reason."""
    reasons = np.where(labelled.has_label, "", "having no label").astype(object)
    for reason, which in preprocess(preprocess.on_grid(labelled.spectra)).declined.items():
        reasons[which.numpy() & (reasons == "")] = reason
    left_out = Counter(reasons[reasons != ""])
    why = "; ".join(f"{count} for {reason}" for reason, count in left_out.items())
    if left_out.total() == len(labelled):
        raise SpectaxonError(f"no {role} spectrum is usable ({why}): for another range, add preprocess=plain")
    if left_out:
        notes.append(f"Left out {left_out.total()} of {len(labelled)} {role} objects: {why}.")
    return np.flatnonzero(reasons == "")


def _validation_scores(classifier: Classifier, validation: Labelled | None) -> Scores:
    """The first target's error, which a sweeper minimises."""
    head = classifier.main_head
    if not validation or not (validation.labels[head.name] != "").any():
        return {}
    labelled = validation[validation.labels[head.name] != ""]
    error = head.error(classifier.classify(labelled.spectra), labelled.labels[head.name])
    return {"n_validation": len(labelled), "validation_error": error}


def _close_loggers(fitted: Fitted, config: Config, overrides: dict[str, str], metrics: Scores) -> None:
    """With few settings, since TensorBoard's HParams tab opens with only the first five."""
    model = config.model
    settings: Options = {"model": describe(config)}
    if isinstance(model, NetworkConfig):
        settings["layers"], settings["nodes"] = len(model.hidden), max(model.hidden, default=0)
        settings["target_width"] = model.target_width
    settings |= {key: value for key, value in overrides.items() if key not in NOT_HPARAMS}
    keys = [head.key(score) for head in fitted.classifier.heads.values() for score in FINAL_SCORES]
    scores = {
        f"final/{key}": metrics[key] for key in (*keys, "validation_error") if metrics.get(key) is not None
    }
    last_epoch = max((points[-1][0] for points in fitted.history.values()), default=0)
    loggers.close(fitted.loggers, settings, scores, last_epoch)
