"""Columns of text as people save them: any usual separator, decimal commas, titles and notes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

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
from spectaxon.io.contents import NotASpectrum
from spectaxon.io.headers import is_header_of_numbers, read_header

HEADER_LINES = 30
SAMPLE_ROWS = 8
SHORT_FILE = 40  # lines; titles may be most of them, so all are sampled
BLOCK_ROWS = 50_000  # lines that are held as cells at one time

_FILE_NAME = re.compile(r"\s*[^,;\t]*\S\.[A-Za-z]\w{0,5}(\.gz)?\s*|\S+[/\\]\S+|\S+\.\[\d\]")
_ALL_ONES = str.maketrans("023456789", "1" * 9)
_IDENTIFIER = re.compile(r"(?<![\d.])\d{15}")
_WORD = re.compile(r"[^\s,;|#]+")
_ARRAY_CELL = re.compile(r"\[\s*[-+.\deE]+(,?\s+|,)[-+.\deE]+(,?\s+|,)[-+.\deE]+(,?\s+|,)[-+.\d]")


@dataclass(frozen=True)
class _Layout:
    """How most of a table's rows are written."""

    separator: str
    width: int
    numeric: list[int]  # the positions that hold numbers
    words: list[int]  # and those that hold text; any others are mostly empty


def read_text(text: str, vocabulary: Vocabulary) -> Columns:
    """The columns of a text table, each [rows], with the lines of words above and among its rows."""
    lines = to_lines(unicodedata.normalize("NFKC", text))  # no-break spaces, wide digits
    _refuse_listing(lines[:HEADER_LINES])
    sample = _sample(lines)
    layout = _layout("\n".join(sample).translate(_ALL_ONES))
    first = _first_row(lines, layout, vocabulary)
    above = lines[:first][-HEADER_LINES:]
    headings, units = read_header(above, layout.separator, layout.width, layout.numeric, vocabulary)
    if layout.separator == ",":
        _refuse_split_numbers(sample, above)

    # A number heads values: it is their wavelength, or their object's.
    roles = ["flux" if is_number(heading) else vocabulary.role_of(plain(heading)) for heading in headings]
    titles = {0: above}
    values = _plain_columns(lines[first:], layout, roles) or _mended_columns(
        lines, first, layout, roles, titles
    )
    return Columns.from_headings(headings, units, values, vocabulary, titles)


def _plain_columns(rows: list[str], layout: _Layout, roles: list[str | None]) -> list[np.ndarray]:
    """By NumPy's own parser, if the rows are only numbers as Python spells them. Else there are none."""
    if (
        len(layout.numeric) < layout.width
        or "object" in roles
        or "skip" in roles
        or _IDENTIFIER.search("".join(rows[:1]))
    ):
        return []
    try:
        table = np.loadtxt(rows, delimiter=layout.separator.strip(" ") or None, comments=None, ndmin=2)
    except ValueError:
        return []
    return list(table.T.copy()) if table.shape[1] == layout.width and len(table) else []


def _mended_columns(
    lines: list[str], first: int, layout: _Layout, roles: list[str | None], titles: dict[int, list[str]]
) -> list[np.ndarray]:
    parts: list[list[np.ndarray]] = [[] for _ in roles]
    for rows, numbers in _blocks(lines, first, layout, titles):
        for position, cells in enumerate(zip(*rows, strict=True)):
            if _is_text(cells, position, roles, layout):
                # As objects, since an array of strings gives each the room of the longest.
                parts[position].append(np.array([cell.strip(" \t'\"") for cell in cells], object))
            else:
                parts[position].append(to_numbers(cells, numbers))
    return [np.concatenate(part) for part in parts]


def _refuse_listing(lines: list[str]) -> None:
    """Raises `NotASpectrum` for a labels file or a result."""
    start = "".join(lines).lower()
    if "file" not in start and "path" not in start:
        return
    for line in lines:
        if "file" in line.lower() or "path" in line.lower():
            for separator in SEPARATORS:
                names = [plain(cell) for cell in next(split([line], separator))]
                if len(names) > 1 and _heads_file_names(names, lines, separator):
                    refuse_listing(names)


