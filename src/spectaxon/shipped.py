"""The models that come with the package, and which of them a spectrum calls for."""

import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from astropy.table import Table
from numpy.typing import ArrayLike

from spectaxon import checkpoint
from spectaxon.classifier import Classifier
from spectaxon.errors import SpectaxonError
from spectaxon.instruments.ecas import BANDS as ECAS_BANDS
from spectaxon.instruments.gaia import BANDS as GAIA_DR3_BANDS
from spectaxon.reading.sources import Source, batches
from spectaxon.results import Columns, to_table
from spectaxon.spectrum import Spectra
from spectaxon.storage import bundled

OPEN = "the file leaves the model open"


def names() -> list[str]:
    return sorted(path.stem for path in bundled("checkpoints").glob("*.ckpt"))


def check_device(device: str) -> torch.device:
    kind, _, number = str(device).partition(":")
    if kind not in ("cpu", "cuda") or not (number.isdigit() or not number):
        raise SpectaxonError(f"the device '{device}' is unknown: choose cpu or cuda")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise SpectaxonError(
            f"{device} was asked for, but torch {torch.__version__} finds no such GPU: use cpu"
        )
    return torch.device(device)


def load(model: str | os.PathLike[str], *, device: str = "cpu") -> Classifier:
    """A shipped model by name, or any run's `model.ckpt`."""
    where = check_device(device)
    path = bundled("checkpoints") / f"{model}.ckpt" if model in names() else Path(model)
    path = path / "model.ckpt" if path.is_dir() else path
    if not path.is_file():
        raise SpectaxonError(f"no model '{model}': give a checkpoint's path, or one of {', '.join(names())}")
    classifier = checkpoint.load(path).to(where).requires_grad_(False)
    classifier.name = str(model)
    return classifier


def classify(
    source: Source,
    flux: ArrayLike | None = None,
    *,
    device: str = "cpu",
    all_classes: bool = False,
    **options: object,
) -> Table:
    """As `Classifier.classify`, with the shipped model that each object calls for, named in `model`."""
    models = cache(partial(load, device=device))
    parts = (part for spectra in batches(source, flux, options) for part in assign(spectra, models))
    return to_table(columns for part in parts for columns in tabulate(*part, all_classes=all_classes))


def assign(
    spectra: Spectra, models: Callable[[str], Classifier]
) -> Iterator[tuple[Classifier | None, Spectra]]:
    """Runs of objects in their order, each with its model, or with None and the reason as its `problem`."""
    choice = _choose(spectra)
    starts = [0, *np.flatnonzero(choice[1:] != choice[:-1]) + 1, len(spectra)]
    for start, stop in pairwise(starts):
        run = spectra if stop - start == len(spectra) else spectra[start:stop]
        if choice[start] in names():
            yield models(choice[start]), run
        else:
            yield None, run.with_(problem=choice[start])


def tabulate(classifier: Classifier | None, spectra: Spectra, *, all_classes: bool) -> list[Columns]:
    if classifier:
        parts = classifier.columns(spectra, all_classes=all_classes)
        return [part | {"model": np.full(len(part["name"]), classifier.name)} for part in parts]
    text, number = np.full(len(spectra), ""), np.full(len(spectra), np.nan, "f4")
    columns = {"name": spectra.name, "file": spectra.file, "class": text, "probability": number}
    return [columns | {"coverage": np.zeros_like(number), "model": text, "flags": spectra.problem}]


def _choose(spectra: Spectra) -> np.ndarray:
    """A model's name for each object, or why there is none."""

    def has(first: float, last: float) -> np.ndarray:
        return spectra.count((spectra.wavelength > first) & (spectra.wavelength < last)) > 0

    size = np.abs(spectra.flux)
    near_one = 2 * spectra.count(spectra.good & (size > 0.01) & (size < 300)) >= spectra.count(spectra.good)
    reflects = (spectra.kind == "reflectance") | ((spectra.kind == "") & near_one)
    ultraviolet = has(0, 2900)
    # Read as nm, 1150-2600 is an asteroid's near-infrared.
    either = (spectra.kind == "") & near_one & spectra.count(spectra.good).astype(bool) & ~has(2600, np.inf)
    rules = [
        (spectra.problem != "", spectra.problem),
        (spectra.sampled_at(GAIA_DR3_BANDS), "gaia-dr3"),
        (spectra.sampled_at(ECAS_BANDS), "tholen-rms"),
        (either, f"{OPEN} (a star in Å, or an asteroid in nm?): give --model or --wavelength-unit nm"),
        (ultraviolet & (spectra.kind != "reflectance"), "iue"),
        (reflects, "bus"),
    ]
    default = f"{OPEN} (neither ultraviolet nor a reflectance): give --model"
    choices = [np.asarray(choice, object) for _, choice in rules]
    return np.select([rule for rule, _ in rules], choices, np.array(default, object))
