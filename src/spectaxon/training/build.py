"""From a run's settings and its data set to an untrained classifier and its DataModule."""

import copy

import numpy as np
import torch

from spectaxon.classifier.card import Card, Domain
from spectaxon.classifier.classifier import Classifier
from spectaxon.classifier.prototypes import Prototypes
from spectaxon.data.augment.augmentation import Augmentation
from spectaxon.data.dataset import Dataset
from spectaxon.data.examples import Examples
from spectaxon.data.means import class_means
from spectaxon.data.module import SpectraDataModule
from spectaxon.errors import SpectaxonError
from spectaxon.instruments.registry import identify
from spectaxon.models.heads.no_class import NO_CLASS
from spectaxon.models.model import Model
from spectaxon.models.network import Network
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.curves import to_curves
from spectaxon.preprocess.grids import fitted_grid
from spectaxon.preprocess.noise import is_noise_dominated
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.spectrum import Kind, Spectra
from spectaxon.training import finetune
from spectaxon.training.networks import new_network, standardise_inputs
from spectaxon.training.settings import Config, NetworkConfig
from spectaxon.training.templates import new_templates, template_source

MOST_PIXELS = 1000  # of a grid that is taken from the spectra
ROUGH_SHARE = 0.02


def build(config: Config, dataset: Dataset, device: torch.device) -> tuple[Classifier, SpectraDataModule]:
    """An untrained classifier on `device`, and the DataModule that shares its preprocessing."""
    source = finetune.load_source(config) if config.init and not config.resume else None
    preprocess = build_pipeline(config, dataset.train.spectra).to(device)
    published = _published_means(config, preprocess)
    data, label_ranges = _data_module(config, dataset, preprocess, published, source)
    examples, loader = data.training_examples(), data.train_dataloader()
    card = Card(
        domain=_domain(config, dataset.train.spectra, examples, preprocess, label_ranges),
        chosen=config.chosen,
        weighs_errors=True,
        simulated=dataset.simulated,
        credits=dataset.credits,
        terms=dataset.terms,
        augment=config.augment.model_dump() if config.augment else None,
    )

    model: Model
    means = _means_by_kind(loader.examples)
    if isinstance(config.model, NetworkConfig):
        model = new_network(config.model, preprocess.n_inputs, list(data.heads.values()), config.seed)
        standardise_inputs(model, config.model, loader.sample())
    else:
        origin = template_source(config, dataset)
        if origin == "published":
            assert published is not None and config.taxonomy.means
            means, card.credits = published, f"{config.taxonomy.means.get('credits', '')} {card.credits}"
        model = new_templates(config.model, origin, examples, means, preprocess)

    prototypes = Prototypes(torch.where(means.good, means.flux, torch.nan))
    classifier = Classifier(preprocess, model, list(data.heads.values()), prototypes, card)
    if source:
        _start_from(source, classifier, config)
    if config.freeze:
        classifier.model.get_submodule(config.freeze).requires_grad_(False)
    classifier.to(device)
    if NO_CLASS not in data.heads:
        prototypes.set_limit(preprocess(examples.batch), preprocess, classifier.model.scale)
        if source and source.prototypes.limit.isfinite():  # a few new objects lie closer than their like will
            prototypes.limit.clamp_(min=float(source.prototypes.limit))
    return classifier, data


def build_pipeline(config: Config, spectra: Spectra) -> Pipeline:
    """The run's preprocessing. What its grid leaves null comes from the training `spectra`."""
    settings, grid = config.preprocess, config.preprocess.grid
    if any(grid.get(key, 0) is None for key in ("start", "stop", "step", "max_gap")):
        grid = fitted_grid(grid, spectra, MOST_PIXELS)
    if grid.get("name") == "passbands" and any(isinstance(band, str) for band in grid["bands"].values()):
        grid = grid | {"name": "curves", "bands": to_curves(grid["bands"])}
    return Pipeline(
        grid=grid, steps=settings.steps, min_coverage=settings.min_coverage, features=settings.features
    )


def learns(config: Config, dataset: Dataset) -> bool:
    """False for the published class means as they are: then every object can be a test object."""
    if isinstance(config.model, NetworkConfig) or config.model.refine:
        return True
    return template_source(config, dataset) != "published"


def _data_module(
    config: Config, dataset: Dataset, preprocess: Pipeline, published: Batch | None, source: Classifier | None
) -> tuple[SpectraDataModule, dict[str, list[float]]]:
    """With heads that are fitted to the training labels, and the range of those labels."""
    heads, model = copy.deepcopy(dataset.heads), config.model
    augment = Augmentation(published, **config.augment.model_dump()) if config.augment else None
    if augment and isinstance(model, NetworkConfig) and model.design == "softmax":
        heads |= {head.name: head for head in augment.heads(heads)}
    if source:
        finetune.inherit_scales(heads, source)
    made_up = augment.label_ranges if augment else {}
    label_ranges = {name: ends for name, ends in made_up.items() if name in heads}
    for name, texts in dataset.train.labels.items():
        if not (texts != "").any():
            raise SpectaxonError(
                f"too few training objects have a label for {name}: add more, or leave it out"
            )
        if label_range := heads[name].fit(texts):
            label_ranges[name] = label_range
    # For the recipes one order for all members is cheaper, and augmentation varies the batches anyway.
    orders = model.members if isinstance(model, NetworkConfig) and model.design == "paper" else 1
    data = SpectraDataModule(
        dataset,
        preprocess,
        heads,
        augment=augment,
        batch_size=model.batch_size,
        orders=orders,
        seed=config.seed,
    )
    return data, label_ranges


def _published_means(config: Config, preprocess: Pipeline) -> Batch | None:
    taxonomy = config.taxonomy
    if not (taxonomy.means and taxonomy.classes and config.targets[0] == "class"):
        return None
    return preprocess.on_grid(class_means(taxonomy.means, taxonomy.classes))


def _domain(
    config: Config, spectra: Spectra, examples: Examples, preprocess: Pipeline, ranges: dict[str, list[float]]
) -> Domain:
    kind: Kind = "reflectance" if config.taxonomy.means else ""
    if len(set(spectra.kind)) == 1 and spectra.kind[0]:
        kind = spectra.kind[0]
    instruments, counts = np.unique(identify(spectra), return_counts=True)
    taxonomy = examples.main_head.classes_in()
    return Domain(
        kind=kind,
        range=list(preprocess.range),
        instrument=instruments[counts.argmax()],
        taxonomy=taxonomy.name if taxonomy else "",
        keyword=taxonomy.keyword if taxonomy else "",
        label_ranges=ranges,
        rough=bool(is_noise_dominated(examples.batch).float().mean() > ROUGH_SHARE),
    )


def _start_from(source: Classifier, classifier: Classifier, config: Config) -> None:
    if isinstance(classifier.model, Network) and isinstance(source.model, Network):
        finetune.inherit_weights(classifier.model, source.model)
    elif classifier.main_head.inherits(source.main_head):
        classifier.model = source.model
    else:
        raise SpectaxonError(f"the templates of init={config.init} are for other classes: leave out init")
    finetune.inherit_knowledge(classifier, source)


def _means_by_kind(examples: Examples) -> Batch:
    """The mean spectrum of each class of the first target, or of each stretch of its values."""
    batch, head = examples.batch, examples.main_head
    class_weights = head.kinds_of_object(examples.targets[head.name]).to(batch.flux.dtype)
    weight = class_weights.T @ batch.good.to(batch.flux.dtype)
    return Batch(batch.wavelength, class_weights.T @ batch.flux / weight.clamp(min=1e-9), weight > 0.02)