def _heads_file_names(names: list[str], lines: list[str], separator: str) -> bool:
    """A title may hold the word "file" too, but it has numbers below it."""
    last = next(split([line for line in lines if line.strip()][-1:], separator))
    for name, cell in zip(names, last, strict=False):
        if name in ("file", "filename", "file_name", "path") and not is_number(cell):
            return bool(re.search(r"[^\W\d]{2}|\[", cell))
    return False


def _sample(lines: list[str]) -> list[str]:
    """Some lines from all over the file that are neither comments nor empty."""
    stride = len(lines) // SAMPLE_ROWS | 1 if len(lines) > SHORT_FILE else 1  # odd, in case rows alternate
    sample: list[str] = []
    for offset in range(stride):
        for line in lines[len(lines) - 1 - offset :: -stride]:
            if line.lstrip(" \t,;")[:1] not in COMMENT:  # "" is in any string
                sample.append(line.partition(" #")[0])
        if len(sample) >= SAMPLE_ROWS:
            break
    return sample


@lru_cache(256)
def _layout(text: str) -> _Layout:
    """The separator that finds the most numbers in some lines, and what the rows then hold.

    Which digits they hold does not matter, so a survey's files can share the answer.
    """
    sample = text.splitlines()
    if _ARRAY_CELL.search(text):
        raise SpectaxonError(
            "arrays are written as text in the cells: give a row per sample, or save as ECSV"
        )
    separator, rows, most = " ", [], 0.0
    for candidate in SEPARATORS:
        if candidate in text or candidate == " ":
            shares = [(row, numeric_share(row)) for row in split(sample, candidate)]
            score = sum(share for _, share in shares)
            if score > most:
                separator, rows, most = candidate, [row for row, share in shares if share], score
    if not rows:
        if sample and 2 * sum(bool(_FILE_NAME.fullmatch(line)) for line in sample) >= len(sample):
            raise NotASpectrum("a list of file names, not a spectrum: give the files or their folder")
        raise SpectaxonError("no columns of numbers found: a spectrum needs a wavelength and a value per row")

    widths = Counter(map(len, rows))
    width = widths.most_common(1)[0][0]
    if separator == " " and 2 * sum(numeric_share(row) < 1 for row in rows) > len(rows):
        # Rows with names are wider where a name has spaces in it.
        width = min(size for size, count in widths.items() if count > 1 or size == width)
    numeric, words = [], []
    for position, column in enumerate(zip(*[row for row in rows if len(row) == width], strict=True)):
        others = [cell for cell in column if not is_number(cell)]
        wordy = sum(not is_missing(cell) and cell.lower() not in ("true", "false") for cell in others)
        if len(column) - len(others) > wordy:
            numeric.append(position)
        elif wordy:
            words.append(position)
    if len(numeric) < 2:
        raise SpectaxonError("no columns of numbers found: a spectrum needs a wavelength and a value per row")
    return _Layout(separator, width, numeric, words)


def _first_row(lines: list[str], layout: _Layout, vocabulary: Vocabulary) -> int:
    """The index of the first line of data."""
    for index, line in enumerate(lines):
        is_headed = _is_header(lines[max(index - 1, 0) : index], vocabulary)
        row = _mended(line, layout, among_rows=is_headed, number=index + 1)
        if row is None:
            continue
        if not is_headed and is_header_of_numbers(row):
            return index + 1
        if not _is_header(lines[index + 1 : index + 4], vocabulary):  # or else this is a title of numbers
            return index
    raise SpectaxonError("the table has no rows")


def _is_header(lines: list[str], vocabulary: Vocabulary) -> bool:
    """Whether the first of the lines that is not empty has two known headings, and no number."""
    for line in lines:
        if words := _WORD.findall(line):
            return not any(map(is_number, words)) and sum(vocabulary.knows(plain(word)) for word in words) > 1
    return False


