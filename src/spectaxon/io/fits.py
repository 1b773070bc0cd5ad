"""FITS tables and one-dimensional images."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
from astropy.io import fits

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Columns, Vocabulary, plain

_TRUNCATED = "truncated FITS file, or one with no data: download it again"


@dataclass(frozen=True)
class FitsFile:
    """An open FITS file. Nothing but its primary header is read until it is asked for."""

    hdus: fits.HDUList
    size: int  # bytes
    vocabulary: Vocabulary

    @cached_property
    def header(self) -> fits.Header:
        """The primary header."""
        return self.hdus[0].header

    @cached_property
    def columns(self) -> Columns:
        """The first HDU that holds data, as `columns_of` gives it."""
        for hdu in self.hdus:
            if hdu.size:
                return self.columns_of(hdu)
        raise SpectaxonError(_TRUNCATED)

    def columns_of(self, hdu: fits.BinTableHDU | fits.ImageHDU) -> Columns:
        """One of `hdus`: a table's own columns, or a one-dimensional image's wavelength and flux."""
        if hdu.fileinfo()["datLoc"] + hdu.size > self.size:
            raise SpectaxonError(_TRUNCATED)
        if hdu.is_image:
            return _from_image(hdu.header, hdu.data, self.vocabulary)
        return _from_table(hdu, self.vocabulary)

    def object_name(self, default: str) -> str:
        """The target that the primary header names, or `default`, with single spaces."""
        name = default
        for key in ("OBJECT", "TARGETID"):
            if self.header.get(key):
                name = str(self.header[key])
                break
        return " ".join(name.split())


@contextmanager
def open_fits(data: bytes, vocabulary: Vocabulary) -> Iterator[FitsFile]:
    """A file's bytes, open for the length of a `with` block."""
    with fits.open(BytesIO(data), disable_image_compression=True) as hdus:
        yield FitsFile(hdus, size=len(data), vocabulary=vocabulary)


def _from_table(hdu: fits.BinTableHDU, vocabulary: Vocabulary) -> Columns:
    rows, stored = hdu.data, hdu.data.view(np.ndarray)
    values, units = {}, {}
    for column in rows.columns:
        # astropy's conversion is most of the reading time, and plain binary numbers need none.
        plain_numbers = isinstance(hdu, fits.BinTableHDU) and column.format[-1] in "EDIJK"
        ready = plain_numbers and column.bscale is None and column.bzero is None
        array = stored[column.name] if ready else rows[column.name]
        values[plain(column.name)] = np.array(list(array) if array.dtype == object else array)
        units[plain(column.name)] = column.unit or ""
    return Columns(values, units, vocabulary)


def _from_image(header: fits.Header, image: np.ndarray, vocabulary: Vocabulary) -> Columns:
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
    return Columns({"wavelength": wavelength, "flux": flux}, units, vocabulary)
