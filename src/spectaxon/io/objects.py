"""Which rows of a table are which object, and what each is called."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.cells import COMMENT
from spectaxon.io.columns import Columns, plain

SHUFFLED = 0.25  # a greater share of backward steps is disorder, and not axes that start again
LEAST_RUN = 4  # samples; fewer are rows out of place
REPEATED = 0.45  # the share of samples whose wavelength has come before, where spectra are mixed


@dataclass(frozen=True)
class Objects:
    """A table's rows, by object."""

    order: np.ndarray  # [rows], with each object's together
    length: np.ndarray  # [objects]
    names: list[str]
    notes: list[str]

    @property
    def first_rows(self) -> np.ndarray:
        """Each object's first row in the table."""
        return self.order[np.cumsum(self.length) - self.length]


def find_objects(columns: Columns, axis: np.ndarray, default: str) -> Objects:
    """Objects differ in name, or else their wavelengths, `axis` as [rows], start again.

    `default` is for objects that the table does not name.
    """
    rows = len(axis)
    keys = [key for key in columns.find("object") if columns.values[key].shape == axis.shape]
    if not keys and _is_monotonic(axis):
        return Objects(np.arange(rows), np.array([rows]), [default], [""])
    keys = [key for key in keys if _codes(columns.values[key]).max() + 1 < rows]  # or it numbers the rows
    keys = keys or _unknown_key(columns, axis)
    owner = _owners(columns, keys, rows)
    order = np.argsort(owner, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(owner[order])) + 1)
    names = (
        object_names(columns, np.array([group[0] for group in groups]), default, keys) if keys else [default]
    )

    lengths, all_names, notes = [], [], []
    for group, name in zip(groups, names, strict=True):
        parts = _spectra_in(axis[group], is_named=bool(keys))
        ends = [start for start, _ in parts[1:]] + [len(group)]
        for number, ((start, note), end) in enumerate(zip(parts, ends, strict=True), 1):
            own_name = name
            if len(parts) > 1:
                title = "" if keys else _title(columns, int(group[start]))
                own_name = name if keys else title or f"{name} {number}"
                if not title:
                    note = f"spectrum {number} of {len(parts)} under one name; {note}".removesuffix("; ")
            lengths.append(end - start)
            all_names.append(own_name)
            notes.append(note)
    return Objects(order, np.array(lengths), all_names, notes)


def object_names(
    columns: Columns, rows: np.ndarray, default: str, keys: list[str] | None = None
) -> list[str]:
    """A name for each of `rows`, such as "4 Vesta" from two columns, or else one made from `default`."""
    keys = keys or columns.find("object") or _first_words(columns)
    if not keys:
        if len(rows) == 1:
            return [default]
        return [f"{default} row {row + 1}" for row in rows]
    if len(keys) > 1:  # a catalogue's long number is the last resort
        keys = sorted((key for key in keys if key != "source_id"), key=lambda key: key != "number")
    parts = [columns.values[key][rows].tolist() for key in keys[:2]]
    names = []
    for cells in zip(*parts, strict=True):
        name = " ".join(map(_text, cells)).strip()
        names.append(name or default)
    return names


def albedos(columns: Columns) -> np.ndarray:
    """The albedo column as fractions, or a single NaN. Per cent is told by its heading or by its size."""
    name = columns.first("albedo")
    values = columns.numbers(name)
    if name is None:
        return values
    heading = f"{columns.heading(name)} {columns.units.get(name, '')}".lower()
    return as_fractions(values, any(word in heading for word in ("%", "pct", "cent")))


def as_fractions(albedo: np.ndarray, says_per_cent: bool = False) -> np.ndarray:
    """A column of albedos, with NaN for its placeholders."""
    albedo = np.where(albedo > 0, albedo, np.nan)
    known = albedo[np.isfinite(albedo)]
    # The brightest bodies' albedos pass 1, but not 1.5, and the darkest are above 1%.
    if len(known) and (np.median(known) > 1.5 or (says_per_cent and known.max() > 1)):
        return albedo / 100
    return albedo


def _first_words(columns: Columns) -> list[str]:
    """The first column, if it holds text: in a table with a row per object, that names them."""
    first = next(iter(columns.values))
    return [] if columns.is_numeric(first) or columns.values[first].ndim > 1 else [first]


def _is_monotonic(axis: np.ndarray) -> bool:
    before, after = axis[:-1], axis[1:]
    return np.count_nonzero(after > before) == len(after) or np.count_nonzero(after < before) == len(after)


