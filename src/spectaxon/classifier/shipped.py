"""Loading a model, by its path or by the name of one that comes with the package."""

import hashlib
import os
from functools import cache, partial
from pathlib import Path

import torch

from spectaxon.classifier import checkpoint
from spectaxon.classifier.card import Card
from spectaxon.classifier.classifier import Classifier
from spectaxon.errors import SpectaxonError, checks_keywords
from spectaxon.models.backbones import Factory
from spectaxon.storage import bundled


def names() -> list[str]:
    """Of the shipped models: every checkpoint in `checkpoints/`."""
    return sorted(path.stem for path in bundled("checkpoints").glob("*.ckpt"))


@cache
def cards() -> dict[str, Card]:
    """The shipped models' cards, by name."""
    return {name: Card.from_options(checkpoint.read(find(name))["card"]) for name in names()}


def find(model: str | os.PathLike[str]) -> Path:
    """The checkpoint of a shipped model's name, a run's folder, or a path."""
    path = bundled("checkpoints") / f"{model}.ckpt" if model in names() else Path(model)
    if path.is_dir():
        path = path / "model.ckpt"
    if not path.is_file():
        raise SpectaxonError(f"no model '{model}': give a checkpoint's path, or one of {', '.join(names())}")
    return path


def check_device(device: str) -> torch.device:
    """The device that `cpu`, `cuda` or `cuda:1` names, if this machine has it."""
    kind, _, number = str(device).partition(":")
    if kind not in ("cpu", "cuda") or (number and not number.isdigit()):
        raise SpectaxonError(f"the device '{device}' is unknown: choose cpu or cuda")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise SpectaxonError(
            f"{device} was asked for, but torch {torch.__version__} finds no such GPU: use cpu"
        )
    return torch.device(device)


@checks_keywords
def load(
    model: str | os.PathLike[str], *, device: str = "cpu", backbone: Factory | str | None = None
) -> Classifier:
    """A shipped model by name, or any run's `model.ckpt`, ready to classify on `device`.

    A model that was trained with a backbone of your own needs its class again, or the class's dotted path.
    """
    where, path = check_device(device), find(model)
    classifier = Classifier.unpack(checkpoint.read(path), path, backbone)
    classifier.name, classifier.default_model = str(model), partial(_suggest, classifier.card.domain.keyword)
    with path.open("rb") as file:
        classifier.checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return classifier.to(where).requires_grad_(False).eval()


def _suggest(keyword: str, instrument: str) -> str:
    """The shipped model for an instrument's data, in the taxonomy of that `keyword` if there is one."""
    names = [name for name, card in cards().items() if instrument and card.domain.instrument == instrument]
    return min(names, key=lambda name: (cards()[name].domain.keyword != keyword, name), default="")
