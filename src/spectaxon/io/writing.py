"""Result tables to files."""

import re
from pathlib import Path

import numpy as np
from astropy.table import Column, Table

from spectaxon.io.outputs import FORMATS
from spectaxon.storage import atomic


def write_table(table: Table, path: Path) -> None:
    """Writes in the format that the path's extension names in `FORMATS`: the whole file, or nothing."""
    kind = FORMATS[path.suffix.lower()]
    with atomic(path) as draft:
        if kind in ("csv", "ecsv"):
            _write_text(table, draft, described=kind == "ecsv")
        else:
            meta = {
                key: [_ascii(each) for each in np.atleast_1d(value)]
                for key, value in table.meta.items()
                if len(key) <= 8  # as FITS takes
            }
            table = Table(table, copy=False)
            table.meta = meta
            for name in table.colnames:
                if kind == "fits" and table[name].dtype.kind in "UO":  # FITS holds ASCII only
                    table[name] = Column(
                        [*map(_ascii, table[name].tolist())], dtype="S", description=table[name].description
                    )
                elif table[name].dtype.kind == "O":  # astropy would take these for ASCII
                    table[name].meta["_votable_string_dtype"] = "unicodeChar"
            if kind == "fits":
                _write_fits(table, draft)
            else:
                _write_votable(table, draft)


def _ascii(value: object) -> str:
    return re.sub(r"[^ -~]", lambda found: found[0].encode("unicode_escape").decode(), str(value))


def _write_fits(table: Table, path: Path) -> None:
    """With each description in the card TCOMMn, where TOPCAT looks for it."""
    from astropy.io import fits

    hdu = fits.table_to_hdu(table, character_as_bytes=True)
    for number, column in enumerate(table.itercols(), 1):
        if column.description:
            hdu.header[f"TCOMM{number}"] = _ascii(column.description)
    hdu.writeto(path)


def _write_votable(table: Table, path: Path) -> None:
    from astropy.io import votable

    document = votable.from_table(table)
    for key, values in table.meta.items():
        for number, value in enumerate(values, 1):
            document.resources[0].infos.append(votable.tree.Info(f"{key}{number}", name=key, value=value))
    document.to_xml(str(path))


def _write_text(table: Table, path: Path, *, described: bool) -> None:
    """astropy writes ECSV's header; polars writes the rows, many times faster."""
    import polars as pl

    if described:
        header = table[:0]
        for name in header.colnames:
            if header[name].dtype.kind == "O":  # text of very unequal lengths
                header[name] = header[name].astype(str)
        header.write(path, format="ascii.ecsv", delimiter=",")
    columns = {name: np.asarray(table[name]) for name in table.colnames}
    frame = pl.DataFrame(
        columns, schema_overrides={name: pl.String for name in columns if columns[name].dtype.kind == "O"}
    )
    frame = frame.fill_nan(None)
    if not described:  # a spreadsheet would run such text as a formula
        frame = frame.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1"))
    with path.open("ab") as file:
        frame.write_csv(file, include_header=not described, quote_style="non_numeric" if described else None)
