"""Which of the papers' analyses a run gets, and the baselines that they need."""

from dataclasses import replace
from pathlib import Path

import torch
from astropy.table import Table

from spectaxon.classifier import Classifier
from spectaxon.data.dataset import Dataset
from spectaxon.evaluation import asteroids, stars, systems
from spectaxon.evaluation.metrics import score, summary
from spectaxon.evaluation.report import Report, error_curves
from spectaxon.training.build import build
from spectaxon.training.config import Config, Options, TemplateConfig
from spectaxon.training.fit import Fitted


def analyse(
    config: Config, dataset: Dataset, fitted: Fitted, table: Table, metrics: Options, folder: Path
) -> Options:
    """Writes `report.txt` and the figures. Returns the figures that belong in `metrics.json` too."""
    classifier, scored = fitted.classifier, dataset.test or dataset.train
    report = Report(folder, simulated=dataset.simulated)
    report.say(*dataset.notes, summary(metrics), dataset.credits)
    extra: Options = {"notes": dataset.notes}
    if fitted.history:
        error_curves(report, fitted.history, "figure2_error" if classifier.taxonomy.ordered else "error")
    if classifier.taxonomy.ordered:
        distance = None
        if config.model.name == "mlp" and dataset.test and not config.preprocess.features:
            distance = _templates(config, dataset, "standards").classify(scored.spectra)
            extra["metric_distance"] = score(distance, scored.labels, classifier.taxonomy)
        extra |= stars.analyse(
            report, classifier, dataset.train, dataset.test, table, distance, metrics | extra
        )
    else:
        extra |= asteroids.analyse(report, classifier, scored, table)
        if config.compare:
            rivals = {
                name: _templates(_with_bands(config, bands), dataset, "auto")
                for name, bands in config.compare.items()
            }
            extra |= systems.compare(report, rivals, scored, config.seed)
    report.save()
    return extra


def _templates(config: Config, dataset: Dataset, source: str) -> Classifier:
    """The papers' nearest-template method, with the run's preprocessing."""
    fixed = {"refine": False, "calibrate": False, "sharpness": 1.0, "scale": config.preprocess.template_scale}
    settings = TemplateConfig.model_construct(name="template", templates=source, **fixed)  # type: ignore[arg-type]
    plain = config.model_copy(update={"model": settings, "augment": None})
    classifier, _ = build(plain, replace(dataset, test=None), torch.device("cpu"))
    classifier.distance_limit.fill_(torch.inf)
    return classifier


def _with_bands(config: Config, bands: Options) -> Config:
    grid = {"name": "passbands", "bands": bands, "span": config.data.span_nm}
    preprocess = config.preprocess.model_copy(update={"grid": grid, "features": None})
    return config.model_copy(update={"preprocess": preprocess})
