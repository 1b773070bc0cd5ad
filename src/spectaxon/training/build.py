"""From a run's settings and its training set to an untrained classifier and its DataModule."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from spectaxon.classifier import Card, Classifier
from spectaxon.data.augment import Augmentation
from spectaxon.data.dataset import Dataset
from spectaxon.data.examples import Examples
from spectaxon.data.means import class_means
from spectaxon.data.module import SpectraDataModule
from spectaxon.errors import SpectaxonError
from spectaxon.instruments.gaia import BANDS as GAIA_DR3_BANDS
from spectaxon.models.mlp import MLP, gaussian_targets
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.noise import is_noise_dominated
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.reading.labels import Labelled
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy
from spectaxon.training.config import Config, MLPConfig, TemplateConfig

MAX_WEIGHTS = 2 * 10**8
PAPER_INPUT_LENGTH = 5.0  # what the gain of 150 gives the stars' 744 inputs
PROTOTYPE_WIDTH = 1.5  # subclasses


def build_pipeline(config: Config, spectra: Spectra) -> Pipeline:
    settings = config.preprocess
    grid = settings.grid
    if None in (grid.get(key, 0) for key in ("start", "stop", "step", "max_gap")):
        grid = _fit_grid(grid, spectra)
    return Pipeline(
        grid=grid, steps=settings.steps, min_coverage=settings.min_coverage, features=settings.features
    )


def learns(config: Config, dataset: Dataset) -> bool:
    """False for the published class means as they are: then every object can be a test object."""
    model = config.model
    return (
        isinstance(model, MLPConfig)
        or model.refine
        or _template_source(config, model, dataset) != "published"
    )


def build(config: Config, dataset: Dataset, device: torch.device) -> tuple[Classifier, SpectraDataModule]:
    taxonomy, train = config.taxonomy.build(), dataset.train
    preprocess = build_pipeline(config, train.spectra).to(device)
    means = config.taxonomy.means
    published = preprocess.on_grid(class_means(means, taxonomy.classes)) if means else None
    augment = Augmentation(config.seed, published, **config.augment.model_dump()) if config.augment else None
    if augment and not taxonomy.ordered:  # such classes have nothing between them
        augment.steps.pop("blend", None)
    data = SpectraDataModule(train, dataset.test, preprocess, ordered=taxonomy.ordered, augment=augment)
    examples = data.examples(train)
    card = Card(
        kind="reflectance" if means or (train.spectra.kind == "reflectance").all() else "",
        gaia_dr3=_is_gaia(train),
        simulated=dataset.simulated,
        rough=bool(is_noise_dominated(examples.batch).float().mean() > 0.02),
        trained_range=[float(train.labels.position.min()), float(train.labels.position.max())],
        credits=dataset.credits,
    )

    model: MLP | TemplateClassifier
    completed = augment.complete(examples) if augment else examples
    prototypes = _class_means(completed, smooth=taxonomy.ordered)
    if isinstance(config.model, MLPConfig):
        sample = data.epochs().draw(0)
        model = _mlp(config.model, sample.batch, len(taxonomy.classes), config.seed)
        card = replace(card, measures_ebv=bool(sample.ebv.isfinite().any()))
    else:
        source = _template_source(config, config.model, dataset)
        if published is not None and source == "published":
            prototypes, card = (
                published,
                replace(card, credits=f"{(means or {}).get('credits', '')} {card.credits}"),
            )
        model = _template(config.model, source, examples, prototypes, preprocess, taxonomy)

    classifier = Classifier(preprocess, model, taxonomy, card).to(device)
    classifier.prototypes.copy_(torch.where(prototypes.good, prototypes.flux, torch.nan))
    if not (augment and "impostors" in augment.steps and isinstance(model, MLP) and not model.paper):
        classifier.distance_limit.fill_(_distance_limit(classifier, preprocess(examples.batch)))
    return classifier, data


def _fit_grid(grid: dict, spectra: Spectra) -> dict:
    """What is null becomes the typical training spectrum's range and step, with at most 1,000 pixels."""
    axes = [axis for one in spectra[:: len(spectra) // 200 + 1] if len(axis := one.wavelength[one.good]) > 1]
    if not axes:
        raise SpectaxonError("the training spectra hold no usable data")
    first, last, native = np.median(
        [(axis[0], axis[-1], np.median(np.diff(axis))) for axis in axes], 0
    ).tolist()
    start, stop = grid.get("start") or first, grid.get("stop") or last
    step = grid.get("step") or max(native, (stop - start) / 1000)
    return grid | {
        "start": start,
        "stop": stop,
        "step": step,
        "max_gap": grid.get("max_gap") or 5 * max(step, native),
    }


def _is_gaia(labelled: Labelled) -> bool:
    return bool(labelled.spectra.sampled_at(GAIA_DR3_BANDS).mean() > 0.5)


def _mlp(settings: MLPConfig, inputs: Batch, n_classes: int, seed: int) -> MLP:
    widths = np.array([inputs.flux.shape[1], *settings.hidden, n_classes])
    if settings.members * (widths[1:] @ widths[:-1]) > MAX_WEIGHTS:
        raise SpectaxonError(f"more than {MAX_WEIGHTS:,} weights: lower model.members or model.hidden")
    mlp = MLP(
        int(widths[0]),
        n_classes,
        hidden=settings.hidden,
        members=settings.members,
        design=settings.design,
        seed=seed,
    )
    if settings.gain:
        mlp.gain.fill_(settings.gain)
        return mlp
    values = torch.where(inputs.good, inputs.flux, torch.nan).cpu()
    centre = values.nanmean(0).nan_to_num()
    spread = (values - centre).square().nanmean(0).sqrt().nan_to_num()
    length = min(PAPER_INPUT_LENGTH / widths[0] ** 0.5, 1) if mlp.paper else 1
    mlp.centre.copy_(centre)
    # An input that never varies in training must not count for much, or at all, later.
    mlp.gain.copy_(
        torch.where(spread > 1e-5 * spread.max(), length / spread.clamp(min=0.1 * spread.median()), 0)
    )
    return mlp


def _template_source(config: Config, settings: TemplateConfig, dataset: Dataset) -> str:
    available = config.taxonomy.means is not None and not _is_gaia(dataset.train)
    if settings.templates == "published" and not available:
        raise SpectaxonError(
            "no published class means fit this taxonomy and this data's scale: use model.templates=means"
        )
    if settings.templates != "auto":
        return settings.templates
    return "published" if available else "standards" if config.taxonomy.notation == "mk" else "means"


def _template(
    settings: TemplateConfig,
    source: str,
    examples: Examples,
    means: Batch,
    preprocess: Pipeline,
    taxonomy: Taxonomy,
) -> TemplateClassifier:
    if preprocess.options["features"]:
        raise SpectaxonError("a recipe is for model=mlp: leave out `recipe` or `model`")
    owners: Tensor = torch.arange(len(taxonomy.classes), device=means.flux.device)
    if source == "standards":
        means, owners = examples.batch, examples.share.argmax(1)
    templates = preprocess(means)
    if not templates.usable.any():
        raise SpectaxonError(
            "the class means do not cover these bands: choose others, or model.templates=means"
        )
    owners, templates = owners[templates.usable], templates[templates.usable].float()
    return TemplateClassifier(
        templates.flux,
        scale=settings.scale,
        sharpness=settings.sharpness,
        owners=owners.tolist(),
        n_classes=len(taxonomy.classes),
        known=templates.good,
    )


def _class_means(examples: Examples, *, smooth: bool) -> Batch:
    """Ordered classes borrow from their neighbours, since many have one standard or none."""
    batch = examples.batch
    share = (
        gaussian_targets(examples.position, examples.share.shape[1], PROTOTYPE_WIDTH)
        if smooth
        else examples.share
    )
    share = share.to(batch.flux.dtype)
    weight = share.T @ batch.good.to(share.dtype)
    return Batch(batch.wavelength, share.T @ batch.flux / weight.clamp(min=1e-9), weight > 0.02)


def _distance_limit(classifier: Classifier, training: Batch) -> float:
    """Well beyond the distance from their class of all but the oddest training objects."""
    return 2.5 * float(classifier.distance_to_prototypes(training[training.usable]).quantile(0.98))
