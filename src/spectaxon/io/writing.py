"""Result tables to files."""

import os
from pathlib import Path

import numpy as np
from astropy.table import Table

from spectaxon.errors import SpectaxonError
from spectaxon.storage import atomic

FORMATS = {
    ".csv": "csv",
    ".ecsv": "ecsv",
    ".fits": "fits",
    ".fit": "fits",
    ".vot": "votable",
    ".xml": "votable",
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
    for file, named in inputs.items():
        is_same = os.access(file, os.F_OK) and path.samefile(file)
        if is_same and (named or not _is_result(path)):
            raise SpectaxonError(
                f"{path} is one of the inputs, and is not overwritten: choose another output"
            )


def _is_result(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2**16)
    return all(name in start for name in (b"probability", b"coverage", b"flags"))


def write_table(table: Table, path: Path) -> None:
    """Writes in the format that the path's extension names in `FORMATS`: the whole file, or nothing."""
    kind = FORMATS[path.suffix.lower()]
    with atomic(path) as draft:
        if kind in ("csv", "ecsv"):
            _write_text(table, draft, described=kind == "ecsv")
        else:
            table = Table(table, copy=False, meta={})
            for name in table.colnames:
                if kind == "fits" and table[name].dtype.kind == "U":  # FITS holds ASCII only
                    table[name] = np.strings.encode(np.asarray(table[name]), "ascii", "backslashreplace")
            table.write(draft, format=kind)


def _write_text(table: Table, path: Path, *, described: bool) -> None:
    """astropy writes ECSV's header; polars writes the rows, many times faster."""
    import polars as pl

    if described:
        table[:0].write(path, format="ascii.ecsv", delimiter=",")
    frame = pl.DataFrame({name: np.asarray(table[name]) for name in table.colnames}).fill_nan(None)
    if not described:  # a spreadsheet would run such text as a formula
        frame = frame.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1"))
    with path.open("ab") as file:
        frame.write_csv(file, include_header=not described, quote_style="non_numeric" if described else None)
