"""Every spectrum in a FITS file, whichever extension it is in."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spectaxon.errors import one_line
from spectaxon.instruments.exposure import Exposure
from spectaxon.instruments.registry import INSTRUMENTS
from spectaxon.io.columns import Columns, ReadOptions
from spectaxon.io.fits import FitsFile, Hdu
from spectaxon.io.images import looks_like_spectrum, read_image, with_note
from spectaxon.io.planes import own_name, planes_of, role_of
from spectaxon.reading.merging import merge
from spectaxon.spectrum import Spectra

NAME_KEYS = ("OBJECT", "TARGETID", "TARGNAME", "OBJNAME")
LEAST_SAMPLES = 3  # fewer describe a spectrum, as WAVEMIN and WAVEMAX do
LEAST_UNNAMED_SAMPLES = 30

TableReader = Callable[[Columns, str, ReadOptions], list[Exposure]]


def read_extensions(
    file: FitsFile, name: str, stated: ReadOptions, read_table: TableReader
) -> list[Exposure]:
    """The objects of a file that no instrument claims. A spectrum that cannot be read keeps its place."""
    images = [hdu for hdu in file.hdus if hdu.is_image and hdu.shape]

    def read(hdu: Hdu, title: str) -> list[Exposure]:
        if not hdu.is_image:
            return read_table(hdu.columns, title, stated)
        planes = planes_of(hdu, images) if role_of(hdu) is None else {}
        exposures = []
        for orders in read_image(hdu, planes, title, stated):
            exposures.append(join_orders(Exposure(orders[0], orders=tuple(orders[1:]))))
        return exposures

    chosen = _spectral_hdus(file, images)
    if len(chosen) == 1:
        title = file.header.text(*NAME_KEYS) or chosen[0].header.text(*NAME_KEYS) or name
        exposures = read(chosen[0], title)
    else:
        exposures = []
        for hdu, title in zip(chosen, _names(file, chosen, name), strict=True):
            try:
                exposures += read(hdu, title)
            except (ValueError, LookupError, OSError) as error:
                problem = f"extension {hdu.number}: {one_line(error)}"
                exposures.append(Exposure(Spectra.unreadable(title, "", problem)))
    if len(exposures) == 1:
        return exposures
    # As one catalogue, from which a labels file can choose by name.
    return [Exposure(Spectra.concatenate([exposure.spectra for exposure in exposures]))]


def join_orders(exposure: Exposure) -> Exposure:
    """The exposure with its `orders` merged into its spectrum, each at its own level."""
    if not exposure.orders:
        return exposure
    parts = [Exposure(part, photometric=True) for part in (exposure.spectra, *exposure.orders)]
    joined = merge(parts)
    if not joined.kind[0]:
        joined = with_note(joined, f"{len(parts)} orders were joined, with no sign of a flux calibration")
    return replace(exposure, spectra=joined, orders=())


def _spectral_hdus(file: FitsFile, images: list[Hdu]) -> list[Hdu]:
    """Those that look like spectra, or else the first with data, whose reader will say what it lacks."""
    filled = [hdu for hdu in file.hdus if hdu.shape]
    if len(filled) == 1:
        return filled
    chosen = []
    for hdu in filled:
        if not hdu.is_image:
            if _is_spectral_table(hdu.columns):
                chosen.append(hdu)
        elif role_of(hdu) is None and (looks_like_spectrum(hdu) or "wavelength" in planes_of(hdu, images)):
            chosen.append(hdu)
    return chosen or filled[:1]


def _is_spectral_table(columns: Columns) -> bool:
    """As opposed to metadata, such as a fit's parameters or a list of exposures."""
    if any(instrument.recognises_table(columns) for instrument in INSTRUMENTS.values()):
        return True
    for name, values in columns.values.items():
        is_axis = name == "loglam" or columns.vocabulary.role_of(name) == "wavelength"
        if (is_axis or name in ("flux", "reflectance")) and values.size >= LEAST_SAMPLES:
            return True
    # Under headings that mean nothing here: only numbers, and the first of them could be an axis.
    first, *others = columns.values.values()
    if not others or first.dtype.kind != "f" or first.size < LEAST_UNNAMED_SAMPLES:
        return False
    steps = np.diff(first)
    is_numeric = all(values.dtype.kind in "fiu" for values in others)
    return is_numeric and bool((steps > 0).all() or (steps < 0).all())


def _names(file: FitsFile, hdus: list[Hdu], default: str) -> list[str]:
    """A name of its own for each: its target, or its extension's name, or else the extension's number."""
    target = file.header.text(*NAME_KEYS)
    names = []
    for hdu in hdus:
        names.append(hdu.header.text(*NAME_KEYS) or f"{target} {own_name(hdu)}".strip() or default)
    distinct = []
    for hdu, name in zip(hdus, names, strict=True):
        distinct.append(name if names.count(name) == 1 else f"{name} extension {hdu.number}")
    return distinct
