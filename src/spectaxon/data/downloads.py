"""Fetching data sets into the data folder."""

import csv
import errno
import gzip
import logging
import re
import sys
import tarfile
import time
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from spectaxon.data.sources import SOURCES, Download, listing
from spectaxon.errors import SpectaxonError, one_line
from spectaxon.io.contents import MAX_BYTES, read_bytes
from spectaxon.reading.formats import refuse_web_page
from spectaxon.storage import atomic

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30
PAUSES_SECONDS = (1.0, 3.0)  # before each further attempt
_FAILURES = (OSError, ValueError, LookupError, zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error)
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def fetch(name: str, folder: Path, mirror: str | None = None) -> None:
    """Downloads what `folder` lacks of a data set. A test star that has been withdrawn is passed over.

    `mirror` is the address of one folder that holds all the files, under their publishers' names.
    """
    pooch.get_logger().setLevel(logging.ERROR)
    folder.mkdir(parents=True, exist_ok=True)
    source = SOURCES[name]
    for part in source.lists:
        _write_labels(folder, part)
    wanted = [item for item in source.downloads() if not item.is_in(folder)]
    missed = 0
    for number, item in enumerate(wanted, 1):
        url = item.url
        if mirror:
            file_name = url.rpartition("/")[2]
            url = f"{mirror.rstrip('/')}/{file_name}"
        log.info("[%d/%d] %s", number, len(wanted), url)
        try:
            _download_patiently(item, url, folder)
        except _FAILURES as error:
            if _cannot_write(error):
                raise SpectaxonError(
                    f"could not save {url} ({one_line(error)}): make room, or set SPECTAXON_DATA"
                ) from None
            unreachable = _is_unreachable(error)
            reason = "no connection, or no answer in time" if unreachable else one_line(error)[:160]
            if unreachable or not item.optional:
                raise SpectaxonError(
                    f"could not fetch {url} ({reason}): run the command again to go on"
                ) from None
            log.warning("Passed over: %s", reason)
            missed += 1
    if missed:
        raise SpectaxonError(f"{missed} test stars could not be fetched; training works with the others")


def _is_unreachable(error: Exception) -> bool:
    return any(kind.__name__ in ("ConnectionError", "Timeout") for kind in type(error).__mro__)


def _cannot_write(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in _CANNOT_WRITE


def _is_lasting(error: Exception) -> bool:
    """Whether another attempt would fail too: the disk is full, or the server says that it will not serve."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return _cannot_write(error) or status in (401, 403, 404, 410)


def _download_patiently(item: Download, url: str, folder: Path) -> None:
    for pause in PAUSES_SECONDS:
        try:
            return _download(item, url, folder)
        except _FAILURES as error:
            if _is_lasting(error):
                raise
            log.info("That failed: trying again in %g s", pause)
            time.sleep(pause)
    return _download(item, url, folder)


def _download(item: Download, url: str, folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
        path = Path(scratch, "download")
        downloader(url, path, None)
        refuse_web_page(read_bytes(path))
        if item.sha256 and pooch.file_hash(str(path)) != item.sha256:
            raise SpectaxonError("its checksum is not the published file's")
        for name, reader in item.files.items():
            with atomic(folder / name) as draft:
                draft.write_bytes(_contents(path, name, item))
                if name in item.rows:
                    _check_rows(draft, item.rows[name])
                if not reader(draft):
                    raise SpectaxonError("it holds no data")


def _check_rows(path: Path, expected: int) -> None:
    """A row counts only with its line's end, so a cut within the last one shows too."""
    rows = len(re.findall(rb"^[^#\n].*\n", read_bytes(path), re.MULTILINE))
    if rows < expected:
        raise SpectaxonError(f"it is truncated, with {rows:,} of {expected:,} rows")


def _contents(download: Path, name: str, item: Download) -> bytes:
    """Packed or unpacked as its name says, whichever way it came."""
    if item.sha256:
        return download.read_bytes()
    if item.url.endswith(".zip"):
        with zipfile.ZipFile(download) as archive:
            data = archive.open(_member(archive.namelist(), name)).read(MAX_BYTES)
    elif item.url.endswith(".tar.gz"):
        with tarfile.open(download) as bundle:
            members = [member for member in bundle.getnames() if item.within in member]
            file = bundle.extractfile(_member(members, name))
            data = file.read(MAX_BYTES) if file else b""
    else:
        data = read_bytes(download)
    return gzip.compress(data, compresslevel=6) if name.endswith(".gz") else data


def _member(members: list[str], name: str) -> str:
    """Of those with the file's name, the one whose folders are most like its own."""
    wanted = Path(name.removesuffix(".gz"))
    alike = [member for member in members if member.rpartition("/")[2] == wanted.name]
    if not alike:
        raise SpectaxonError(f"it lacks {wanted.name}")
    return max(alike, key=lambda member: len(set(member.split("/")) & set(wanted.parts)))


def _write_labels(folder: Path, part: str) -> None:
    path = folder / part / "labels.csv"
    if not path.exists():
        columns, files = listing(part)
        with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [["file", *columns], *([name, *labels] for name, labels in files.items())]
            )
