"""What the lines above a text table say about its columns."""

import re
from collections.abc import Iterator

from spectaxon import units
from spectaxon.errors import SpectaxonError
from spectaxon.io.cells import COMMENT, SEPARATORS, split
from spectaxon.io.columns import Vocabulary, plain

MAX_HEADER = 2000  # characters of a line
MAX_UNNAMED = 20  # columns; more are a spectrum per row, or several side by side

_UNIT = re.compile(r"([^(\[{]*)[(\[{](.*)[)\]}]|(.*?)\s(?:/|in)\s(.*)")
_LAYOUT = "give a row per sample, with columns named wavelength, flux or reflectance, and name"


def read_header(
    lines: list[str], separator: str, width: int, numeric: list[int], vocabulary: Vocabulary
) -> tuple[dict[int, str], dict[str, str]]:
    """The names of the columns that matter, by position, and their units, by name.

    `lines` lie above rows of `width` cells, which hold numbers at the positions `numeric`. Without a
    header, those are wavelength, flux and error.
    """
    below: list[list[str]] = []
    for line in reversed(lines):
        for cells in _readings(line[:MAX_HEADER].strip().lstrip(COMMENT), separator):
            parts = [_name_and_unit(cell) for cell in cells]
            names = [plain(name) for name, _ in parts]
            roles = [vocabulary.role_of(name) for name in names]
            if "wavelength" not in roles and vocabulary.band_columns.isdisjoint(names):
                below.append(cells)
            elif len(names) == width or (len(names) > 1 and all(roles)):
                return _named(names[:width], [unit for _, unit in parts], below, numeric, vocabulary)
    if len(numeric) > MAX_UNNAMED:
        raise SpectaxonError(f"{len(numeric)} columns of numbers, and no header: {_LAYOUT}")
    # No header names the columns, but a note may still give the wavelength's unit.
    note = re.search(r"(?:wavelengths?|lambda)\s*(?:[(\[:/=]|in)\s*(\w+)", "\n".join(lines), re.IGNORECASE)
    stated = {"wavelength": note[1]} if note and units.is_wavelength_unit(note[1]) else {}
    return dict(zip(numeric, ("wavelength", "flux", "error"), strict=False)), stated


def _name_and_unit(cell: str) -> tuple[str, str]:
    """From "flux (Jy)", "flux / Jy" or "flux in Jy". The unit is empty if there is none."""
    match = _UNIT.fullmatch(cell)
    if match is None:
        return cell, ""
    name, unit = (group for group in match.groups() if group is not None)
    return name, unit


def _readings(line: str, separator: str) -> Iterator[list[str]]:
    """Ways to split a header, which is often typed differently from the rows."""
    for candidate in dict.fromkeys([separator, *SEPARATORS]):
        if candidate != " ":
            yield next(split([line], candidate))
    yield [cell.strip("\"'") for cell in re.findall(r"[^\s(\[]+(?:\s*[(\[].*?[)\]])?|[(\[].*?[)\]]", line)]


def _named(
    names: list[str], given: list[str], below: list[list[str]], numeric: list[int], vocabulary: Vocabulary
) -> tuple[dict[int, str], dict[str, str]]:
    """The result of `read_header`, from a header's names, the units `given` in it, and the rows `below`."""
    roles = [vocabulary.role_of(name) for name in names]
    if "wavelength" in roles:
        axis = roles.index("wavelength")
        # Units may have a row of their own.
        for row in ([cell.strip("()[]") for cell in cells] for cells in below):
            if len(row) > max(axis, 1) and units.is_wavelength_unit(row[axis]):
                given = [own or "".join(row[i : i + 1]) for i, own in enumerate(given)]
        unknown = [i for i in numeric if axis < i < len(roles) and roles[i] is None]
        if "flux" not in roles and unknown:
            if len(unknown) > 1:
                raise SpectaxonError(
                    f"'{names[unknown[0]]}' and '{names[unknown[1]]}' could each be the spectrum: {_LAYOUT}"
                )
            names[unknown[0]] = "flux"
        if not units.is_wavelength_unit(given[axis]):
            given[axis] = ""
    columns, column_units = {}, {}
    for position, name in enumerate(names):
        if vocabulary.knows(name) and name not in column_units:
            columns[position] = name
            column_units[name] = given[position]
    return columns, column_units
