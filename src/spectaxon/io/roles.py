"""Which of a table's columns make up each spectrum: as stated, as named, or as the values bear out."""

import re
from dataclasses import dataclass, replace

import numpy as np

from spectaxon import units
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import VALUE, Columns, distinct_names

ASK = "say what each column holds, such as --columns wavelength,skip,reflectance,error"
ALIKE = 4  # columns whose levels are within this factor are values of one kind
MAGNITUDES = (3, 30)
_FLUX_SUFFIX = r"(?:(?:m|u|n|micro|milli)?jy|(?:ab|st)?mag|counts?|adu)"
UNIT_SUFFIX = rf"(a|aa|å|angstroms?|nm|[uµμ]m|microns?|[mgt]?hz|{_FLUX_SUFFIX})"

_BARE_VALUE = re.compile(rf"({VALUE}(_{_FLUX_SUFFIX}|_cgs)?)(_?\d+)*")


@dataclass(frozen=True)
class Series:
    """The names of the columns of one spectrum, or of one stack of spectra."""

    wavelength: str
    flux: str
    error: str | None
    flags: list[str]


def renamed(columns: Columns, names: list[str]) -> Columns:
    """The table with its first columns called `names`, and without those called "skip" or left over."""
    if len(names) > len(columns.values):
        raise SpectaxonError(f"--columns names {len(names)} columns, but the table has {len(columns.values)}")
    kept = [(old, name) for old, name in zip(columns.values, names, strict=False) if name != "skip"]
    values, given, headings, roles = {}, {}, {}, dict(columns.vocabulary.roles)
    for (old, name), new in zip(kept, distinct_names([name for _, name in kept]), strict=True):
        values[new], given[new], headings[new] = (
            columns.values[old],
            columns.units.get(old, ""),
            columns.heading(old),
        )
        if name == "name":
            roles[new] = "object"
    return Columns(values, given, replace(columns.vocabulary, roles=roles), headings, columns.titles)


def find_series(columns: Columns, flux_unit: str) -> tuple[list[Series], list[str]]:
    """A table's spectra, and cautions about what was assumed or left. Raises where the columns are unclear.

    `flux_unit` is the one that the user states.
    """
    found: dict[str | None, list[str]] = {role: [] for role in ("wavelength", "flux", "error", "flag", None)}
    notes = []
    for name in columns.values:
        role = columns.vocabulary.role_of(name)
        if role == "flag" and not columns.is_numeric(name):
            notes.append(f"the flags in '{columns.heading(name)}' are words, and were not used")
        elif role == "wavelength" and not columns.is_numeric(name) and name == columns.first(role):
            raise SpectaxonError(f"{_label(columns, name)} holds something other than numbers: {ASK}")
        elif role in found and columns.is_numeric(name):
            found[role].append(name)

    if not found["wavelength"]:
        _find_axes(columns, found)
    if found["flux"]:
        notes += _choose_values(columns, found)
    else:
        notes += _find_values(columns, found)
        if not flux_unit:
            _refuse_magnitudes(columns, found["flux"][0])
    return _paired(list(columns.values), found), notes


