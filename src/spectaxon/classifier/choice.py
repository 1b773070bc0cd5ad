"""Which shipped model a spectrum calls for."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np
from astropy.table import Table
from numpy.typing import ArrayLike

from spectaxon.classifier import shipped
from spectaxon.classifier.classifier import Classifier
from spectaxon.classifier.results import to_table
from spectaxon.instruments.registry import identify
from spectaxon.models.heads.head import ResultColumns
from spectaxon.reading.sources import Source, batches
from spectaxon.spectrum import Spectra

OPEN = "the file leaves the model open"
REFLECTANCE_SIZES = (0.01, 300)  # as a ratio or in per cent
SUNLIGHT_FROM = 2900  # Å; nothing bluer is seen reflected
INFRARED_TO = 2600  # nm


def classify(
    source: Source,
    flux: ArrayLike | None = None,
    *,
    device: str = "cpu",
    all_classes: bool = False,
    **options: object,
) -> Table:
    """As `Classifier.classify`, with the shipped model that each object calls for, named in `model`."""
    models = cache(partial(shipped.load, device=device))
    parts = []
    for batch in batches(source, flux, options):
        for classifier, spectra in assign(batch, models):
            parts += columns_with_model(classifier, spectra, all_classes=all_classes)
    return to_table(parts)


def assign(
    spectra: Spectra, models: Callable[[str], Classifier]
) -> Iterator[tuple[Classifier | None, Spectra]]:
    """Runs of objects in their order, each with its model, or with None and the reason as its `problem`."""
    choice = _choose(spectra)
    starts = [0, *np.flatnonzero(choice[1:] != choice[:-1]) + 1, len(spectra)]
    for start, stop in pairwise(starts):
        run = spectra if stop - start == len(spectra) else spectra[start:stop]
        if choice[start] in shipped.cards():
            yield models(choice[start]), run
        else:
            yield None, run.with_(problem=choice[start])


def columns_with_model(
    classifier: Classifier | None, spectra: Spectra, *, all_classes: bool
) -> list[ResultColumns]:
    """The result columns of a run from `assign`, with the model's name."""
    if classifier:
        parts = classifier.columns(spectra, all_classes=all_classes)
        return [part | {"model": np.full(len(part["name"]), classifier.name)} for part in parts]
    text, number = np.full(len(spectra), ""), np.full(len(spectra), np.nan, "f4")
    columns = {"name": spectra.name, "file": spectra.file, "class": text, "probability": number}
    return [columns | {"coverage": np.zeros_like(number), "model": text, "flags": spectra.problem}]


def _choose(spectra: Spectra) -> np.ndarray:
    """A model's name for each object, or why there is none."""
    spans = np.ones((len(spectra), 2))
    filled = spectra.length > 0
    spans[filled, 0] = spectra.wavelength[spectra.start[filled]]
    spans[filled, 1] = spectra.wavelength[(spectra.start + spectra.length - 1)[filled]]

    size, n_good = np.abs(spectra.flux), spectra.count(spectra.good)
    n_near_one = spectra.count(spectra.good & (size > REFLECTANCE_SIZES[0]) & (size < REFLECTANCE_SIZES[1]))
    may_reflect = (spectra.kind == "") & (2 * n_near_one >= n_good)
    apparent = np.where(may_reflect & (spans[:, 0] >= SUNLIGHT_FROM), "reflectance", "flux")
    kinds = np.where(spectra.kind == "", apparent, spectra.kind)

    instruments = identify(spectra)
    choice = np.full(len(spectra), f"{OPEN} (no shipped one suits its kind and range): give --model", object)
    best = np.full(len(spectra), -np.inf)
    for name, card in shipped.cards().items():
        if card.default:
            suitability = card.domain.suitability(kinds, instruments, spans)
            choice[suitability > best] = name
            best = np.maximum(best, suitability)
    # Read as nm, 1150-2600 is an asteroid's near-infrared.
    either = may_reflect & (n_good > 0) & (spans[:, 1] <= INFRARED_TO)
    choice[either] = f"{OPEN} (a star in Å, or an asteroid in nm?): give --model or --wavelength-unit nm"
    return np.where(spectra.problem != "", spectra.problem, choice)
