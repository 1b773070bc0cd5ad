"""Lines of text to cells, and cells to numbers, however they are spelled."""

import csv
import re
from collections.abc import Iterable, Iterator

import numpy as np

from spectaxon.errors import SpectaxonError

SEPARATORS = (";", "\t", "|", ",", " ")
COMMENT = "#%!\\"
MAX_LINE = 20_000

_MISSING = frozenset("nan na n/a #n/a null none - -- --- ... * ? indef missing #div/0! #value!".split()) | {
    ""
}
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[-+−]?(\d[\d.,'’ ]*|[.,]\d+)([eEdD][-+−]?\d+)?|[-+]?(inf|nan)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’ ]\d{3})+([.,]\d*)?")
# Pickles' fixed-width columns touch where the flux passes 100: "1150.0179.802002".
_FUSED = re.compile(r"(\.\d|\.\d{6})(?=\d{3}\.\d{6})")


def to_lines(text: str) -> list[str]:
    lines = text.splitlines()
    if max(map(len, lines), default=0) > MAX_LINE:
        raise SpectaxonError(
            f"a line is longer than the limit of {MAX_LINE:,} characters: give a row per sample"
        )
    return lines


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        return ([cell.strip("\"'") for cell in _FUSED.sub(r"\1 ", line).split()] for line in lines)
    # A reader per line, so that a stray quote in a title cannot swallow the rows below it.
    rows = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if '"' in line
        else line.split(separator)
        for line in lines
    )
    return ([cell.strip() for cell in row] for row in rows)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def numeric_share(row: list[str]) -> float:
    """The share of cells that are numbers or empty, or 0 with fewer than two numbers."""
    count = sum(is_number(cell) and (" " not in cell or bool(_GROUPED.fullmatch(cell))) for cell in row)
    return (count + sum(map(is_missing, row))) / len(row) if count >= 2 else 0


def to_numbers(cells: list[str], lines: list[int]) -> np.ndarray:
    try:
        return np.array([float(cell) for cell in cells])
    except ValueError:
        pass
    # The column as a whole tells which mark is the decimal one.
    marks = [marks for cell in cells if (marks := re.findall("[.,]", cell))]
    decimal = "," if marks and all(found[-1] == "," for found in marks if "." in found) else "."
    if any(found == ["."] for found in marks):
        decimal = "."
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