def _blocks(
    lines: list[str], first: int, layout: _Layout, titles: dict[int, list[str]]
) -> Iterator[tuple[list[list[str]], list[int]]]:
    """Rows of `layout.width` cells, with their lines' numbers. Lines of words go into `titles`."""
    end = len(lines)
    while end > first and _mended(lines[end - 1], layout, among_rows=False) is None:
        end -= 1
    if end == first:
        raise SpectaxonError("the table has no rows")
    delimiter, width, key = layout.separator.strip(" ") or None, layout.width, layout.numeric[0]
    count = 0
    for start in range(first, end, BLOCK_ROWS):
        block = lines[start : min(start + BLOCK_ROWS, end)]
        rows = [line.split(delimiter) for line in block]
        untidy = {i for i, row in enumerate(rows) if len(row) != width or not row[key][-1:].isdigit()}
        text = "".join(block)
        for mark in '"' + COMMENT:
            if mark in text:
                untidy.update(i for i, line in enumerate(block) if mark in line)

        numbers = list(range(start + 1, start + 1 + len(block)))
        dropped = 0
        for i in sorted(untidy):
            rows[i] = _mended(block[i], layout, among_rows=True, number=numbers[i]) or []
            if not rows[i]:
                titles.setdefault(count + i - dropped, []).append(block[i])
                dropped += 1
        if dropped:
            numbers = list(compress(numbers, rows))
            rows = list(filter(None, rows))
        count += len(rows)
        yield rows, numbers


def _mended(line: str, layout: _Layout, *, among_rows: bool, number: int = 0) -> list[str] | None:
    """A line's `layout.width` cells, or None if it is a title, a comment or empty."""
    if line.lstrip()[:1] in COMMENT:
        return None
    if "#" in line:
        line = re.split(r"\s#(?![A-Z])", line, maxsplit=1)[0]  # but not #N/A
    row = next(split([line], layout.separator))
    if len(row) < layout.width:  # typed with another separator, perhaps
        retyped = re.split(r"[\s;|]+|,(?=\s|[^.]*\.)", line.strip())
        if len(row) < len(retyped) <= layout.width and all(map(is_number, retyped[-2:])):
            row = retyped
    extra = len(row) - layout.width
    if extra > 0 and layout.separator == " " and layout.words:  # a name with spaces in it
        name = slice(layout.words[0], layout.words[0] + extra + 1)
        row[name] = [" ".join(row[name])]

    cells = [row[position] for position in layout.numeric if position < len(row)]
    filled = [cell for cell in cells if is_number(cell) or not is_missing(cell)]  # "nan" is both
    numbers = sum(map(is_number, filled))
    if among_rows:
        is_row = numbers > 0 and (is_number(cells[0]) or (len(row) == layout.width and is_number(cells[-1])))
        is_row = is_row and (numbers > 1 or len(filled) == 1 or len(row) == layout.width)
    else:
        has_slip = layout.separator != " " and len(row) == layout.width and 2 * numbers > len(filled)
        is_row = numbers > 1 and (numbers == len(filled) or has_slip)
    if not is_row:
        return None
    has_names = bool(layout.words) and layout.words[0] < layout.numeric[-1]
    if among_rows and extra < 0 and layout.separator == " " and has_names:
        raise SpectaxonError(f"line {number} has fewer cells than the other rows: separate them with commas")
    if among_rows and any(map(is_number, row[layout.width :])) and layout.separator == ",":
        raise SpectaxonError(f"line {number} has more commas than the other rows: use decimal points")
    return (row + [""] * layout.width)[: layout.width]


def _is_text(cells: tuple[str, ...], position: int, roles: list[str | None], layout: _Layout) -> bool:
    if position in layout.words or roles[position] in ("object", "skip"):
        return True
    if roles[position] is not None:
        return False
    if position not in layout.numeric and not "".join(cells).strip():  # left by a spare separator
        return True
    if len(cells[0]) > 15 and cells[0].strip(" -").isdigit():  # an identifier, which a float would round
        return True
    if position in layout.numeric and "flux" not in roles:
        return False
    # A column that the spectrum does not need must not spoil it.
    return not all(is_number(cell.strip()) or is_missing(cell.strip()) for cell in set(cells))


def _refuse_split_numbers(sample: list[str], header: list[str]) -> None:
    """With decimal commas between commas, "4400,0,875" could be two numbers or three."""
    rows = [row for row in split(sample, ",") if numeric_share(row)]
    if any("." in cell or "," in cell for row in rows for cell in row):
        return
    width = max(sum(map(bool, row)) for row in rows)
    if width > 2 and not any(sum(map(bool, cells)) >= width for cells in split(header, ",")):
        raise SpectaxonError(
            "commas may split numbers as well as columns: use semicolons, or name every column"
        )
