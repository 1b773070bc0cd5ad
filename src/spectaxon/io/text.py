"""Columns of text as people save them: any usual separator, decimal commas, titles and notes."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from spectaxon import units
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import ECAS_COLOURS, Columns, plain, refuse_listing, role_of

SEPARATORS = (";", "\t", "|", ",", " ")

_COMMENT = "#%!\\"
_MISSING = frozenset("nan na n/a #n/a null none - -- --- ... * ? indef missing".split()) | {""}
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[-+−]?(\d[\d.,'’ ]*|[.,]\d+)([eEdD][-+−]?\d+)?|[-+]?(inf|nan)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’ ]\d{3})+([.,]\d*)?")
_UNIT = re.compile(r"(.*?)\s*[(\[{](.*)[)\]}]|(.*?)\s+(?:/|in)\s+(.*)")
# Pickles' fixed-width columns touch where the flux passes 100: "1150.0179.802002".
_FUSED = re.compile(r"(\.\d|\.\d{6})(?=\d{3}\.\d{6})")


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


def read_text(text: str) -> Columns:
    lines = unicodedata.normalize("NFKC", text).splitlines()  # no-break spaces, wide digits
    for separator in SEPARATORS:
        for row in split(lines[:30], separator):
            refuse_listing(map(plain, row))
    numbers = [n for n, line in enumerate(lines, 1) if line.strip() and line.lstrip()[0] not in _COMMENT]
    body = [lines[n - 1].partition(" #")[0] for n in numbers]
    sample = body[:: len(body) // 100 + 1]
    separator = max(SEPARATORS, key=lambda candidate: sum(map(_numeric_share, split(sample, candidate))))

    rows = list(split(body, separator))
    widths = Counter(len(row) for row in rows[:: len(rows) // 300 + 1] if _numeric_share(row))
    if not widths:
        raise SpectaxonError("no columns of numbers found: a spectrum needs a wavelength and a value per row")
    width = widths.most_common(1)[0][0]
    middle = next(row for row in rows[len(rows) // 2 :] + rows if len(row) == width and _numeric_share(row))
    numeric = [i for i, cell in enumerate(middle) if _NUMBER.fullmatch(cell)]

    def is_data(row: list[str]) -> bool:
        if separator != " " and len(row) == width and _numeric_share(row) > 0.5:
            return True  # with a slip in it, perhaps, but no title
        cells = [row[i] for i in numeric if i < len(row)]
        return _numeric_share(cells) > 0 and all(_NUMBER.fullmatch(c) or c.lower() in _MISSING for c in cells)

    first = next(i for i, row in enumerate(rows) if is_data(row))
    last = next(i for i in reversed(range(len(rows))) if is_data(rows[i]))
    if last == len(rows) - 1 > first and len(rows[last]) < width:  # cut off in mid-row
        last -= 1
    header = lines[max(numbers[first] - 31, 0) : numbers[first] - 1]
    names, stated = _header(header, separator, width, numeric)

    # Between the first and last row, a line with no number in it is an empty row or a repeated header.
    kept = [i for i in range(first, last + 1) if any(_NUMBER.fullmatch(cell) for cell in rows[i][:width])]
    if separator == ",":
        _refuse_split_numbers([rows[i] for i in kept], header)
    values = {}
    for index, name in names.items():
        cells = [rows[i][index] if index < len(rows[i]) else "" for i in kept]
        is_text = role_of(name) == "object"
        values[name] = np.array(cells) if is_text else _numbers(cells, [numbers[i] for i in kept])
    return Columns(values, stated)


def _refuse_split_numbers(rows: list[list[str]], header: list[str]) -> None:
    """With decimal commas between commas, "4400,0,875" could be two numbers or three."""
    if any("." in cell or "," in cell for row in rows for cell in row):
        return
    width = max(sum(map(bool, row)) for row in rows)
    if width > 2 and not any(sum(map(bool, cells)) >= width for cells in split(header, ",")):
        raise SpectaxonError(
            "commas may split numbers as well as columns: use semicolons, or name every column"
        )


def _numeric_share(row: list[str]) -> float:
    """The share of cells that are numbers or empty, or 0 with fewer than two numbers."""
    count = sum(
        bool(_NUMBER.fullmatch(cell)) and (" " not in cell or bool(_GROUPED.fullmatch(cell))) for cell in row
    )
    return (count + sum(cell.lower() in _MISSING for cell in row)) / len(row) if count >= 2 else 0


def _header(
    lines: list[str], separator: str, width: int, numeric: list[int]
) -> tuple[dict[int, str], dict[str, str]]:
    """The names of the columns that matter, by position, and their units."""
    below: list[list[str]] = []
    for line in reversed(lines):
        for cells in _readings(line.strip().lstrip(_COMMENT), separator):
            parts = [
                [x for x in m.groups() if x is not None] if (m := _UNIT.fullmatch(c)) else [c, ""]
                for c in cells
            ]
            names = [plain(name) for name, _ in parts]
            roles = [role_of(name) for name in names]
            if not ("wavelength" in roles or set(names) & set(ECAS_COLOURS)):
                below.append(cells)
            elif len(names) == width or (len(names) > 1 and all(roles)):
                return _named(names[:width], [unit for _, unit in parts], below, numeric)
    # No header names the columns, but a note may still give the wavelength's unit.
    note = re.search(r"(?:wavelengths?|lambda)\s*(?:[(\[:/=]|in)\s*(\w+)", "\n".join(lines), re.IGNORECASE)
    stated = {"wavelength": note[1]} if note and units.is_wavelength_unit(note[1]) else {}
    return dict(zip(numeric, ("wavelength", "flux", "error"), strict=False)), stated


def _readings(line: str, separator: str) -> Iterator[list[str]]:
    """Ways to split a header, which is often typed differently from the rows."""
    for candidate in dict.fromkeys([separator, *SEPARATORS]):
        if candidate != " ":
            yield next(split([line], candidate))
    yield [cell.strip("\"'") for cell in re.findall(r"[^\s(\[]+(?:\s*[(\[].*?[)\]])?|[(\[].*?[)\]]", line)]


def _named(
    names: list[str], given: list[str], below: list[list[str]], numeric: list[int]
) -> tuple[dict[int, str], dict[str, str]]:
    roles = [role_of(name) for name in names]
    if "wavelength" in roles:
        axis = roles.index("wavelength")
        # Units may have a row of their own.
        for row in ([cell.strip("()[]") for cell in cells] for cells in below):
            if len(row) > max(axis, 1) and units.is_wavelength_unit(row[axis]):
                given = [own or "".join(row[i : i + 1]) for i, own in enumerate(given)]
        unknown = [i for i in numeric if axis < i < len(roles) and roles[i] is None]
        if "flux" not in roles and unknown:
            names[unknown[0]] = "flux"
        if not units.is_wavelength_unit(given[axis]):
            given[axis] = ""
    wanted = [role_of(name) or name in (*ECAS_COLOURS, "dataqual", "npts") for name in names]
    columns = {i: name for i, name in enumerate(names) if wanted[i] and name not in names[:i]}
    return columns, {name: given[i] for i, name in columns.items()}


def _numbers(cells: list[str], lines: list[int]) -> np.ndarray:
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
            missing = text.lower() in _MISSING
            values[row] = np.nan if missing else float(re.sub("[dD]", "e", text.replace(",", ".")))
        except ValueError:
            raise SpectaxonError(f"line {lines[row]}: '{cell[:40]}' is not a number") from None
    return values
