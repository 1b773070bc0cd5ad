"""A new template classifier, from a run's settings."""

import torch

from spectaxon.data.dataset import Dataset
from spectaxon.data.examples import Examples
from spectaxon.errors import SpectaxonError
from spectaxon.instruments.registry import INSTRUMENTS, identify
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.training.settings import Config, TemplateConfig


def template_source(config: Config, dataset: Dataset) -> str:
    """Where the templates come from: `published` class means, the training set's `means`, or `standards`."""
    assert isinstance(config.model, TemplateConfig)
    own_scale = any(INSTRUMENTS[name].own_scale for name in set(identify(dataset.train.spectra)) if name)
    available = config.taxonomy.means is not None and config.targets[0] == "class" and not own_scale
    if config.model.templates == "published" and not available:
        raise SpectaxonError(
            "no published class means fit this taxonomy and this data's scale: use model.templates=means"
        )
    if config.model.templates != "auto":
        return config.model.templates
    if available:
        return "published"
    # Standards cannot be refined: each training object matches its own template exactly.
    has_mk_types = config.taxonomy.notation == "mk" and config.targets[0] == "class"
    return "standards" if has_mk_types and not config.model.refine else "means"


def new_templates(
    settings: TemplateConfig, source: str, examples: Examples, means: Batch, preprocess: Pipeline
) -> TemplateClassifier:
    """From every one of `examples` if the `source` is `standards`, and else from the classes' `means`."""
    head = examples.main_head
    if preprocess.options["features"]:
        raise SpectaxonError("a recipe is for model=mlp: leave out `recipe` or `model`")
    if len(examples.heads) > 1 or head.classes_in() is None:
        raise SpectaxonError("templates take one target, of classes: use model=robust for these targets")
    owners = torch.arange(head.size, device=means.flux.device)
    if source == "standards":
        means, owners = examples.batch, examples.targets[head.name].argmax(1)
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
        n_classes=head.size,
        known=templates.good,
        target=head.name,
    )
