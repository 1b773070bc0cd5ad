"""What the lines above a text table say about its columns."""

import re
from collections.abc import Iterator
from itertools import pairwise

from spectaxon import units
from spectaxon.io.cells import COMMENT, SEPARATORS, is_missing, is_number, split, to_numbers
from spectaxon.io.columns import Vocabulary, plain

LEAST_BANDS = 5  # numbers in order that make a row of wavelengths, beside a word
LEAST_BARE_BANDS = 10  # and with no word beside them

_UNIT = re.compile(r"([^(\[{]*)[(\[{](.*)[)\]}]|(.*?)\s(?:/|in)\s(.*)")
_LISTED_COLUMN = re.compile(r"^\s*col(?:umn)?\.? ?(\d+)\s*[:=]\s*([^,\n]*)", re.I | re.MULTILINE)
_WAVELENGTH_NOTE = re.compile(
    r"(?:wavelengths?|lambda|xunits?)[ _]?(?:units?)?\s*(?:[(\[:/=]|in)\W*(\w+)", re.I
)
_DECLARED_FLUX_UNIT = re.compile(r"(?:flux[ _]?units?|\b[by]units?) *[:=] *['\"]?([^,;'\"\n]{1,60})", re.I)
_FLUX_NOTE = re.compile(
    r"(?:flux(?:es| density)?|f_?nu|[by]units?|units?)[ _]?(?:units?)?\s*(?:[(\[:=]|(?:is |are )?in\b)"
    r"\s*(?:units of )?['\"]?([^,;\]'\"\n]{1,60})",
    re.IGNORECASE,
)


def is_header_of_numbers(row: list[str]) -> bool:
    """Whether a first row holds headings: the wavelengths of a row per object, or objects' numbers."""
    if re.match(r"(?i)(wave(length)?s?|lambda|wl)(\b|_)", row[0]):
        return True
    cells = [cell for cell in row if is_number(cell)]
    has_word = len(cells) < len(row)
    if len(cells) < (LEAST_BANDS if has_word else LEAST_BARE_BANDS):
        return False
    values = to_numbers(cells, [1] * len(cells))
    if values.min() <= 0:
        return False
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def read_header(
    lines: list[str], separator: str, width: int, numeric: list[int], vocabulary: Vocabulary
) -> tuple[list[str], list[str]]:
    """The heading and the unit of each of `width` columns, empty where the `lines` above them give none.

    The rows hold numbers at the positions `numeric`.
    """
    headings, given = _find_header(lines, separator, width, vocabulary)
    roles = [vocabulary.role_of(plain(heading)) for heading in headings]
    spare = roles.count(None)
    if (
        separator == " "
        and roles[0] == "object"
        and spare
        and not any(headings[-spare:])
        and 1 not in numeric
    ):
        # Every name has spaces in it, so its words fill several columns.
        headings = headings[:1] * spare + headings[:-spare]
        given, roles = [""] * spare + given[:-spare], roles[:1] * spare + roles[:-spare]
    axis = roles.index("wavelength") if "wavelength" in roles else numeric[0]
    value = roles.index("flux") if "flux" in roles else numeric[1]
    # A note may give a unit that the header lacks.
    notes = "\n".join(lines)
    for unit in _WAVELENGTH_NOTE.findall(notes):
        if not given[axis] and units.is_wavelength_unit(unit):
            given[axis] = unit
    for note in _FLUX_NOTE.findall(notes):
        for unit in (note.strip(" ."), note.partition(")")[0], note.partition(" / ")[0]):
            if not given[value] and (units.is_flux_unit(unit) or units.is_uncalibrated(unit)):
                given[value] = unit
    declared = _DECLARED_FLUX_UNIT.search(notes)
    if declared and not given[value]:  # to be refused by name, since it is not understood
        given[value] = declared[1].strip()
    return headings, given


def _find_header(
    lines: list[str], separator: str, width: int, vocabulary: Vocabulary
) -> tuple[list[str], list[str]]:
    """The nearest line with known headings, or else the nearest line, if it has a cell per column."""
    below: list[list[str]] = []
    filled = [line.strip(" ").lstrip(COMMENT) for line in lines if line.strip(" \t,;|-=+:" + COMMENT)]
    listed = dict(_LISTED_COLUMN.findall("\n".join(filled)))
    if len(listed) > 1:
        return _headings_and_units([listed.get(str(n), "").strip() for n in range(1, width + 1)], width)
    for line in reversed(filled):
        for cells in _readings(line, separator):
            headings, given = _headings_and_units(cells, width)
            names = [plain(heading) for heading in headings]
            roles = [vocabulary.role_of(name) for name in names[: len(cells)]]
            is_known = "wavelength" in roles or not vocabulary.band_columns.isdisjoint(names)
            fits = len(cells) == width or (len(cells) > 1 and all(roles))
            if is_known and fits:
                return headings, _with_row_of_units(given, below)
            below.append(cells)
    for line in filled[-1:]:
        for cells in _readings(line, separator):
            headings, given = _headings_and_units(cells, width)
            roles = [vocabulary.role_of(plain(heading)) for heading in headings]
            if len(cells) == width and _are_units(cells):
                return [""] * width, _with_row_of_units([""] * width, [cells])
            # Between spaces, a title may have as many words as there are columns.
            is_header = separator != " " or any(given) or "flux" in roles or width >= LEAST_BANDS
            is_spoilt_row = width < LEAST_BANDS and any(map(is_number, cells))
            if len(cells) == width and is_header and not is_spoilt_row:
                return headings, given
    return [""] * width, [""] * width


def _are_units(cells: list[str]) -> bool:
    return any(units.is_wavelength_unit(cell.strip("()[]")) for cell in cells[:1] if cell != "a")


def _with_row_of_units(given: list[str], below: list[list[str]]) -> list[str]:
    """Units may have a row of their own."""
    for cells in below:
        if 1 < len(cells) <= len(given) and any(
            units.is_wavelength_unit(cell.strip("()[]")) for cell in cells
        ):
            for position, cell in enumerate(cells):
                if not given[position] and not is_missing(cell):
                    given[position] = cell[1:-1] if cell[0] in "([" else cell
    return given


def _headings_and_units(cells: list[str], width: int) -> tuple[list[str], list[str]]:
    """From cells such as "flux (Jy)", "flux / Jy" or "flux in Jy", cut or filled to `width`."""
    headings, given = [], []
    for cell in (cells + [""] * width)[:width]:
        match = _UNIT.fullmatch(cell[:200])
        heading, unit = (group for group in match.groups() if group is not None) if match else (cell, "")
        headings.append(heading.strip())
        given.append(unit.strip())
    return headings, given


def _readings(line: str, separator: str) -> Iterator[list[str]]:
    """Ways to split a header, which is often typed differently from the rows."""
    for candidate in dict.fromkeys([separator, *SEPARATORS]):
        if candidate != " " and candidate in line:
            yield next(split([line], candidate))
    yield [cell.strip("\"'") for cell in re.findall(r"[^\s(\[]+(?:\s*[(\[].*?[)\]])?|[(\[].*?[)\]]", line)]
    yield re.split(r"\s{2,}", line.strip())
