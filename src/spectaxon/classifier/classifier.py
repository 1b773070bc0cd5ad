"""Preprocessing, a model and its heads together: what users hold, and what a checkpoint keeps."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from astropy.table import Table
from numpy.typing import ArrayLike
from torch import Tensor, nn

from spectaxon.classifier import checkpoint
from spectaxon.classifier.card import Card
from spectaxon.classifier.checks import Findings, Noise, examine, noise_within
from spectaxon.classifier.portraits import portraits
from spectaxon.classifier.prediction import Prediction, predict
from spectaxon.classifier.prototypes import Prototypes
from spectaxon.classifier.results import result_columns
from spectaxon.classifier.runs import results_of
from spectaxon.drawing.portrait import to_figure
from spectaxon.errors import SpectaxonError, checks_keywords, one_line
from spectaxon.models.backbones import OWN, Factory, locate
from spectaxon.models.heads.head import Head, ResultColumns, to_array
from spectaxon.models.heads.registry import head_class
from spectaxon.models.model import Estimate, Model
from spectaxon.models.network import Network
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.pipeline import Options, Pipeline
from spectaxon.preprocess.samples import Samples
from spectaxon.reading.sources import Source, batches
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Classifier(nn.Module):
    """From spectra to a result table. `spectaxon.load` and `spectaxon.train` return one.

        classifier = spectaxon.load("iue")
        table = classifier.classify("iue_downloads/")

    Attributes:
        preprocess: From `Spectra` to the model's inputs.
        model: A network or templates.
        heads: By target, what turns the model's estimates into result columns.
        prototypes: The classes' mean spectra.
        card: The model's domain, credits and scores.
    """

    def __init__(
        self, preprocess: Pipeline, model: Model, heads: Sequence[Head], prototypes: Prototypes, card: Card
    ) -> None:
        super().__init__()
        self.preprocess, self.model, self.prototypes, self.card = preprocess, model, prototypes, card
        self.heads = {head.name: head for head in heads}
        self.name = self.checksum = ""  # of the checkpoint that it was loaded from
        self.default_model: Callable[[str], str] | None = None  # for an instrument, to suggest in a refusal

    @property
    def main_head(self) -> Head:
        """That of the first target."""
        return next(iter(self.heads.values()))

    @property
    def taxonomy(self) -> Taxonomy | None:
        """The classes of the first target, unless that is a number."""
        return self.main_head.classes_in()

    def classify(
        self, source: Source, flux: ArrayLike | None = None, *, all_classes: bool = False, **options: object
    ) -> Table:
        """A row per object, from `Spectra`, paths, a specutils-like object, or wavelengths and `flux`.

        `all_classes` adds every class's probability. `options` go to `spectaxon.read` for paths, and to
        `Spectra.from_arrays` for arrays.
        """
        return results_of(
            ((self, spectra) for spectra in batches(source, flux, options)), all_classes=all_classes
        )

    @torch.no_grad()
    def plot(self, source: Source, flux: ArrayLike | None = None, **options: object) -> Figure:
        """The figure of `classify --plot`, for the first object of what `classify` takes."""
        spectrum = next(iter(batches(source, flux, options)))[0]
        if not spectrum.good.any():
            raise SpectaxonError(
                f"{spectrum.name[0]} cannot be drawn: {spectrum.problem[0] or 'no usable data'}"
            )
        prediction = self.predict(spectrum)
        return to_figure(portraits(self, prediction, self.columns_of(prediction), 1)[0])

    @torch.no_grad()
    def embed(self, source: Source, flux: ArrayLike | None = None, **options: object) -> np.ndarray:
        """[objects, features]: all members' last hidden layers, or what templates are compared with."""
        parts = []
        for spectra in batches(source, flux, options):
            for chunk in self.chunks(spectra):
                inputs = self.preprocess.inputs(self.preprocess(self.preprocess.on_grid(chunk)))
                with evaluating(self.model):
                    parts.append(to_array(self.model.embed(inputs.flux, inputs.good)))
        return np.concatenate(parts)

    def columns_of(self, prediction: Prediction, *, all_classes: bool = False) -> ResultColumns:
        """The result columns of what `predict` returned."""
        return result_columns(
            prediction, self.heads, self.card.domain.taxonomy, self.name, all_classes=all_classes
        )

    def chunks(self, spectra: Spectra) -> Iterator[Spectra]:
        """`spectra`, in as many at a time as the model should be given."""
        return spectra.chunks(least_length=max(self.preprocess.n_inputs // 4, *self.prototypes.flux.shape))

    def prepare(self, spectra: Spectra) -> Batch:
        """`spectra` preprocessed, with the objects marked that this classifier must not be asked about."""
        return self.examined(spectra)[0]

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """From a batch that `prepare` returned to each target's answer, with gradients.

        An answer is probabilities [objects, classes], or numbers [objects]. No object is declined here.
        """
        estimates = self.estimates(batch)
        return {name: head.answer(estimates[name].members) for name, head in self.heads.items()}

    def estimates(self, batch: Batch) -> dict[str, Estimate]:
        """What the model says of each target, for a batch that `prepare` returned."""
        inputs = self.preprocess.inputs(batch)
        with evaluating(self.model):
            return self.model.predict(inputs.flux, inputs.good)

    def predict(self, spectra: Spectra) -> Prediction:
        """The estimates for `spectra`, with the reasons to withhold or doubt them."""
        return predict(self, spectra)

    @checks_keywords
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint that `spectaxon.load` and `--model` take."""
        checkpoint.write(self.pack(), Path(path))

    def pack(self) -> Options:
        """The classifier as tensors and primitive values."""
        return {
            "format_version": checkpoint.FORMAT_VERSION,
            "preprocess": self.preprocess.options,
            "model": self.model.kind,
            "model_options": self.model.options,
            "heads": [{"kind": head.kind, "options": head.options} for head in self.heads.values()],
            "card": asdict(self.card),
            "tensors": {name: tensor.cpu() for name, tensor in self.state_dict().items()},
        }

    @classmethod
    def unpack(cls, contents: Options, source: object, backbone: Factory | str | None = None) -> Classifier:
        """What `pack` returned, on the CPU. `backbone` is the user's own, and `source` is for messages."""
        try:
            preprocess, tensors = Pipeline(**contents["preprocess"]), contents["tensors"]
            heads = [head_class(head["kind"]).from_options(head["options"]) for head in contents["heads"]]
            own = _own_backbone(contents["model_options"], backbone, source)
            model = _unpack_model(contents, preprocess.n_inputs, heads, own)
            prototypes = Prototypes(tensors["prototypes.flux"].clone())
            classifier = cls(preprocess, model, heads, prototypes, Card.from_options(contents["card"]))
            classifier.load_state_dict(tensors)
        except SpectaxonError:
            raise
        except (LookupError, TypeError, ValueError, RuntimeError, AttributeError) as error:
            fault = "does not fit that backbone" if backbone else "is damaged"
            raise SpectaxonError(f"the checkpoint {source} {fault}: {one_line(error)[:100]}") from None
        return classifier

    def examined(
        self, spectra: Spectra, samples: Samples | None = None, noise: Noise | None = None
    ) -> tuple[Batch, Findings]:
        """What `prepare` returns, with all that the checks found.

        `samples` and `noise` save finding them again.
        """
        samples = samples or Samples.of(spectra)
        noise = noise or noise_within(samples, self.card.domain)
        on_grid = self.preprocess.on_grid(spectra, samples)
        batch = self.preprocess(on_grid)
        findings = examine(spectra, samples, noise, on_grid, self.card.domain, self._suggestion)
        # An object is told the first reason that applies.
        reasons = findings.first | batch.declined | findings.last
        declined = {
            reason: torch.as_tensor(which, device=batch.flux.device) for reason, which in reasons.items()
        }
        return replace(batch, declined=declined), findings

    def _suggestion(self, instrument: str) -> str:
        name = self.default_model(instrument) if self.default_model else ""
        return f": use the model {name}" if name else ": leave the choice of model to spectaxon"


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Turns off dropout and the like for a while."""
    training = [module for module in model.modules() if module.training]
    if training:
        model.eval()
    try:
        yield
    finally:
        for module in training:
            module.training = True


def _unpack_model(contents: Options, n_inputs: int, heads: list[Head], own: Factory | None) -> Model:
    options, tensors = contents["model_options"], contents["tensors"]
    if contents["model"] == Network.kind:
        return Network(n_inputs, heads, **options, own=own)
    templates, known = tensors["model.templates"].float(), tensors.get("model.known")
    return TemplateClassifier(templates, n_classes=heads[0].size, known=known, **options)


def _own_backbone(options: Options, given: Factory | str | None, source: object) -> Factory | None:
    """A file must not choose what code runs, so the user names their class again."""
    if options.get("backbone") != OWN:
        if given:
            raise SpectaxonError(f"{source} has no backbone of your own: leave out the backbone")
        return None
    if not given:
        name = re.sub(r"[^\w.:]", "?", options["class_path"])[:100]  # the user may paste it into a shell
        raise SpectaxonError(
            f"{source} has a backbone of its own, which is only loaded when you name it: "
            f"give --backbone {name}, or in Python backbone=, or in training model._target_="
        )
    return locate(given) if isinstance(given, str) else given
