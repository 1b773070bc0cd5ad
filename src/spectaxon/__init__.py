"""Classifiers of the spectra of stars and asteroids.

table = spectaxon.load("iue").classify(spectaxon.read("iue_downloads/"))
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spectaxon.classifier.choice import classify
    from spectaxon.classifier.shipped import load
    from spectaxon.colours.classify import classify_colours
    from spectaxon.errors import SpectaxonError
    from spectaxon.mapping.atlas import map_spectra
    from spectaxon.reading.stream import read
    from spectaxon.spectrum import Spectra
    from spectaxon.training.run import train

__all__ = [
    "SpectaxonError",
    "Spectra",
    "classify",
    "classify_colours",
    "load",
    "map_spectra",
    "read",
    "train",
]

# Imported on first use, so that `spectaxon --help` does not wait for torch.
_MODULES = {
    "SpectaxonError": "errors",
    "Spectra": "spectrum",
    "classify": "classifier.choice",
    "classify_colours": "colours.classify",
    "load": "classifier.shipped",
    "map_spectra": "mapping.atlas",
    "read": "reading.stream",
    "train": "training.run",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'spectaxon' has no attribute {name!r}")
    return getattr(import_module(f"spectaxon.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