def _level(values: np.ndarray) -> float:
    """The typical size of the values that are neither zero nor missing."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not sizes.size:
        return 0.0
    sizes.partition(len(sizes) // 2)
    return float(sizes[len(sizes) // 2])


def _is_axis(values: np.ndarray) -> bool:
    """Whether the values mostly run one way, and do more than count the rows."""
    real = values[values > 0]
    steps = real[1:] - real[:-1]
    if not steps.size or (real[0] == 1 and (steps == 1).all()):
        return False
    return max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) >= 0.75 * steps.size


def _is_whole(values: np.ndarray) -> bool:
    return not np.count_nonzero(np.floor(values) < values)


def _label(columns: Columns, name: str) -> str:
    return f"'{columns.heading(name)}'" if columns.heading(name) else name.replace("_", " ")


def _find_axes(columns: Columns, found: dict[str | None, list[str]]) -> None:
    """The first unknown column is the wavelength, and so are those like it that head further pairs."""
    unknown = found[None]
    if not unknown or len(unknown) + len(found["flux"]) < 2 or columns.values[unknown[0]].ndim > 1:
        names = ", ".join(list(columns.values)[:12])
        raise SpectaxonError(f"needs a wavelength column and a flux or reflectance column; it has: {names}")
    first = columns.numbers(unknown[0])
    if not _is_axis(first):
        # Rows may be shuffled, but then no other column is in order either.
        is_shuffled = len(np.unique(first)) > len(first) / 2 and not (np.diff(first) == 1).all()
        if not is_shuffled or any(_is_axis(columns.numbers(name)) for name in unknown[1:]):
            raise SpectaxonError(f"{_label(columns, unknown[0])} does not look like wavelengths: {ASK}")
    axes = unknown[:1]
    for period in (2, 3):
        heads = [columns.numbers(name) for name in unknown[period::period]]
        is_periodic = heads and len(unknown) % period == 0
        if is_periodic and all(_is_axis(head) and _same_range(head, first) for head in heads):
            axes = unknown[::period]
            break
    found["wavelength"] = axes
    found[None] = [name for name in unknown if name not in axes]


def _same_range(one: np.ndarray, other: np.ndarray) -> bool:
    return abs(np.nanmin(one) - np.nanmin(other)) < 0.2 * np.nanmin(other)


def _choose_values(columns: Columns, found: dict[str | None, list[str]]) -> list[str]:
    """Beside a plain `flux`, others such as `flux_raw` are its variants. With none, each is an object."""
    stems = {name: bare[1] for name in found["flux"] if (bare := _BARE_VALUE.fullmatch(name))}
    left = []
    if stems:
        stem = next(iter(stems.values()))
        left = [name for name in found["flux"] if stems.get(name) != stem]
        found["flux"] = [name for name in found["flux"] if name not in left]
    for name in found[None]:
        values, flux = columns.numbers(name), columns.numbers(found["flux"][0])
        if (
            values.shape == flux.shape
            and not _is_whole(values)
            and 0.5 * _level(flux) < _level(values) < 2 * _level(flux)
        ):
            left.append(name)
    return _unread(columns, left)


def _unread(columns: Columns, names: list[str]) -> list[str]:
    if not names:
        return []
    return [f"not read: {', '.join(_label(columns, name) for name in names[:5])} (see --columns)"]


def _find_values(columns: Columns, found: dict[str | None, list[str]]) -> list[str]:
    """The unknown columns after the wavelength: an object each, or else a value, its error and flags."""
    order = list(columns.values)
    axes = found["wavelength"]
    unknown = [name for name in found[None] if order.index(name) > order.index(axes[0])] or found[None]
    if not unknown:
        raise SpectaxonError(
            f"needs a wavelength column and a flux or reflectance column; it has: {', '.join(order[:12])}"
        )
    if len(axes) > 1 and len(unknown) == 2 * len(axes):
        found["flux"], found["error"] = unknown[::2], unknown[1::2]
        for flux, error in zip(found["flux"], found["error"], strict=True):
            _check_error(columns, flux, error)
        return []
    if len(unknown) in (1, len(axes), len(found["error"])) or _are_objects(columns, unknown):
        found["flux"] = unknown
        return []

    flux, *others = unknown
    found["flux"] = [flux]
    notes, left = [], []
    if not found["error"] and _may_be_error(columns.numbers(flux), columns.numbers(others[0])):
        _check_error(columns, flux, others[0])
        found["error"] = [others.pop(0)]
        if columns.heading(found["error"][0]):
            notes.append(f"{_label(columns, found['error'][0])} was taken as the error (see --columns)")
    for name in others:
        values = columns.numbers(name)
        if not _is_whole(values):
            left.append(name)
        elif _are_flags(columns, name, found):
            found["flag"].append(name)
            notes.append(f"{_label(columns, name)} was taken as flags, with 0 for good (see --columns)")
    if (
        left
        and found["error"]
        and _level(columns.numbers(flux)) < _level(columns.numbers(left[0])) / ALIKE < 1
    ):
        raise SpectaxonError(
            f"{_label(columns, flux)} and {_label(columns, left[0])} could each be the spectrum: {ASK}"
        )
    return notes + _unread(columns, left)


def _are_objects(columns: Columns, names: list[str]) -> bool:
    """Whether columns are headed, and hold values of one kind."""
    if not all(map(columns.heading, names)):
        return False
    levels = [level for name in names if (level := _level(columns.numbers(name)))]
    if not levels or max(levels) < ALIKE * min(levels):
        return True
    are_fluxes = max(levels) < 1e-6 or all(units.is_flux_unit(columns.units.get(name, "")) for name in names)
    return len(names) > 2 and are_fluxes


def _may_be_error(flux: np.ndarray, values: np.ndarray) -> bool:
    """Whole numbers are flags, unless they are one placeholder throughout, or the errors of counts."""
    if not _is_whole(values) or values.min() == values.max() <= 0:
        return True
    return _level(flux) > 100 and values.min() > 0


def _check_error(columns: Columns, flux_name: str, error_name: str) -> None:
    """Raises unless the error is well below the value, or else about as large as the value's scatter."""
    flux, error = columns.numbers(flux_name), columns.numbers(error_name)
    real = (error > 0) & (error != 1) & (flux != 0)  # some surveys write 1 where they have no error
    flux, error = flux[real], error[real]
    level = _level(error)
    if level <= _level(flux) / 3 or level < 4 * _level(flux[1:] - flux[:-1]):
        return
    raise SpectaxonError(
        f"{_label(columns, flux_name)} and {_label(columns, error_name)} are not a value and its error: {ASK}"
    )


