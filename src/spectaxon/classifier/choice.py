"""Which shipped model a spectrum calls for."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np
from astropy.table import Table
from numpy.typing import ArrayLike

from spectaxon.classifier import shipped
from spectaxon.classifier.card import Domain
from spectaxon.classifier.runs import Run, results_of
from spectaxon.classifier.starlight import is_starlight, might_be_reflectance
from spectaxon.errors import SpectaxonError
from spectaxon.instruments.registry import identify
from spectaxon.io.columns import plain
from spectaxon.preprocess.samples import Samples
from spectaxon.reading.sources import Source, batches
from spectaxon.spectrum import SUNLIGHT_FROM, Spectra

OPEN = "the file leaves the model open"
INFRARED_TO = 2600  # nm


def classify(
    source: Source,
    flux: ArrayLike | None = None,
    *,
    taxonomy: str | None = None,
    device: str = "cpu",
    all_classes: bool = False,
    **options: object,
) -> Table:
    """As `Classifier.classify`, with the shipped model that each object calls for, named in `model`.

    `taxonomy`, such as "mahlke", limits the choice to that taxonomy's models.
    """
    runs = assign(batches(source, flux, options), candidates(taxonomy), device)
    return results_of(runs, all_classes=all_classes)


def candidates(taxonomy: str | None) -> dict[str, Domain]:
    """The shipped models to choose from: those of `taxonomy`, or without one the defaults."""
    cards = {name: card for name, card in shipped.cards().items() if card.chosen != "by_name"}
    if not taxonomy:
        return {name: card.domain for name, card in cards.items() if card.chosen == "by_default"}
    domains = {name: card.domain for name, card in cards.items()}
    offered = {
        name: each
        for name, each in domains.items()
        if plain(taxonomy) in (each.keyword, plain(each.taxonomy))
    }
    if not offered:
        known = ", ".join(sorted({each.keyword for each in domains.values()}))
        raise SpectaxonError(f"no shipped model is for the taxonomy '{taxonomy}': choose from {known}")
    return offered


def assign(batches: Iterable[Spectra], offered: dict[str, Domain], device: str) -> Iterator[Run]:
    """Runs of objects in their order, each with the shipped model that it calls for."""
    models = cache(partial(shipped.load, device=device))
    for spectra in batches:
        choice = _choose(spectra, offered)
        starts = [0, *np.flatnonzero(choice[1:] != choice[:-1]) + 1, len(spectra)]
        for start, stop in pairwise(starts):
            run = spectra if stop - start == len(spectra) else spectra[start:stop]
            if choice[start] in offered:
                yield models(choice[start]), run
            else:
                yield None, run.with_(problem=choice[start])


def _choose(spectra: Spectra, offered: dict[str, Domain]) -> np.ndarray:
    """A model's name for each object, or why there is none."""
    spans = Samples.of(spectra).ends
    empty = (spectra.length > 0) & np.isnan(spans[:, 0])  # its model will say that it has no data
    spans[empty, 0] = spectra.wavelength[spectra.start[empty]]
    spans[empty, 1] = spectra.wavelength[(spectra.start + spectra.length - 1)[empty]]

    may_reflect = might_be_reflectance(spectra)
    reflects, kinds_offered = (
        may_reflect & (spans[:, 0] >= SUNLIGHT_FROM),
        {each.kind for each in offered.values()},
    )
    if "reflectance" not in kinds_offered:
        reflects[:] = False
    elif "flux" in kinds_offered and reflects.any():  # with one kind on offer, its model gives the reason
        reflects[reflects] = ~is_starlight(spectra if reflects.all() else spectra[reflects])
    apparent = np.where(reflects, "reflectance", "flux")
    kinds = np.where(spectra.kind == "", apparent, spectra.kind)

    instruments = identify(spectra)
    choice = np.full(len(spectra), f"{OPEN} (none on offer suits its kind and range): give --model", object)
    best = np.full(len(spectra), -np.inf)
    for name, domain in offered.items():
        suitability = domain.suitability(kinds, instruments, spans)
        choice[suitability > best] = name
        best = np.maximum(best, suitability)
    # Read as nm, 1150-2600 is an asteroid's near-infrared.
    either = may_reflect & ~empty & (spans[:, 1] <= INFRARED_TO)
    choice[either] = f"{OPEN} (a star in Å, or an asteroid in nm?): give --model or --wavelength-unit nm"
    return np.where(spectra.problem != "", spectra.problem, choice)
