"""Whatever the Python API is given, as batches of spectra."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spectaxon.errors import SpectaxonError, checks_keywords
from spectaxon.io.columns import ReadOptions
from spectaxon.reading.folders import Paths, find_files
from spectaxon.reading.stream import stream
from spectaxon.spectrum import SAMPLES_AT_ONCE, Spectra, SpectrumLike

Source = Spectra | SpectrumLike | Paths | ArrayLike


def batches(source: Any, flux: Any, options: dict[str, Any]) -> Iterator[Spectra]:
    """The spectra of a `Source`, which only a look at the value can narrow, a batch at a time.

    With `flux`, `source` holds the wavelengths and `options` are the keywords of `Spectra.from_arrays`.
    With paths they are those of `read`.
    """
    if flux is not None:
        yield from _from_arrays(source, flux, options)
        return
    is_one = _is_path(source) or _is_spectrum(source) or not np.iterable(source)
    items = [source] if is_one else list(source)
    if items and all(map(_is_path, items)):
        yield from _from_paths(items, **options)
    elif items and all(map(_is_spectrum, items)):
        if options:
            raise SpectaxonError(f"{', '.join(options)} can be given only with paths or arrays")
        yield _from_objects(items)
    else:
        raise SpectaxonError("give Spectra, paths, a specutils-like spectrum, or wavelength and flux arrays")


def _is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def _is_spectrum(item: object) -> bool:
    return isinstance(item, Spectra) or hasattr(item, "spectral_axis")


@checks_keywords
def _from_paths(
    paths: Paths, /, *, merge: bool = True, wavelength_unit: str = "", flux_unit: str = "", columns: str = ""
) -> Iterator[Spectra]:
    files = find_files(paths)
    return stream(files, ReadOptions(str(wavelength_unit), str(flux_unit), str(columns)), merge=merge)


def _from_objects(items: list[Spectra | SpectrumLike]) -> Spectra:
    parts = []
    for item in items:
        parts.append(item if isinstance(item, Spectra) else Spectra.from_object(item))
    spectra = Spectra.concatenate(parts)
    if not len(spectra):
        raise SpectaxonError("there are no spectra to classify")
    return spectra


def _from_arrays(wavelength: Any, flux: Any, options: dict[str, Any]) -> Iterator[Spectra]:
    """A slice at a time: converted whole, a million spectra would take several times their own memory."""
    if not isinstance(flux, np.ndarray) or flux.ndim != 2:
        yield Spectra.from_arrays(wavelength, flux, **options)
        return
    if not flux.size:
        raise SpectaxonError("there are no spectra to classify")
    arrays = {"wavelength": wavelength, "flux": flux, **options}
    per_object = []  # the other arguments hold for all objects
    for key, array in arrays.items():
        dimensions = 1 if key in ("name", "albedo") else 2
        if np.ndim(array) == dimensions:
            per_object.append(key)
    if any(len(arrays[key]) != len(flux) for key in per_object):
        raise SpectaxonError(f"{', '.join(per_object)} must each have one row per object")
    rows = max(SAMPLES_AT_ONCE // flux.shape[1], 1)
    for start in range(0, len(flux), rows):
        part = dict(arrays)
        for key in per_object:
            part[key] = arrays[key][start : start + rows]
        yield Spectra.from_arrays(**part)
