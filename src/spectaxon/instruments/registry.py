"""Every instrument in this package, found by looking through its modules."""

import pkgutil
from importlib import import_module

import numpy as np

from spectaxon import instruments
from spectaxon.arrays import for_all
from spectaxon.instruments.base import Instrument
from spectaxon.io.columns import Vocabulary
from spectaxon.spectrum import Spectra


def _discover() -> dict[str, Instrument]:
    found = {}
    for entry in pkgutil.iter_modules(instruments.__path__):
        module = import_module(f"{instruments.__name__}.{entry.name}")
        if hasattr(module, "INSTRUMENT"):
            found[module.INSTRUMENT.name] = module.INSTRUMENT
    return found


INSTRUMENTS = _discover()  # by name, in the order of their modules' names
VOCABULARY = Vocabulary.union(instrument.vocabulary for instrument in INSTRUMENTS.values())


def identify(spectra: Spectra) -> np.ndarray:
    """The name of the instrument in whose fixed bands each object is sampled, or "", as [objects]."""
    names = for_all(len(spectra), "")
    for instrument in INSTRUMENTS.values():
        if instrument.bands is not None:
            names[spectra.sampled_at(instrument.bands)] = instrument.name
    return names
