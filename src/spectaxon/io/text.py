"""Columns of text as people save them: any usual separator, decimal commas, titles and notes."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.cells import (
    COMMENT,
    SEPARATORS,
    is_missing,
    is_number,
    numeric_share,
    split,
    to_lines,
    to_numbers,
)
from spectaxon.io.columns import Columns, Vocabulary, plain, refuse_listing
from spectaxon.io.headers import read_header

HEADER_LINES = 30
SAMPLE_ROWS = 50
BLOCK_ROWS = 50_000


def read_text(text: str, vocabulary: Vocabulary) -> Columns:
    """The columns of a text table that `vocabulary` knows, each [rows], without its titles and notes."""
    lines = to_lines(unicodedata.normalize("NFKC", text))  # no-break spaces, wide digits
    for separator in SEPARATORS:
        for row in split(lines[:HEADER_LINES], separator):
            refuse_listing(map(plain, row))
    # An empty line is dropped too, since "" is in any string.
    numbers = [n for n, line in enumerate(lines, 1) if line.lstrip()[:1] not in COMMENT]
    body = [lines[n - 1].partition(" #")[0] for n in numbers]
    # An odd stride, in case every other row is empty.
    separator, rows = _layout(body[:: len(body) // SAMPLE_ROWS | 1])
    width = Counter(map(len, rows)).most_common(1)[0][0]
    numeric = _numeric_positions([row for row in rows if len(row) == width])

    def is_data(row: list[str]) -> bool:
        if separator != " " and len(row) == width and numeric_share(row) > 0.5:
            return True  # with a slip in it, perhaps, but no title
        cells = [row[i] for i in numeric if i < len(row)]
        return numeric_share(cells) > 0 and all(is_number(cell) or is_missing(cell) for cell in cells)

    def lines_before_data(texts: Iterable[str]) -> int:
        return next(i for i, row in enumerate(split(texts, separator)) if is_data(row))

    first, end = lines_before_data(body), len(body) - lines_before_data(reversed(body))
    if end == len(body) > first + 1 and len(next(split(body[-1:], separator))) < width:  # cut off in mid-row
        end -= 1
    header = lines[: numbers[first] - 1][-HEADER_LINES:]
    names, units = read_header(header, separator, width, numeric, vocabulary)
    if separator == ",":
        _refuse_split_numbers(rows, header)
    blocks = []
    for start in range(first, end, BLOCK_ROWS):
        part = slice(start, min(start + BLOCK_ROWS, end))
        blocks.append(_read_block(body[part], numbers[part], separator, names, vocabulary))
    values = {}
    for name in names.values():
        values[name] = np.concatenate([block[name] for block in blocks])
    return Columns(values, units, vocabulary)


def _layout(sample: list[str]) -> tuple[str, list[list[str]]]:
    """The separator that finds the most numbers, and the rows that hold them."""
    separator = max(SEPARATORS, key=lambda candidate: sum(map(numeric_share, split(sample, candidate))))
    if not (rows := [row for row in split(sample, separator) if numeric_share(row)]):
        raise SpectaxonError("no columns of numbers found: a spectrum needs a wavelength and a value per row")
    return separator, rows


def _numeric_positions(rows: list[list[str]]) -> list[int]:
    """The columns in which most of the filled cells are numbers."""
    positions = []
    for position, column in enumerate(zip(*rows, strict=True)):
        numbers = sum(map(is_number, column))
        words = sum(not is_number(cell) and not is_missing(cell) for cell in column)
        if numbers > words:
            positions.append(position)
    return positions


def _refuse_split_numbers(rows: list[list[str]], header: list[str]) -> None:
    """With decimal commas between commas, "4400,0,875" could be two numbers or three."""
    if any("." in cell or "," in cell for row in rows for cell in row):
        return
    width = max(sum(map(bool, row)) for row in rows)
    if width > 2 and not any(sum(map(bool, cells)) >= width for cells in split(header, ",")):
        raise SpectaxonError(
            "commas may split numbers as well as columns: use semicolons, or name every column"
        )


def _read_block(
    lines: list[str], numbers: list[int], separator: str, names: dict[int, str], vocabulary: Vocabulary
) -> dict[str, np.ndarray]:
    """The columns at the positions in `names`. `numbers` are the lines' numbers, for error messages."""
    text = {name for name in names.values() if vocabulary.role_of(name) == "object"}
    kinds = [(name, object if name in text else float) for name in names.values()]
    with suppress(ValueError):  # NumPy reads tidy rows several times faster
        delimiter = separator.strip(" ") or None
        table = np.loadtxt(lines, kinds, None, delimiter, usecols=list(names), quotechar='"', ndmin=1)
        if len(table) == len(lines):  # or else a stray quote has swallowed some
            trimmed = {name: np.strings.strip(table[name].astype(str), ' "') for name in text}
            return {name: table[name] for name, _ in kinds} | trimmed
    # A line with no number in it is an empty row or a repeated header.
    rows = {
        n: row for n, row in zip(numbers, split(lines, separator), strict=True) if any(map(is_number, row))
    }
    columns = {name: [row[i] if i < len(row) else "" for row in rows.values()] for i, name in names.items()}
    return {
        name: np.array(cells, str) if name in text else to_numbers(cells, list(rows))
        for name, cells in columns.items()
    }
