"""Which paths a result table may be written to."""

import os
import re
from pathlib import Path

from spectaxon.errors import SpectaxonError

FORMATS = {
    ".csv": "csv",
    ".ecsv": "ecsv",
    ".fits": "fits",
    ".fit": "fits",
    ".vot": "votable",
    ".xml": "votable",
}
_COLUMN_NAMES = {
    "csv": rb"\A[^\r\n]+",
    "ecsv": rb"^# - \{?name: (\w+)",
    "fits": rb"TTYPE\d+ *= '(\w+)",
    "votable": rb'<FIELD [^>]*\bname="(\w+)"',
}


def check_output(path: Path, inputs: dict[Path, bool]) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written.

    `inputs` is as `find_files` returns it. An earlier result that only lies in an input folder is no input.
    """
    if path.suffix.lower() not in FORMATS:
        raise SpectaxonError(f"cannot write {path}: end its name with one of {' '.join(FORMATS)}")
    if path.is_dir():
        raise SpectaxonError(f"cannot write {path}: it is a folder")
    existing = next(folder for folder in path.absolute().parents if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise SpectaxonError(f"cannot write {path}: {existing} is not a folder that you can write to")
    if not path.exists():
        return
    is_result = path.is_file() and _is_result(path)
    for file, named in inputs.items():
        if (named or not is_result) and os.access(file, os.F_OK) and path.samefile(file):
            raise SpectaxonError(
                f"{path} is one of the inputs, and is not overwritten: choose another output"
            )
    if not is_result and not (path.is_file() and path.stat().st_size == 0):
        raise SpectaxonError(
            f"{path} is not an earlier result, and is not overwritten: delete it, or choose another output"
        )


def _is_result(path: Path) -> bool:
    """Whether the file's header lists the columns that every result has, as we write them."""
    with path.open("rb") as file:
        start = file.read(2**20)
    names = re.findall(_COLUMN_NAMES[FORMATS[path.suffix.lower()]], start, re.MULTILINE)
    if path.suffix.lower() == ".csv" and names:
        names = names[0].split(b",")
    return names[:2] == [b"name", b"file"] and {b"coverage", b"flags"} <= set(names)
