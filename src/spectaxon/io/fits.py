"""A FITS file's headers, tables and images, each read only when it is asked for."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import mkstemp
from typing import Any

import fitsio
import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Columns, Vocabulary, plain
from spectaxon.io.contents import MAX_BYTES

BLOCK = 2880  # bytes
CARD = 80

_TRUNCATED = "truncated FITS file, or one with no data: download it again"


class Header:
    """A header's values by keyword. Parsing all of its cards would take longer than reading the data."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._keywords = np.frombuffer(text, f"S{CARD}").astype("S8").tobytes()

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def get(self, key: str, default: Any = None) -> Any:
        """A keyword's value, or `default` if it is absent, blank or malformed."""
        keyword = key.encode().ljust(8)
        first = self._keywords.find(keyword)
        while first > 0 and first % 8:  # the end of one keyword and the start of the next
            first = self._keywords.find(keyword, first + 1)
        if first < 0:
            return default
        end = first + 8
        while self._keywords.startswith(b"CONTINUE", end):
            end += 8
        value = _card_value(self._text[first // 8 * CARD : end // 8 * CARD])
        return default if value is None else value

    def text(self, *keys: str) -> str:
        """The first of `keys` that has a value, with single spaces, or else ""."""
        for key in keys:
            words = str(self.get(key, "")).split()
            if words:
                return " ".join(words)
        return ""

    def number(self, key: str, default: float = 0.0) -> float:
        """A number, even if it was written in quotes."""
        return float(self.get(key, default))


@lru_cache(4096)
def _card_value(card: bytes) -> Any:
    """None if it is blank or malformed. An archive's files have most of their cards in common."""
    from astropy.io.fits import Card, Undefined, VerifyError

    try:
        value = Card.fromstring(card).value
    except VerifyError:
        return None
    return None if isinstance(value, Undefined) else value


class Hdu:
    """The primary image or one extension. `shape` is an image's, a table's (rows,), or () without data."""

    def __init__(self, stored: Any, contents: bytes, vocabulary: Vocabulary) -> None:
        self._stored, self._vocabulary = stored, vocabulary
        offsets = stored.get_offsets()
        self.header = Header(contents[offsets["header_start"] : offsets["data_start"]])
        self.number: int = stored.get_extnum()
        self.name = self.header.text("EXTNAME", "HDUNAME")
        self.is_image = isinstance(stored, fitsio.hdu.ImageHDU)
        shape = tuple(stored.get_dims()) if self.is_image else (stored.get_nrows(),)
        self.shape: tuple[int, ...] = shape if all(shape) else ()

    @cached_property
    def data(self) -> np.ndarray:
        """An image's values as floats, with NaN where they are blank."""
        if math.prod(self.shape) > MAX_BYTES // 4:  # a compressed one may be far larger than its file
            raise SpectaxonError(f"an image larger than the limit of {MAX_BYTES >> 20} MB, unpacked")
        values = self._stored.read().astype(float)
        if "BLANK" in self.header and self.header.number("BITPIX") > 0:
            blank = self.header.number("BLANK") * self.header.number("BSCALE", 1) + self.header.number(
                "BZERO"
            )
            values[np.abs(values - blank) < abs(self.header.number("BSCALE", 1)) / 2] = np.nan
        return values

    @cached_property
    def column_names(self) -> list[str]:
        """A table's `plain` column names. An image has none."""
        return [] if self.is_image else [plain(name) for name in self._stored.get_colnames()]

    @cached_property
    def columns(self) -> Columns:
        """A table's columns, with the units that it states."""
        rows = self._stored.read()
        values, units = {}, {}
        for position, (name, field) in enumerate(zip(self.column_names, rows.dtype.names, strict=True), 1):
            values[name] = rows[field]
            units[name] = self.header.text(f"TUNIT{position}")
        return Columns(values, units, self._vocabulary)


@dataclass(frozen=True)
class FitsFile:
    """An open FITS file, which is whole and holds some data."""

    hdus: list[Hdu]
    vocabulary: Vocabulary

    @property
    def header(self) -> Header:
        """The primary header."""
        return self.hdus[0].header

    def tables(self, *column_names: str) -> list[Hdu]:
        """The tables that have rows, and all of these columns."""
        found = []
        for hdu in self.hdus:
            if hdu.shape and not hdu.is_image and set(column_names) <= set(hdu.column_names):
                found.append(hdu)
        return found


@contextmanager
def open_fits(data: bytes, vocabulary: Vocabulary) -> Iterator[FitsFile]:
    """A file's bytes, open for the length of a `with` block."""
    with _scratch_copy(data) as path:
        try:
            opened = fitsio.FITS(path)
        except OSError:
            raise SpectaxonError("truncated or damaged FITS header: download the file again") from None
        with opened:
            stored = list(opened)
            if not stored or _is_truncated(stored[-1].get_offsets(), data):
                raise SpectaxonError(_TRUNCATED)
            hdus = [Hdu(one, data, vocabulary) for one in stored]
            if not any(hdu.shape for hdu in hdus):
                raise SpectaxonError("the table has no rows" if hdus[-1].column_names else _TRUNCATED)
            yield FitsFile(hdus, vocabulary)


@contextmanager
def _scratch_copy(data: bytes) -> Iterator[str]:
    """cfitsio opens only paths, and would take a user's `a[1].fits` or `http:` for its own syntax."""
    descriptor, path = mkstemp(".fits")
    try:
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.write(bytes(-len(data) % BLOCK))  # some writers leave out the padding
        except OSError as error:
            raise SpectaxonError(f"cannot write to {Path(path).parent}: {error.strerror}") from None
        yield path
    finally:
        Path(path).unlink()


def _is_truncated(last: dict[str, int], data: bytes) -> bool:
    """From the offsets of the last HDU that cfitsio found: it stops in silence at a damaged header."""
    if last["data_end"] <= len(data):
        return data.startswith(b"XTENSION", last["data_end"])
    if last["data_start"] > len(data):
        return True
    header = Header(data[last["header_start"] : last["data_start"]])
    lengths = [header.number(f"NAXIS{axis + 1}") for axis in range(header.get("NAXIS", 0))]
    size = abs(header.number("BITPIX")) / 8 * (math.prod(lengths) + header.number("PCOUNT"))
    return last["data_start"] + size > len(data)
