"""IRAF's multispec coordinates, a dispersion function per row, as its `specwcs` help page defines them."""

import re
from itertools import count

import numpy as np
from numpy.polynomial.chebyshev import chebval
from numpy.polynomial.legendre import legval

from spectaxon.errors import SpectaxonError
from spectaxon.io.axes import LARGEST_LOGARITHM, NO_AXIS
from spectaxon.io.fits import Header

CARD_TEXT = 68  # characters of the attribute string in each WAT card
UNCALIBRATED, LINEAR, LOG_LINEAR = -1, 0, 1
CHEBYSHEV, LEGENDRE, CUBIC_SPLINE, LINEAR_SPLINE, PIXEL_ARRAY = 1, 2, 3, 4, 5


def is_multispec(header: Header) -> bool:
    """Whether each row has a dispersion function of its own."""
    return header.text("CTYPE1").upper().startswith("MULTISPE") or "multispec" in header.text("WAT0_001")


def multispec_axes(header: Header, rows: int, size: int) -> np.ndarray:
    """Every pixel's wavelength, as [rows, size], with NaN past a row's last valid pixel."""
    specs = dict(re.findall(r'spec(\d+)\s*=\s*"([^"]*)"', _attributes(header)))
    # The functions are of the pixels that the image had before any section of it was cut.
    pixel = (np.arange(1, size + 1) - header.number("LTV1")) / header.number("LTM1_1", 1)
    axes = []
    for row in range(1, rows + 1):
        line = round((row - header.number("LTV2")) / header.number("LTM2_2", 1))
        if str(line) not in specs:
            raise SpectaxonError(f"the multispec header has no dispersion (spec{line}) for row {row}")
        fields = [float(field) for field in specs[str(line)].upper().replace("D", "E").split()]
        axes.append(_axis(fields, pixel))
    return np.array(axes)


def _attributes(header: Header) -> str:
    text = ""
    for number in count(1):
        part = header.get(f"WAT2_{number:03}")
        if part is None:
            break
        text += part.ljust(CARD_TEXT)  # FITS drops trailing spaces, which here separate numbers
    return text


def _axis(fields: list[float], pixel: np.ndarray) -> np.ndarray:
    """`fields` are aperture, beam, type, start, step, length, redshift, two limits, then any functions."""
    kind, start, step, length, redshift = fields[2:7]
    if kind == UNCALIBRATED:
        raise SpectaxonError(NO_AXIS)
    if kind in (LINEAR, LOG_LINEAR):
        wavelength = start + step * (pixel - 1)
        if kind == LOG_LINEAR and abs(start) < LARGEST_LOGARITHM:
            wavelength = 10**wavelength
    else:
        wavelength = np.zeros(len(pixel))
        rest = fields[9:]
        while rest:
            weight, offset = rest[:2]
            values, rest = _function(rest[2:], pixel)
            wavelength += weight * (offset + values)
    return np.where(pixel < length + 1, wavelength / (1 + redshift), np.nan)


def _function(fields: list[float], pixel: np.ndarray) -> tuple[np.ndarray, list[float]]:
    """The values of the function that `fields` start with, and the fields that follow it."""
    kind, order = int(fields[0]), int(fields[1])
    if kind == PIXEL_ARRAY:
        return np.interp(pixel, np.arange(1, order + 1), fields[2 : 2 + order]), fields[2 + order :]
    terms = {CHEBYSHEV: order, LEGENDRE: order, CUBIC_SPLINE: order + 3, LINEAR_SPLINE: order + 1}.get(kind)
    if terms is None or len(fields) < 4 + terms:
        raise SpectaxonError(
            f"the multispec dispersion function of type {kind} is not read: linearise it with IRAF's dispcor"
        )
    first, last = fields[2:4]
    coefficients, rest = np.array(fields[4 : 4 + terms]), fields[4 + terms :]
    fraction = (pixel - first) / (last - first)
    if kind == CHEBYSHEV:
        return chebval(2 * fraction - 1, coefficients), rest
    if kind == LEGENDRE:
        return legval(2 * fraction - 1, coefficients), rest

    piece = (fraction * order).astype(int).clip(0, order - 1)
    b = fraction * order - piece
    a = 1 - b
    basis = (
        [a, b] if kind == LINEAR_SPLINE else [a**3, 1 + 3 * a * (1 + a * b), 1 + 3 * b * (1 + a * b), b**3]
    )
    values = np.zeros(len(pixel))
    for term, factor in enumerate(basis):
        values += coefficients[piece + term] * factor
    return values, rest
