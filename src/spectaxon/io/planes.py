"""Which of a FITS file's images are science, and which hold another's wavelengths, errors or flags."""

import re

import numpy as np

from spectaxon.io.columns import plain
from spectaxon.io.fits import Hdu

# By a word of the extension's name, such as ERR, B_IVAR or FLUX_ERROR. The first match wins.
_ROLES = {
    "other": r"sky\w*|bkg|back(ground)?|cont(inuum)?|model|wdisp|disp|lsf|resolution|blaze|telluric|snr"
    r"|response|exptime|ormask|or|poisson|rnoise|flat",
    "ivar": r"ivar|invvar|invar",
    "variance": r"var|variance|stat",
    "error": r"(flux)?err(s|ors?|data)?|sig(ma)?|noise|unc(ert\w*)?|std(dev)?",
    "mask": r"(and|pix)?mask|dq|qual(ity|data)?|flags?|bpm",
    "wavelength": r"wave?|wavelengths?|wavedata|lambda|wl",
    "loglam": r"loglam",
}
_SCIENCE = r"sci(ence|data)?|flux|data|spec(trum)?|primary"
_UNCERTAINTY_TYPES = {"VarianceUncertainty": "variance", "InverseVariance": "ivar"}  # astropy's UTYPE


def role_of(image: Hdu) -> str | None:
    """What an image holds for another: a key of `_ROLES`. None for a science image."""
    words = _words(image)
    for role, pattern in _ROLES.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return _UNCERTAINTY_TYPES.get(image.header.text("UTYPE"), role)
    return None


def own_name(hdu: Hdu) -> str:
    """The extension's name, or "" if it only says that this is a spectrum."""
    return "" if all(re.fullmatch(_SCIENCE, word) for word in _words(hdu)) else hdu.name


def planes_of(science: Hdu, images: list[Hdu]) -> dict[str, Hdu]:
    """The `images` that belong to a science image, by role.

    They share its name and version, or else follow it. One wavelength image may serve several.
    """
    sciences = [image for image in images if role_of(image) is None]
    labels = [_label(image) for image in sciences]
    planes: dict[str, Hdu] = {}
    shared: dict[str, Hdu] = {}
    for image in images:
        role = role_of(image)
        if role is None or role == "other" or image.shape[-1] != science.shape[-1]:
            continue
        if labels.count(_label(image)) == 1:
            owner = sciences[labels.index(_label(image))]
        else:
            earlier = [other for other in sciences if other.number < image.number]
            owner = earlier[-1] if earlier else sciences[0]
        if owner is science:
            planes.setdefault(role, image)
        elif role in ("wavelength", "loglam") and "CRVAL1" not in science.header:
            shared[role] = image
    return shared | planes


def error_from_ivar(ivar: np.ndarray) -> np.ndarray:
    """Standard deviations from inverse variances, with NaN for a sample that has no weight."""
    return np.where(ivar > 0, ivar, np.nan).astype(float) ** -0.5


def _words(hdu: Hdu) -> list[str]:
    return re.findall(r"[a-z]+|\d+", plain(hdu.name))


def _label(image: Hdu) -> tuple[tuple[str, ...], int]:
    """What B_FLUX and B_IVAR, or SCI and ERR of one version, have in common."""
    known = "|".join([_SCIENCE, *_ROLES.values()])
    rest = tuple(word for word in _words(image) if not re.fullmatch(known, word))
    return rest, image.header.get("EXTVER", 1)
