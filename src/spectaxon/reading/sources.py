"""Whatever the Python API is given, as batches of spectra."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import UnitOverrides
from spectaxon.reading.folders import Paths, find_files
from spectaxon.reading.stream import SAMPLES_PER_BATCH, stream
from spectaxon.spectrum import Spectra, SpectrumLike

Source = Spectra | SpectrumLike | Paths | ArrayLike


def batches(source: Any, flux: Any, options: dict[str, Any]) -> Iterator[Spectra]:
    """`source` is a `Source`, which only a look at the value can narrow."""
    if flux is not None:
        yield from _from_arrays(source, flux, options)
        return
    items = [source] if _is_one(source) or not np.iterable(source) else list(source)
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        stated = {key: str(value) for key, value in options.items() if key != "merge"}
        yield from stream(find_files(items), UnitOverrides(**stated), merge=options.get("merge", True))
    elif items and all(isinstance(item, Spectra) or hasattr(item, "spectral_axis") for item in items):
        if options:
            raise SpectaxonError(f"{', '.join(options)} can be given only with paths or arrays")
        spectra = Spectra.concatenate(
            [x if isinstance(x, Spectra) else Spectra.from_object(x) for x in items]
        )
        if not len(spectra):
            raise SpectaxonError("there are no spectra to classify")
        yield spectra
    else:
        raise SpectaxonError("give Spectra, paths, a specutils-like spectrum, or wavelength and flux arrays")


def _is_one(source: object) -> bool:
    return isinstance(source, Spectra | str | os.PathLike) or hasattr(source, "spectral_axis")


def _from_arrays(wavelength: Any, flux: Any, options: dict[str, Any]) -> Iterator[Spectra]:
    """A slice at a time: converted whole, a million spectra would take several times their own memory."""
    if not isinstance(flux, np.ndarray) or flux.ndim != 2:
        yield Spectra.from_arrays(wavelength, flux, **options)
        return
    if not flux.size:
        raise SpectaxonError("there are no spectra to classify")
    arrays = {"wavelength": wavelength, "flux": flux, **options}
    per_object = [key for key, x in arrays.items() if np.ndim(x) == (1 if key in ("name", "albedo") else 2)]
    if any(len(arrays[key]) != len(flux) for key in per_object):
        raise SpectaxonError(f"{', '.join(per_object)} must each have one row per object")
    rows = SAMPLES_PER_BATCH // flux.shape[1] + 1
    for start in range(0, len(flux), rows):
        yield Spectra.from_arrays(**arrays | {key: arrays[key][start : start + rows] for key in per_object})
