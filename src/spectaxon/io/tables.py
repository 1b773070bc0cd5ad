"""Self-describing text tables: ECSV (Gaia DR3's included) and VOTable."""

import json
import re
from io import BytesIO

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Columns, plain


def read_ecsv(data: bytes) -> Columns:
    """astropy reads the header; polars reads the rows, twenty times faster."""
    import polars as pl
    from astropy.table.meta import get_header_from_yaml

    end = re.search(rb"^[^#\s]", data, re.MULTILINE)
    if end is None:
        raise SpectaxonError("the table has no rows")
    lines = data[: end.start()].decode("utf-8-sig").splitlines()
    header = get_header_from_yaml([line[2:] for line in lines[1:] if line.strip()])
    specs = header["datatype"]
    kinds = {"flo": pl.Float64, "int": pl.Int64, "uin": pl.UInt64, "boo": pl.Boolean}
    frame = pl.read_csv(
        data[end.start() :],
        separator=header.get("delimiter", " "),
        null_values=["null", ""],
        schema_overrides={spec["name"]: kinds.get(spec["datatype"][:3], pl.String) for spec in specs},
    )
    values = {}
    for spec in specs:
        column = frame[spec["name"]]
        if "[" in spec.get("subtype", ""):
            values[plain(column.name)] = np.array([json.loads(cell) for cell in column], float)
        else:
            values[plain(column.name)] = (
                column.fill_null("") if column.dtype == pl.String else column
            ).to_numpy()
    return Columns(values, {plain(spec["name"]): spec.get("unit", "") for spec in specs})


def read_votable(data: bytes) -> Columns:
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
    return Columns(values, units)
