"""Extracted spectra in FITS images: one row, or IRAF's row per aperture and band per quantity."""

import re

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.axes import axis_unit, has_spectral_axis, wavelength_axis
from spectaxon.io.columns import Columns, ReadOptions, Vocabulary
from spectaxon.io.fits import Hdu, Header
from spectaxon.io.layouts import to_spectra
from spectaxon.io.multispec import is_multispec, multispec_axes
from spectaxon.io.planes import error_from_ivar
from spectaxon.spectrum import Spectra


def looks_like_spectrum(image: Hdu) -> bool:
    """Whether it is one row, or dispersed, as opposed to a picture of the field."""
    return _size(image)[1] == 1 or _has_apertures(image.header) or has_spectral_axis(image.header)


def read_image(image: Hdu, planes: dict[str, Hdu], name: str, stated: ReadOptions) -> list[list[Spectra]]:
    """Each object in an image, as its echelle orders or else as one spectrum. `planes` is by role."""
    header = image.header
    bands, rows, size = _size(image)
    shares_axis = any(len(planes[role].shape) == 1 for role in planes.keys() & {"wavelength", "loglam"})
    if size == 1 or (rows > 1 and not (_has_apertures(header) or shares_axis)):
        raise SpectaxonError("a two-dimensional image, not an extracted spectrum")
    cube = image.data.reshape(bands, rows, size)
    wavelength, unit = _wavelengths(image, planes, stated)
    wavelength = np.broadcast_to(wavelength, (rows, size))
    error, bad = _error_and_mask(header, cube, planes)

    titles = [header.text(f"APID{row + 1}") for row in range(rows)] if rows > 1 else [name]
    are_orders = len(set(titles)) == 1 and _are_orders(wavelength)
    parts = []
    for row, title in enumerate(titles):
        if rows == 1 or are_orders:
            title = name
        elif not title or titles.count(title) > 1:
            title = f"{title or name} aperture {row + 1}"
        values = {"wavelength": wavelength[row], "flux": cube[0, row], "error": error[row], "mask": bad[row]}
        spectra = row_to_spectra(values, unit, header.text("BUNIT"), title, stated)
        if bands > 1 and "BANDID1" not in header:
            spectra = with_note(spectra, f"only the first of {bands} unlabelled planes was read")
        parts.append(spectra)
    return [parts] if are_orders else [[part] for part in parts]


def row_to_spectra(
    values: dict[str, np.ndarray], wavelength_unit: str, flux_unit: str, name: str, stated: ReadOptions
) -> Spectra:
    """One spectrum from its "wavelength" and "flux", and any "error" and "mask", each [samples]."""
    values = dict(values)
    if "reflect" in flux_unit.lower():
        values["reflectance"], flux_unit = values.pop("flux"), ""
    columns = Columns(values, {"wavelength": wavelength_unit, "flux": flux_unit}, Vocabulary())
    # What the user says of a table's columns does not apply to an image.
    return to_spectra(columns, name, ReadOptions(stated.wavelength_unit, stated.flux_unit))


def with_note(spectra: Spectra, note: str) -> Spectra:
    """A copy with one more caution."""
    return spectra.with_(note=[f"{earlier}; {note}" if earlier else note for earlier in spectra.note])


def _size(image: Hdu) -> tuple[int, int, int]:
    """Bands, rows and pixels."""
    *outer, rows, size = (1, *image.shape)
    return int(np.prod(outer)), rows, size


def _has_apertures(header: Header) -> bool:
    return is_multispec(header) or "equispec" in header.text("WAT0_001") or "APNUM2" in header


def _wavelengths(image: Hdu, planes: dict[str, Hdu], stated: ReadOptions) -> tuple[np.ndarray, str]:
    _, rows, size = _size(image)
    if "wavelength" in planes:
        plane = planes["wavelength"]
        return plane.data.reshape(-1, size), plane.header.text("BUNIT", "CUNIT1") or axis_unit(image.header)
    if "loglam" in planes:
        return 10 ** planes["loglam"].data.reshape(-1, size), ""
    if is_multispec(image.header):
        return multispec_axes(image.header, rows, size), axis_unit(image.header)
    return wavelength_axis(image.header, size, stated.wavelength_unit)


def _error_and_mask(
    header: Header, cube: np.ndarray, planes: dict[str, Hdu]
) -> tuple[np.ndarray, np.ndarray]:
    """Each is [rows, pixels], from the image's own bands or from its planes."""
    found = {}
    for band in range(1, len(cube)):
        title = header.text(f"BANDID{band + 1}").lower()
        if re.match(r"sigma|err", title):
            found["error"] = cube[band]
        elif title.startswith("var"):
            found["variance"] = cube[band]
    for role in planes.keys() - {"wavelength", "loglam"}:
        found[role] = planes[role].data.reshape(-1, *cube.shape[1:])[0]

    error = np.full(cube.shape[1:], np.nan)
    bad = found.get("mask", np.zeros(error.shape)) != 0
    if "error" in found:
        error = found["error"]
    elif "variance" in found:
        error = np.sign(found["variance"]) * np.sqrt(np.abs(found["variance"]))
    elif "ivar" in found:
        error = error_from_ivar(found["ivar"])
        bad |= np.isnan(error)
    return error, bad


def _are_orders(wavelength: np.ndarray) -> bool:
    """Echelle orders step along the spectrum, whereas several objects share most of one range."""
    if len(wavelength) == 1:
        return False
    first, last = np.nanmin(wavelength, axis=1), np.nanmax(wavelength, axis=1)
    steps = np.diff(first + last)
    in_sequence = (steps > 0).all() or (steps < 0).all()
    return bool(in_sequence and last.min() - first.max() < (last - first).min() / 2)
