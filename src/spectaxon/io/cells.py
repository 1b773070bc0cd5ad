"""Lines of text to cells, and cells to numbers, however they are spelled."""

import csv
import re
from collections.abc import Iterable, Iterator

import numpy as np

from spectaxon.errors import SpectaxonError

SEPARATORS = (";", "\t", "|", ",", " ")
COMMENT = "#%!\\"
MAX_LINE = 20_000

_MISSING = {"", *"nan na n/a #n/a null none - -- --- ... * ? indef missing #div/0! #value!".split()}
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[-+−]?(\d[\d.,'’ ]*|[.,]\d+)([eEdD][-+−]?\d+)?|[-+]?(inf|nan)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’ ]\d{3})+([.,]\d*)?")
# Pickles' fixed-width columns touch where the flux passes 100: "1150.0179.802002".
_FUSED = re.compile(r"(\.\d|\.\d{6})(?=\d{3}\.\d{6})")


def to_lines(text: str) -> list[str]:
    """The lines, without their ends. Raises if one is longer than `MAX_LINE`."""
    lines = text.splitlines()
    if max(map(len, lines), default=0) > MAX_LINE:
        raise SpectaxonError(
            f"a line is longer than the limit of {MAX_LINE:,} characters: give a row per sample"
        )
    return lines


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Each line's cells, stripped of spaces and quotes. The separator " " stands for any white space."""
    for line in lines:
        if separator == " ":
            yield [cell.strip("\"'") for cell in _FUSED.sub(r"\1 ", line).split()]
        elif '"' in line:
            # A reader per line, so that a stray quote in a title cannot swallow the rows below it.
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield [cell.strip() for cell in row]
        else:
            yield [cell.strip() for cell in line.split(separator)]


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, with any decimal mark, grouping or Fortran exponent."""
    return bool(_NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or says that there is no value, as "N/A" does."""
    return cell.lower() in _MISSING


def numeric_share(row: list[str]) -> float:
    """The share of cells that are numbers or empty, or 0 with fewer than two numbers."""
    numbers = 0
    for cell in row:
        # Spaces may group the thousands, but "1 2" is two numbers.
        if is_number(cell) and (" " not in cell or _GROUPED.fullmatch(cell)):
            numbers += 1
    if numbers < 2:
        return 0
    return (numbers + sum(map(is_missing, row))) / len(row)


def to_numbers(cells: list[str], lines: list[int]) -> np.ndarray:
    """One column's cells as floats, with NaN where missing. `lines` numbers them for the error message."""
    try:
        return np.array([float(cell) for cell in cells])
    except ValueError:
        pass
    decimal = _decimal_mark(cells)
    values = np.empty(len(cells))
    for row, cell in enumerate(cells):
        text = _TRUTH.get(cell.lower(), cell).replace("−", "-")
        if _GROUPED.fullmatch(text):
            text = re.sub(f"[^-+0-9{decimal}]", "", text)
        try:
            values[row] = np.nan if is_missing(text) else float(re.sub("[dD]", "e", text.replace(",", ".")))
        except ValueError:
            raise SpectaxonError(f"line {lines[row]}: '{cell[:40]}' is not a number") from None
    return values


def _decimal_mark(cells: list[str]) -> str:
    """The column as a whole tells: a comma, if it is the last mark in every cell that has one."""
    decimal = "."
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if marks:
            if marks[-1] == ".":
                return "."
            decimal = ","
    return decimal
