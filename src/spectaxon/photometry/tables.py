"""A file or a table in memory to the columns that hold colours, magnitudes, errors, names and albedos."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from spectaxon.errors import SpectaxonError, one_line
from spectaxon.instruments import ecas
from spectaxon.io.cells import to_numbers
from spectaxon.io.columns import Columns, Vocabulary, plain
from spectaxon.io.contents import read_bytes, to_text
from spectaxon.io.records import Records
from spectaxon.io.tables import described_format
from spectaxon.photometry.headings import heads_photometry, parse_heading

VOCABULARY = Vocabulary(
    roles=dict.fromkeys(
        "id objid object_id objectid ssobjectid ssnamenr desig mpc_designation provid full_name".split(),
        "object",
    )
)
NO_COLOURS = "no colours or magnitudes found: head the columns like g-r, gmag, B-V, e_g-r or g_err"
PEEKED_FILES, PEEKED_BYTES, PEEKED_LINES = 20, 20_000, 60


def are_colour_tables(paths: Sequence[Path]) -> bool:
    """Whether every path is a text file whose header is that of photometry. Raises if only some are."""
    found = [path for path in paths[:PEEKED_FILES] if _is_colour_table(path)]
    if found and len(found) < len(paths[:PEEKED_FILES]):
        raise SpectaxonError(f"{found[0]} is a table of colours: classify it apart from the spectra")
    return bool(found)


def _is_colour_table(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(PEEKED_BYTES).replace(b"\0", b"")  # as in UTF-16
        lines = start.decode("utf-8-sig", "ignore").splitlines()[:PEEKED_LINES]
        # A comment above a spectrum may name a colour, but has no rows of as many cells below it.
        records = Records.find("\n".join(lines), heads_photometry)
    except (OSError, SpectaxonError):  # the reader of spectra will say why
        return False
    if records is None or not records.heads_rows():
        return False
    return holds_colours(records.headings)


def holds_colours(headings: Sequence[str]) -> bool:
    """Whether a table with these headings can only be photometry, which no reader of spectra takes."""
    if not any(headings):
        return False
    names = {plain(heading) for heading in headings}
    if any(VOCABULARY.role_of(name) == "wavelength" and name != "w" for name in names):
        return False
    is_ecas = len(names & set(ecas.COLOURS)) >= ecas.LEAST_COLOURS
    is_note = any(len(heading) > 40 for heading in headings)
    return heads_photometry(headings) and not (is_ecas or is_note or names & {"file", "flux", "reflectance"})


def read_columns(path: Path, own_bands: tuple[str, ...]) -> Columns:
    """From text, ECSV, FITS or VOTable."""
    data = read_bytes(path)
    if data.startswith(b"SIMPLE  ="):
        return _by_astropy(BytesIO(data), "fits", own_bands)
    if b"VOTABLE" in data[:2000]:
        return _by_astropy(BytesIO(data), "votable", own_bands)
    text = ecas.INSTRUMENT.mend_text(to_text(data))
    if described := "ascii.ecsv" if "# %ECSV" in text[:10] else described_format(text):
        return _by_astropy(text.splitlines(), described, own_bands)
    records = Records.find(text, partial(_is_header, own_bands=own_bands))
    if records is None:
        raise SpectaxonError(NO_COLOURS)
    numbers, texts = _wanted(records.headings, own_bands)
    return _columns(records.headings, records.columns(numbers, texts))


def columns_of(table: Any, own_bands: tuple[str, ...]) -> Columns:
    """From an astropy table, a data frame, a structured array, or a dict of columns or of single values."""
    if isinstance(table, Mapping):
        names = list(table)
    else:
        names = list(getattr(getattr(table, "dtype", None), "names", None) or getattr(table, "columns", []))
    headings = [f"{name} {getattr(table[name], 'unit', '') or ''}".strip() for name in names]
    headings = [text if "mag" in text[-3:] else str(name) for text, name in zip(headings, names, strict=True)]
    numbers, texts = _wanted(headings, own_bands)
    if not numbers:
        raise SpectaxonError(NO_COLOURS)
    values = {position: _numbers(table[names[position]], headings[position]) for position in numbers}
    for position in texts:
        values[position] = np.ma.filled(np.ma.atleast_1d(table[names[position]]).astype(str), "")
    try:
        return _columns(headings, dict(zip(values, np.broadcast_arrays(*values.values()), strict=True)))
    except ValueError:
        raise SpectaxonError("the columns differ in length") from None


def _is_header(cells: list[str], own_bands: tuple[str, ...]) -> bool:
    """Once the user has said that it is photometry, two bare letters will do."""
    return heads_photometry(cells, own_bands or ("",))


def _by_astropy(source: object, kind: str, own_bands: tuple[str, ...]) -> Columns:
    from astropy.table import Table

    try:
        table = Table.read(source, format=kind)
    except Exception as error:  # it raises all kinds of errors on damaged files
        raise SpectaxonError(f"truncated or damaged table: {one_line(error)[:100]}") from None
    return columns_of(table, own_bands)


def _numbers(column: Any, heading: str) -> np.ndarray:
    values = np.ma.atleast_1d(column if np.ma.isMaskedArray(column) else np.asarray(column))
    if values.ndim > 1:
        raise SpectaxonError(f"the column '{heading}' holds arrays: give one number per object")
    if values.dtype.kind in "OSU":
        return to_numbers(np.ma.filled(values.astype(str), "").tolist(), range(1, len(values) + 1))
    return np.asarray(np.ma.filled(values.astype(float), np.nan))


def _wanted(headings: list[str], own_bands: tuple[str, ...]) -> tuple[list[int], list[int]]:
    """The positions of the numbers and of the names. Without a heading for names, the first column's."""
    numbers, texts = [], []
    for position, heading in enumerate(headings):
        role = VOCABULARY.role_of(plain(heading))
        if role == "object":
            texts.append(position)
        elif role == "albedo" or parse_heading(heading, own_bands):
            numbers.append(position)
    return numbers, texts or ([] if 0 in numbers else [0])


def _columns(headings: list[str], values: dict[int, np.ndarray]) -> Columns:
    positions = sorted(values)
    # Columns go by plain names, in which ECAS's colour p-v would be the albedo p_V.
    names = [re.sub(r"(?i)^p ?- ?v$", r"\g<0> colour", headings[position]) for position in positions]
    columns = Columns.from_headings(names, [""] * len(names), [values[key] for key in positions], VOCABULARY)
    if not len(values[positions[0]]):
        raise SpectaxonError("the table has no rows")
    return columns
