"""Lines of text to cells, and cells to numbers, however they are spelled."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from spectaxon.errors import SpectaxonError

SEPARATORS = (";", "\t", "|", ",", " ")
COMMENT = "#%!\\"
MAX_LINE = 20_000

_MISSING = {"", *"nan na n/a #n/a null none - -- --- ... * ? indef missing #div/0! #value!".split()}
_NUMBER = re.compile(r"[-+−]?(\d[\d.,'’ ]*|[.,]\d+)([eEdD][-+−]?\d+)? ?%?|[-+]?(inf|nan)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’ ]\d{3})+([.,]\d*)?")
_NOT_PLAIN = str.maketrans("", "", "0123456789.eE+-\n")
# From other spellings of a cell to Python's, in a column with a cell per line.
_RESPELLINGS = (
    (re.compile(r"^[ \t'\"]+|[ \t'\"]+$", re.MULTILINE), ""),
    (re.compile(f"^(?:{'|'.join(map(re.escape, sorted(_MISSING)))})$", re.MULTILINE), "nan"),
    (re.compile(r"^true$", re.MULTILINE), "1"),
    (re.compile(r"^false$", re.MULTILINE), "0"),
    (re.compile(r"d(?=[-+]?\d)"), "e"),
    (re.compile(r" ?%$", re.MULTILINE), "e-2"),
)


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
        if separator == " " and '"' not in line and "'" not in line:
            yield line.split()
        elif separator == " ":
            yield [cell.strip("\"'") for cell in re.findall(r'"[^"]*"|\S+', line)]
        elif '"' in line:
            # A reader per line, so that a stray quote in a title cannot swallow the rows below it.
            row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield [cell.strip() for cell in row]
        else:
            yield [cell.strip() for cell in line.split(separator)]


@lru_cache(4096)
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


def to_numbers(cells: Sequence[str], lines: Sequence[int]) -> np.ndarray:
    """One column's cells as floats, with NaN where missing. `lines` numbers them for the error message."""
    spelled = _respell(cells)
    try:
        return np.array(spelled, float)
    except ValueError as error:
        row = next(row for row, cell in enumerate(spelled) if str(error).endswith(repr(cell)))
        raise SpectaxonError(f"line {lines[row]}: '{cells[row].strip()[:40]}' is not a number") from None


def _respell(cells: Sequence[str]) -> Sequence[str]:
    """The cells as Python spells numbers. The column is treated as one text, which is far quicker."""
    text = "\n".join(["", *cells, ""]).replace("\n ", "\n")
    has_gaps = "\n\n" in text or "-\n" in text or ".." in text
    if not has_gaps and not text.translate(_NOT_PLAIN):
        return cells
    text = text[1:-1].lower().replace("−", "-")
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    # The decimal mark is a comma if it is the last mark in every cell that has one.
    has_comma = "," in text and not re.search(r"\.[^,\n]*$", text, re.MULTILINE)
    grouping = ".'’ " if has_comma else ",'’ "
    text = re.sub(rf"[{grouping}](?<=\d.)(?=\d{{3}}(?!\d))(?<!^0.)(?<!^-0.)", "", text, flags=re.MULTILINE)
    return text.replace(",", ".").split("\n")
