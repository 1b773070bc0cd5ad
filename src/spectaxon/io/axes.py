"""The wavelengths along a FITS image's rows, from its world coordinates (Greisen et al. 2006)."""

import re
from functools import lru_cache

import numpy as np

from spectaxon import units
from spectaxon.errors import SpectaxonError
from spectaxon.io.fits import Header

NO_AXIS = "the image has no wavelength axis (CRVAL1, CDELT1): calibrate it, or save it as a table"
LARGEST_LOGARITHM = 20  # IRAF too takes larger coordinates for wavelengths, whatever DC-FLAG says

# The standard's spectral types, with the units that it implies. Files that give a wavelength no unit
# seldom mean metres, so there the range decides.
_TYPES = {"WAVE": "", "AWAV": "", "FREQ": "Hz", "WAVN": "1/m", "ENER": "J"}
_NOT_WAVELENGTHS = re.compile(r"VRAD|VOPT|VELO|FELO|ZOPT|BETA|TIME|RA--|DEC-|GLON|GLAT")


def has_spectral_axis(header: Header) -> bool:
    """Whether the header says that the image is dispersed."""
    return header.text("CTYPE1").upper()[:4] in _TYPES or "DISPAXIS" in header or "DC-FLAG" in header


def axis_unit(header: Header) -> str:
    """The first axis's unit, as the standard or IRAF gives it, or ""."""
    iraf = re.search(r'\bunits\s*=\s*("[^"]*"|\S+)', header.text("WAT1_001"))
    unit = header.text("CUNIT1") or (iraf[1].strip('"') if iraf else "")
    return unit or _TYPES.get(header.text("CTYPE1").upper()[:4], "")


def wavelength_axis(header: Header, size: int, stated_unit: str = "") -> tuple[np.ndarray, str]:
    """The coordinates of `size` pixels, and their unit. `stated_unit` beats the header's."""
    kind = header.text("CTYPE1").upper()
    if _NOT_WAVELENGTHS.match(kind) or kind.endswith("-TAB"):
        raise SpectaxonError(f"an axis of type {kind} is not read: save it as a table with wavelengths")
    start = header.number("CRVAL1", np.nan)
    step = header.number("CD1_1") or header.number("CDELT1") * header.number("PC1_1", 1)
    flag = header.number("DC-FLAG")
    counts_pixels = start in (0, 1) and step == 1
    if np.isnan(start) or not step or flag == -1 or counts_pixels:
        raise SpectaxonError(NO_AXIS)

    unit = axis_unit(header)
    logarithm = re.fullmatch(r"log(?:10)?[ (_]*(.*?)\)?", unit, re.IGNORECASE)
    unit = stated_unit or (logarithm[1] if logarithm else unit)
    reference = header.number("CRPIX1", 1)
    is_standard = kind[:4] in _TYPES and re.fullmatch(r"....-(LOG|GRI|GRA|[FWVA]2[FWVA])", kind)
    says_log10 = bool(flag == 1 or logarithm or kind.startswith("LOG"))
    if is_standard and not (kind.endswith("-LOG") and _is_log10(start, unit, says_log10)):
        grating = tuple((n, header.number(f"PV1_{n}")) for n in range(7) if f"PV1_{n}" in header)
        scale = _to_si(start, unit)
        return _world(kind, start * scale, step * scale, reference, size, grating) / scale, unit
    linear = _world("", start, step, reference, size)
    if (says_log10 or kind.endswith("-LOG")) and abs(start) < LARGEST_LOGARITHM:
        return 10**linear, unit
    return linear.copy(), unit


def _is_log10(start: float, unit: str, says_log10: bool) -> bool:
    """Under -LOG the standard wants a wavelength in CRVAL1, but many files put its logarithm there."""
    if start <= 0:
        return True
    if not unit:
        return says_log10 and 2.5 < start < 5  # 300 Å to 10 µm
    return units.to_angstrom(np.array([start]), unit)[0] < 100


def _to_si(start: float, unit: str) -> float:
    """The factor from `unit` to the SI unit, in which wcslib works."""
    angstroms = units.to_angstrom(np.array([start]), unit)[0]  # which also refuses an unknown unit
    parsed = units.parse_unit(unit) if unit else None
    return 1e-10 * angstroms / start if parsed is None else parsed.decompose().scale


@lru_cache(64)  # a library's files share a few axes
def _world(
    kind: str,
    start: float,
    step: float,
    reference: float,
    size: int,
    grating: tuple[tuple[int, float], ...] = (),
) -> np.ndarray:
    from astropy.wcs import Wcsprm  # slow to import, and tables do not need it

    wcs = Wcsprm(naxis=1)
    wcs.ctype, wcs.crval, wcs.cdelt, wcs.crpix = [kind], [start], [step], [reference]
    if grating:
        wcs.set_pv([(1, number, value) for number, value in grating])
    return wcs.p2s(np.arange(1.0, size + 1)[:, None], 1)["world"][:, 0]
