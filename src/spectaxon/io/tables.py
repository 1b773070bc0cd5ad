"""Self-describing text tables: ECSV and VOTable."""

import json
import re
from io import BytesIO

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Columns, Vocabulary, plain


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
    return Columns(values, units, vocabulary)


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
        values[plain(field.name)] = column.filled(np.nan) if column.dtype.kind == "f" else np.asarray(column)
        units[plain(field.name)] = str(field.unit or "")
    return Columns(values, units, vocabulary)
