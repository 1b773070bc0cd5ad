"""Self-describing text tables: ECSV, VOTable, IPAC, RDB and the journals' machine-readable tables."""

import json
import re
from io import BytesIO

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Columns, Vocabulary, plain

HEAD = 20_000  # characters, in which a table says what it is
# astropy's name for each format, and what its header has.
_FORMATS = {
    "cds": re.compile(r"Byte-by-byte Description"),
    "ipac": re.compile(r"\|\s*(?:double|float|real|int|long|char|[dfrilc])\s*\|"),
    "rdb": re.compile(r"\n\d*[NS](?:\t\d*[NS])+\r?\n"),
}


def described_format(text: str) -> str:
    """astropy's name for the format of a table that describes its own columns, or else empty."""
    for name, sign in _FORMATS.items():
        if sign.search(text, 0, HEAD):
            return name
    return ""


def read_described(text: str, format_name: str, vocabulary: Vocabulary) -> Columns:
    """The columns of a table in a `described_format`, with NaN for masked numbers."""
    from astropy.io import ascii

    table = ascii.read(text.splitlines(), format=format_name, guess=False)
    values, units = [], []
    for column in table.itercols():
        values.append(_filled(column))
        units.append(str(column.unit or ""))
    return Columns.from_headings(table.colnames, units, values, vocabulary)


def _filled(column: np.ndarray) -> np.ndarray:
    if not np.ma.is_masked(column):
        return np.asarray(column)
    if column.dtype.kind in "biuf":
        return np.asarray(np.ma.filled(column.astype(float), np.nan))
    return np.asarray(np.ma.filled(column, ""))


def read_ecsv(data: bytes, vocabulary: Vocabulary) -> Columns:
    """An ECSV file's columns. astropy reads the header; polars reads the rows, twenty times faster."""
    import polars as pl
    from astropy.table.meta import get_header_from_yaml

    end = re.search(rb"^[^#\s]", data, re.MULTILINE)
    if end is None:
        raise SpectaxonError("the table has no rows")
    lines = data[: end.start()].decode("utf-8-sig").splitlines()
    header = get_header_from_yaml([line[2:] for line in lines[1:] if line.strip()])
    specs = header["datatype"]
    # Keyed by the start of ECSV's type, so that float32 and float64 are one.
    number_types = {"flo": pl.Float64, "int": pl.Int64, "uin": pl.UInt64, "boo": pl.Boolean}
    schema = {spec["name"]: number_types.get(spec["datatype"][:3], pl.String) for spec in specs}
    frame = pl.read_csv(
        data[end.start() :],
        separator=header.get("delimiter", " "),
        null_values=["null", ""],
        schema_overrides=schema,
    )
    values, units = {}, {}
    for spec in specs:
        column = frame[spec["name"]]
        name = plain(column.name)
        if "[" in spec.get("subtype", ""):  # an array in each cell
            values[name] = np.array([json.loads(cell) for cell in column], float)
        elif column.dtype == pl.String:
            values[name] = column.fill_null("").to_numpy()
        else:
            values[name] = column.to_numpy()
        units[name] = spec.get("unit", "")
    return Columns(values, units, vocabulary, {plain(spec["name"]): spec["name"] for spec in specs})


def read_votable(data: bytes, vocabulary: Vocabulary) -> Columns:
    """The columns of a VOTable's first table, with NaN for masked numbers."""
    from astropy.io.votable import parse_single_table

    if re.search(rb"<(\w+:)?STREAM[^>]*href", data):
        raise SpectaxonError("the VOTable points to data elsewhere: download it with its rows included")
    table = parse_single_table(BytesIO(data), verify="ignore")
    values, units = {}, {}
    for field, key in zip(table.fields, table.array.dtype.names, strict=True):
        column = table.array[key]
        if column.dtype == object and len(column) and isinstance(column[0], np.ndarray):
            column = np.ma.stack(list(column))
        values[plain(field.name)] = _filled(column)
        units[plain(field.name)] = str(field.unit or "")
    return Columns(values, units, vocabulary)