def _codes(column: np.ndarray) -> np.ndarray:
    """A number per distinct cell, counted from 0 in order of appearance; -1 for an empty cell."""
    starts = np.flatnonzero(np.append(True, column[1:] != column[:-1]))
    seen = {"": -1}
    codes = [seen.setdefault(_text(cell), len(seen) - 1) for cell in column[starts].tolist()]
    return np.repeat(codes, np.diff(starts, append=len(column)))


def _owners(columns: Columns, keys: list[str], rows: int) -> np.ndarray:
    """Per row, the first row with the same `keys`. A row with none of them belongs with the one above."""
    owner = np.zeros(rows, int)
    is_named = np.zeros(rows, bool)
    for key in keys:
        codes = _codes(columns.values[key])
        is_named |= codes >= 0
        _, first, which = np.unique(owner * (rows + 1) + codes + 1, return_index=True, return_inverse=True)
        owner = first[which]
    return owner[np.maximum.accumulate(np.where(is_named, np.arange(rows), 0))]


def _unknown_key(columns: Columns, axis: np.ndarray) -> list[str]:
    """The column, whatever its heading, that parts the rows into a few spectra, if there is one."""
    real = axis > 0
    if _is_monotonic(axis[real]):
        return []
    repeats = 1 - len(np.unique(axis[real])) / real.sum()
    if repeats <= REPEATED and len(_spectra_in(axis, is_named=True)) == 1:
        return []
    steps = np.diff(axis[real])
    is_forward = steps * np.sign(np.median(steps)) > 0
    best, most = [], 1
    for key in columns.find(None):
        values = columns.values[key]
        if values.shape != axis.shape or (values.dtype.kind == "f" and (values % 1 > 0).any()):
            continue
        owner = _owners(columns, [key], len(axis))[real]
        count = len(np.unique(owner))
        changes = np.diff(owner) != 0
        # A column of counts changes anywhere, and one of objects where the wavelengths start again.
        is_stacked = changes.any() and is_forward[changes].mean() < 0.5 and is_forward[~changes].mean() > 0.9
        is_interleaved = repeats > REPEATED and len(np.unique(owner + 1j * axis[real])) == len(owner)
        if most < count <= len(axis) / 2 and (is_stacked or is_interleaved):
            best, most = [key], count
    return best


def _spectra_in(axis: np.ndarray, *, is_named: bool) -> list[tuple[int, str]]:
    """The first row of each spectrum among rows of one name, and a caution for it.

    A run of wavelengths that mostly covers the ones before it is a new spectrum. One that mostly extends
    them is another order or arm of the same.
    """
    if _is_monotonic(axis):
        return [(0, "")]
    rows = np.flatnonzero(axis > 0)
    real = axis[rows]
    steps = np.diff(real)
    backward = steps < 0 if np.sum(steps > 0) >= np.sum(steps < 0) else steps > 0
    if not backward.any() or backward.mean() > SHUFFLED:
        if len(np.unique(real)) >= (1 - REPEATED) * len(real):
            return [(0, "")]
        if not is_named:
            raise SpectaxonError(
                "the wavelengths repeat, as if several spectra were mixed: add a name column, or point "
                "to one with --columns"
            )
        return [(0, "the wavelengths repeat: several observations are mixed")]

    bounds = [0, *(np.flatnonzero(backward) + 1), len(real)]
    spectra = [(0, "")]
    low, high = np.inf, -np.inf
    for start, end in pairwise(bounds):
        if end - start < LEAST_RUN:
            continue
        least, greatest = sorted((real[start], real[end - 1]))
        overlap = min(high, greatest) - max(low, least)
        if overlap > 0 and overlap > 0.5 * min(high - low, greatest - least):
            spectra.append((int(rows[start]), ""))
            low, high = least, greatest
            continue
        low, high = min(low, least), max(high, greatest)
    return spectra


def _title(columns: Columns, row: int) -> str:
    """The last line of words above a row, other than a header."""
    for line in reversed(columns.titles.get(row, [])):
        roles = [columns.vocabulary.role_of(word) for word in plain(line).split("_")]
        if plain(line) and "wavelength" not in roles:
            return line.strip(' \t,;"' + COMMENT)
    return ""


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.15g}"
    if isinstance(cell, bytes):
        return cell.decode("ascii", "replace").strip()
    return str(cell).strip()
