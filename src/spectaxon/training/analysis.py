"""Which report a run gets, and the baselines that the papers' reports need."""

from dataclasses import replace
from pathlib import Path

import torch
from astropy.table import Table

from spectaxon.classifier.classifier import Classifier
from spectaxon.data.dataset import Dataset
from spectaxon.evaluation.metrics import SHOWN, Scores, score, summary
from spectaxon.evaluation.report import Report, error_curves
from spectaxon.evaluation.targets import report_target
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.ordered import Ordered
from spectaxon.papers import asteroids, stars, systems
from spectaxon.preprocess.pipeline import Options
from spectaxon.training.build import build
from spectaxon.training.fit import Fitted
from spectaxon.training.settings import Config, NetworkConfig, TemplateConfig
from spectaxon.training.targets import make_head


def analyse(
    config: Config, dataset: Dataset, fitted: Fitted, table: Table, metrics: Scores, folder: Path
) -> Scores:
    """Writes `report.txt` and the figures. Returns the figures that belong in `metrics.json` too."""
    classifier, scored = fitted.classifier, dataset.test or dataset.train
    report = Report(
        folder, simulated=dataset.simulated, caption=_caption(classifier, metrics), pdf=config.pdf
    )
    report.say(
        *dataset.notes, summary(metrics, classifier.heads), "Intervals hold 95% of bootstrap resamples."
    )
    report.say(f"{dataset.credits} {dataset.terms}".strip())
    has_mk_types = "class" in scored.labels and config.taxonomy.notation == "mk"
    if fitted.history:
        error_curves(report, fitted.history, "figure2_error" if has_mk_types else "error")

    extra: Scores = {}
    for name, texts in scored.labels.items():
        head, rows = classifier.heads[name], texts != ""
        if not (rows.any() and head.is_shown):
            continue
        if name == "class" and isinstance(head, Ordered) and has_mk_types:
            extra |= _stellar(report, config, dataset, classifier, head, table, metrics)
        elif name == "class" and isinstance(head, Categorical) and config.taxonomy.complexes:
            extra |= asteroids.analyse(report, classifier, head, scored[rows], table[rows])
        else:
            report_target(report, head, table[rows], texts[rows])
    if isinstance(config.model, TemplateConfig) and not config.model.refine:
        asteroids.beside_the_paper(report, config.data.name, metrics | extra)
    if config.compare:
        rivals = {}
        for name, bands in config.compare.items():
            rivals[name] = _templates(_with_bands(config, bands), dataset, "auto")
        extra |= systems.compare(report, rivals, scored, config.seed)
    report.save()
    return extra


def _caption(classifier: Classifier, metrics: Scores) -> str:
    """The sample's size, and the first target's main score."""
    head = classifier.main_head
    title, style = SHOWN.get(head.headline, (head.headline, ".3g"))
    value, how = (
        metrics.get(head.key(head.headline)),
        "cross-validated" if metrics["cross_validated"] else "scored",
    )
    return f"{metrics['n_test']:,} objects {how}" + (
        f"; {title} {value:{style}}" if value is not None else ""
    )


def _stellar(
    report: Report,
    config: Config,
    dataset: Dataset,
    classifier: Classifier,
    head: Ordered,
    table: Table,
    metrics: Scores,
) -> Scores:
    parts = [part for part in (dataset.train, dataset.test) if part]
    table = table[parts[-1].labels["class"] != ""]
    atlas = [part[part.labels["class"] != ""] for part in parts]
    extra: Scores = {}
    results = {stars.DISTANCE: table}
    if isinstance(config.model, NetworkConfig):
        results = {stars.NETWORK: table}
        if dataset.test and not config.preprocess.features:
            baseline = _templates(config, dataset, "standards")
            results = {stars.DISTANCE: baseline.classify(atlas[-1].spectra)} | results
            test = replace(atlas[-1], labels={"class": atlas[-1].labels["class"]})
            extra["metric_distance"] = score(results[stars.DISTANCE], test, baseline.heads)
    return extra | stars.analyse(report, classifier, head, atlas, results, metrics | extra)


def _templates(config: Config, dataset: Dataset, source: str) -> Classifier:
    """The papers' nearest-template method for the target `class`, with the run's preprocessing."""
    settings = TemplateConfig(
        name="template",
        templates=source,  # type: ignore[arg-type]
        scale=config.preprocess.template_scale,
        sharpness=1.0,
        refine=False,
        calibrate=False,
        learning_rate=1.0,
        ramp_epochs=0,
        decay_epochs=None,
        batch_size=1,
    )
    changes = {"model": settings, "targets": ["class"], "augment": None, "init": None, "freeze": None}
    plain, texts = config.model_copy(update=changes), dataset.train.labels["class"]
    train = replace(dataset.train, labels={"class": texts})[texts != ""]
    standards = Dataset(train=train, heads={"class": make_head(plain, "class", texts)})
    classifier, _ = build(plain, standards, torch.device("cpu"))
    classifier.prototypes.limit.fill_(torch.inf)
    return classifier


def _with_bands(config: Config, bands: Options) -> Config:
    grid = {"name": "passbands", "bands": bands, "span": config.data.span_nm}
    preprocess = config.preprocess.model_copy(update={"grid": grid, "features": None})
    return config.model_copy(update={"preprocess": preprocess})
