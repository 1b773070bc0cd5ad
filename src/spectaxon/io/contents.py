"""A file's bytes or text, within the size limit."""

import gzip
import stat
import zlib
from io import BytesIO
from pathlib import Path

from charset_normalizer import from_bytes

from spectaxon.errors import SpectaxonError

MAX_BYTES = 200 * 2**20


class NotASpectrum(SpectaxonError):
    """A file that rightly lies beside spectra, such as a labels file. A folder's reader passes over it."""


def read_bytes(path: Path) -> bytes:
    """A file's contents, unpacked if gzipped. Raises if it is empty, damaged or over `MAX_BYTES`."""
    too_large = SpectaxonError(f"larger than the limit of {MAX_BYTES >> 20} MB, unpacked: split the file")
    try:
        status = path.stat()
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):  # opening one may never return
            raise NotASpectrum("a pipe or a device, not a file: save its contents to a file")
        if status.st_size > MAX_BYTES:
            raise too_large
        with path.open("rb", buffering=0) as file:
            data = file.readall()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise SpectaxonError("truncated or damaged gzip file: download it again") from None
    except OSError as error:
        raise SpectaxonError(f"cannot be opened: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise too_large
    if not data or data.isspace():
        raise SpectaxonError("empty file")
    return data


def to_text(data: bytes) -> str:
    """The text of bytes in UTF-8, UTF-16 or Windows-1252. Raises for any other bytes."""
    readings = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
    )
    text = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)  # it reads any bytes
    if text is None or "\0" in str(text)[:1000]:
        raise SpectaxonError("neither FITS nor text: unpack an archive, or save a workbook as CSV")
    return str(text)
