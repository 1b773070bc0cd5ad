"""Lists of spectra to classify: `file`, and optionally `name` and `albedo`."""

import os
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import ReadOptions
from spectaxon.io.contents import NotASpectrum
from spectaxon.reading.formats import read_file
from spectaxon.reading.labelled import read_labelled
from spectaxon.reading.labels import Entry, read_entries
from spectaxon.spectrum import Spectra

LISTED_PER_BATCH = 500
LIST_HEADER_BYTES = 2048


def lists_among(files: dict[Path, bool]) -> tuple[list[list[Entry]], dict[Path, bool]]:
    """The rows of each named file that lists spectra, and the files that are neither a list nor in one."""
    lists = {}
    for path, named in files.items():
        if named and _is_list(path):
            lists[path] = read_entries(path, {})
    if not lists:
        return [], files
    listed = {entry.file.resolve() for entries in lists.values() for entry in entries}
    others = {
        path: named for path, named in files.items() if path not in lists and path.resolve() not in listed
    }
    return list(lists.values()), others


def _is_list(path: Path) -> bool:
    """Whether it has a column `file`, and is neither a spectrum nor a result of ours."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113 (Path raises on some names)
        return False
    with path.open("rb") as file:
        start = file.read(LIST_HEADER_BYTES).replace(b"\0", b"").lower()  # as in UTF-16
    has_file_column = re.search(
        rb"(^|[,;\t|\xbf\xfe]) *\"?file\"? *([,;\t|]|\r?$)|^file +name", start, re.MULTILINE
    )
    if not has_file_column or (b"coverage" in start and b"flags" in start):
        return False
    try:
        read_file(path, ReadOptions())
    except SpectaxonError as error:
        return isinstance(error, NotASpectrum)
    return False


def read_list(entries: list[Entry], stated: ReadOptions, merge: bool) -> Iterator[Spectra]:
    """The rows of one name are one object, unless `merge` is off."""
    objects: dict[Hashable, list[Entry]] = {}
    for row, entry in enumerate(entries):
        objects.setdefault((entry.name or entry.file) if merge else row, []).append(replace(entry, split=""))
    groups, at_once = list(objects.values()), LISTED_PER_BATCH if merge else 1
    for start in range(0, len(groups), at_once):
        rows = [entry for group in groups[start : start + at_once] for entry in group]
        yield read_labelled(rows, {}, stated)[0].spectra
