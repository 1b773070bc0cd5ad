"""FITS tables and one-dimensional images."""

from io import BytesIO

import numpy as np
from astropy.io import fits

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Columns, plain


def read_fits(data: bytes) -> tuple[fits.Header, Columns]:
    """The primary header, and the first unit that holds data."""
    with fits.open(BytesIO(data), disable_image_compression=True) as units:
        for unit in units:
            if not unit.size:
                continue
            if unit.fileinfo()["datLoc"] + unit.size > len(data):
                break
            columns = _from_image(unit.header, unit.data) if unit.is_image else _from_table(unit)
            return units[0].header, columns
    raise SpectaxonError("truncated FITS file, or one with no data: download it again")


def _from_table(unit: fits.BinTableHDU) -> Columns:
    rows, stored = unit.data, unit.data.view(np.ndarray)
    values, units = {}, {}
    for column in rows.columns:
        # astropy's conversion is most of the reading time, and plain binary numbers need none.
        plain_numbers = isinstance(unit, fits.BinTableHDU) and column.format[-1] in "EDIJK"
        ready = plain_numbers and column.bscale is None and column.bzero is None
        array = stored[column.name] if ready else rows[column.name]
        values[plain(column.name)] = np.array(list(array) if array.dtype == object else array)
        units[plain(column.name)] = column.unit or ""
    return Columns(values, units)


def _from_image(header: fits.Header, image: np.ndarray) -> Columns:
    axis = str(header.get("CTYPE1", "")).upper()
    step = header.get("CD1_1", header.get("CDELT1", 0) * header.get("PC1_1", 1))
    if header.get("NAXIS2", 1) > 1:
        raise SpectaxonError("a two-dimensional image, not an extracted spectrum")
    if "CRVAL1" not in header or not step or axis.startswith("MULTI") or axis[4:] in ("-TAB", "-GRI"):
        raise SpectaxonError("the image has no linear or logarithmic wavelength axis (CRVAL1, CDELT1)")
    flux = image.reshape(-1, image.shape[-1])[0]  # IRAF puts the sky and errors in further planes
    start, offset = header["CRVAL1"], step * (np.arange(1, len(flux) + 1) - header.get("CRPIX1", 1))
    wavelength = start * np.exp(offset / start) if axis.endswith("-LOG") else start + offset
    if header.get("DC-FLAG") == 1:
        wavelength = 10**wavelength
    units = {"wavelength": header.get("CUNIT1", ""), "flux": header.get("BUNIT", "")}
    return Columns({"wavelength": wavelength, "flux": flux}, units)