def _are_flags(columns: Columns, name: str, found: dict[str | None, list[str]]) -> bool:
    """Whether whole numbers mark some of the samples. Raises if they could mark the good ones."""
    values = columns.numbers(name)
    marked = np.nan_to_num(values) != 0
    if marked.all() or not marked.any():
        return False
    if marked.mean() < 0.5 or (values <= 0).all():
        return True
    if np.isin([1, 2], values).all():  # it counts exposures
        return False
    usable = columns.numbers(found["flux"][0]) > 0
    for error in found["error"]:
        usable &= ~(columns.numbers(error) < 0)
    if (usable & (values == 0)).any():  # or else it only repeats what the placeholders say
        raise SpectaxonError(f"{_label(columns, name)} may be flags, with 0 for good or for bad: {ASK}")
    return False


def _refuse_magnitudes(columns: Columns, name: str) -> None:
    """Unnamed values that stay near one number of a magnitude's size would be read upside down."""
    values = columns.numbers(name)
    if columns.units.get(name) or not MAGNITUDES[0] < _level(values) < MAGNITUDES[1]:
        return
    low, high = np.nanquantile(values[values != 0], [0.1, 0.9])
    if high < 1.5 * low:
        raise SpectaxonError(
            f"values of {low:.3g} to {high:.3g} may be magnitudes: give --flux-unit ABmag or STmag, "
            "or else --columns wavelength,flux or wavelength,reflectance"
        )


def _paired(order: list[str], found: dict[str | None, list[str]]) -> list[Series]:
    """Each value with its own wavelength, error and flags, or with those that all share."""
    axes, fluxes, errors, flags = found["wavelength"], found["flux"], found["error"], found["flag"]
    if len(fluxes) == 1:
        return [Series(axes[0], fluxes[0], errors[0] if errors else None, flags)]
    place = {name: position for position, name in enumerate(order)}
    series = []
    for index, flux in enumerate(fluxes):
        before = [axis for axis in axes if place[axis] < place[flux]] or axes[:1]
        axis = axes[index] if len(axes) == len(fluxes) else before[-1]
        following = order[place[flux] + 1 : place[flux] + 2]
        error = following[0] if following and following[0] in errors else None
        if len(errors) == len(fluxes):
            error = errors[index]
        series.append(Series(axis, flux, error, [flags[index]] if len(flags) == len(fluxes) else flags))
    return series
