"""A classifier as tensors and primitive values. Loading one runs nothing that the file chooses."""

import warnings
import zipfile
from dataclasses import asdict
from pathlib import Path

import torch

from spectaxon.classifier import Card, Classifier
from spectaxon.errors import SpectaxonError, one_line
from spectaxon.models.mlp import MLP
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.pipeline import Options, Pipeline
from spectaxon.storage import atomic
from spectaxon.taxonomy import Taxonomy

FORMAT_VERSION = 1
MAX_BYTES = 4 * 2**30


def pack(classifier: Classifier) -> Options:
    return {
        "format_version": FORMAT_VERSION,
        "preprocess": classifier.preprocess.options,
        "model": "mlp" if isinstance(classifier.model, MLP) else "template",
        "model_options": classifier.model.options,
        "taxonomy": asdict(classifier.taxonomy),
        "card": asdict(classifier.card),
        "tensors": {name: tensor.cpu() for name, tensor in classifier.state_dict().items()},
    }


def unpack(contents: Options) -> Classifier:
    preprocess, taxonomy = Pipeline(**contents["preprocess"]), Taxonomy(**contents["taxonomy"])
    tensors, options, n_classes = contents["tensors"], contents["model_options"], len(taxonomy.classes)
    model: MLP | TemplateClassifier
    if contents["model"] == "mlp":
        model = MLP(preprocess.n_inputs, n_classes, **options)
    else:
        templates, known = tensors["model.templates"].float(), tensors.get("model.known")
        model = TemplateClassifier(templates, n_classes=n_classes, known=known, **options)
    classifier = Classifier(preprocess, model, taxonomy, Card(**contents["card"]))
    classifier.load_state_dict(tensors)
    return classifier


def write(contents: Options, path: Path) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        torch.save(contents, file)


def read(path: Path) -> Options:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        with warnings.catch_warnings(action="ignore"):
            contents = torch.load(path, map_location="cpu", weights_only=True) if size <= MAX_BYTES else None
    except OSError as error:
        raise SpectaxonError(f"cannot open the checkpoint {path}: {error.strerror or error}") from None
    except Exception:  # torch raises many kinds, and its advice is to unpickle unsafely
        raise SpectaxonError(f"{path} is damaged, or is not a spectaxon checkpoint") from None
    if size > MAX_BYTES:
        raise SpectaxonError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GB for a checkpoint")
    if not isinstance(contents, dict) or not isinstance(contents.get("format_version"), int):
        raise SpectaxonError(f"{path} is not a spectaxon checkpoint: give a run's model.ckpt")
    if contents["format_version"] > FORMAT_VERSION:
        raise SpectaxonError(f"{path} has format version {contents['format_version']}: upgrade spectaxon")
    return contents


def load(path: Path) -> Classifier:
    contents = read(path)
    try:
        return unpack(contents)
    except (KeyError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise SpectaxonError(f"the checkpoint {path} is damaged: {one_line(error)[:100]}") from None
