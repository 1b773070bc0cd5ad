"""A labels file: `file` and a column per target, and optionally `name`, `split` and `albedo`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.cells import SEPARATORS, is_missing, is_number, split, to_lines, to_numbers
from spectaxon.io.columns import plain
from spectaxon.io.contents import read_bytes, to_text
from spectaxon.io.objects import as_fractions
from spectaxon.taxonomy import GAPS, Taxonomy, luminosity_number

HEADER_LINES = 100
ALBEDO_HEADINGS = ("albedo", "geometric_albedo", "pv", "p_v", "albedo_pct")
PLACEHOLDERS = (-9.99, -9.999, -99.0, -99.9, -99.99, -999.0, -999.9, -9999.0, -99999.0)
SPLITS = {
    "": "",
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Entry:
    """A row of a labels file."""

    file: Path
    name: str
    labels: dict[str, str]  # by target; empty in a gap
    split: str
    albedo: float = math.nan


def read_entries(path: Path, targets: Mapping[str, Taxonomy | None], *, strict: bool = True) -> list[Entry]:
    """The rows of a labels file, with the labels of `targets`, checked by its taxonomy where one has any.

    Unless `strict`, the file needs a column for only one of the targets, and a few labels may be unknown.
    """
    try:
        lines = to_lines(to_text(read_bytes(path)))
    except SpectaxonError as error:
        raise SpectaxonError(f"the labels file {path}: {error}") from None
    top, separator, names = _header(path, lines, list(targets))
    # A full MK type in the column `class` holds the luminosity class too.
    implied = [
        target
        for target, taxonomy in targets.items()
        if taxonomy and taxonomy.notation == "luminosity" and target not in names and "class" in names
    ]
    absent = [target for target in targets if target not in names + implied]
    if absent and (strict or len(absent) == len(targets)):
        raise SpectaxonError(
            f"the labels file {path} needs the columns 'file' and '{absent[0]}'; it has: {', '.join(names)}"
        )

    rows = {}
    for number, cells in enumerate(split(lines[top + 1 :], separator), top + 2):
        is_header = [plain(cell) for cell in cells] == names
        if any(cells) and not cells[0].startswith("#") and not is_header:
            rows[number] = dict(zip(names, cells, strict=False))
    if not rows:
        raise SpectaxonError(f"the labels file {path} has no rows")

    try:
        columns = {}
        for target, taxonomy in targets.items():
            if target in names:
                cells = [row.get(target, "") for row in rows.values()]
                columns[target] = _labels(cells, list(rows), taxonomy, strict)
        for target in implied:
            types = [row.get("class", "") for row in rows.values()]
            if any(has_class := [np.isfinite(luminosity_number(text)) for text in types]):
                columns[target] = np.where(has_class, types, "").tolist()
        albedos, entries = _albedos(rows), []
        for i, (number, row) in enumerate(rows.items()):
            labels = {target: column[i] for target, column in columns.items()}
            entries.append(replace(_entry(row, number, labels, path.parent), albedo=albedos[i]))
    except SpectaxonError as error:
        raise SpectaxonError(f"{path}, {error}") from None
    if columns and not any(any(column) for column in columns.values()):
        raise SpectaxonError(f"the labels file {path} has no labels: fill in '{next(iter(columns))}'")
    return entries


def are_numbers(labels: Sequence[str] | np.ndarray) -> bool:
    """Whether most of the labels are numbers. Then any other is a slip, and not a class."""
    filled = [label for label in labels if not is_missing(label)]
    return 2 * sum(map(is_number, filled)) > len(filled)


def _header(path: Path, lines: list[str], targets: list[str]) -> tuple[int, str, list[str]]:
    """The header's line, its separator and its column names."""
    candidates = []
    for top, line in enumerate(lines[:HEADER_LINES]):
        for separator in SEPARATORS:
            names = [plain(cell) for cell in next(split([line], separator))]
            if "file" in names and (len(names) > 1 or not targets):
                candidates.append((top, separator, names))
    if not candidates:
        raise SpectaxonError(
            f"the labels file {path} needs a header with the columns 'file' and "
            f"'{next(iter(targets), 'name')}'"
        )
    # A title may hold the word "file" too.
    top, separator, names = max(
        candidates, key=lambda header: len(set(header[2]) & {"name", "albedo", *targets})
    )
    for name in ("file", "name", "split", *targets):
        if names.count(name) > 1:
            raise SpectaxonError(f"the labels file {path} has two '{name}' columns: remove one")
    return top, separator, names


def _labels(cells: list[str], lines: list[int], taxonomy: Taxonomy | None, strict: bool) -> list[str]:
    """One column, with its gaps empty and its numbers in one spelling."""
    if taxonomy is None and are_numbers(cells):
        numbers = to_numbers(cells, lines)
        known = np.isfinite(numbers) & ~np.isin(numbers, PLACEHOLDERS)
        return [f"{number:.15g}" if kept else "" for number, kept in zip(numbers, known, strict=True)]
    if taxonomy is None:
        return ["" if cell.lower() in GAPS else cell for cell in cells]
    labels = ["" if taxonomy.is_gap(cell) else cell for cell in cells]
    if not strict and 2 * sum(map(taxonomy.knows, labels)) >= sum(map(bool, labels)):
        return labels
    for label, line in zip(labels, lines, strict=True):
        if label and taxonomy.classes:
            try:
                taxonomy.parse(label)
            except SpectaxonError as error:
                raise SpectaxonError(f"line {line}: {error}") from None
    return labels


def _albedos(rows: dict[int, dict[str, str]]) -> np.ndarray:
    """Each row's, as a fraction; NaN where it has none."""
    first = next(iter(rows.values()))
    heading = next((name for name in ALBEDO_HEADINGS if name in first), "albedo")
    return as_fractions(to_numbers([row.get(heading, "") for row in rows.values()], list(rows)))


def _entry(row: dict[str, str], line: int, labels: dict[str, str], folder: Path) -> Entry:
    if not row.get("file"):
        raise SpectaxonError(f"line {line}: the row names no file: complete it or remove it")
    part = row.get("split", "").lower()
    if part not in SPLITS:
        raise SpectaxonError(f"line {line}: the split '{row['split']}' must be train or test, or validation")
    file = folder / Path(row["file"].replace("\\", "/")).expanduser()
    return Entry(file, " ".join(row.get("name", "").split()), labels, SPLITS[part])
