"""A table's columns as measurements: which filters each one is made of, and with what errors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Columns
from spectaxon.photometry.filters import OWN, Filter, find_filters, system_called, systems
from spectaxon.photometry.headings import Heading, parse_heading

SPELLINGS = {"K": "Ks", "Rc": "R", "Ic": "I", "KS": "Ks"}
UNMISTAKABLE = ("bessell", "2mass")  # no other system's bands are capitals
COLOUR_LIMIT = 9  # beyond these, a value is a placeholder such as 99.99 or -9.999
MAGNITUDE_LIMITS = (0, 40)


@dataclass(frozen=True)
class Measured:
    """A column of magnitudes (one filter) or colours (two). The Sun's own is taken off `values`."""

    heading: str
    filters: tuple[Filter, ...]
    values: np.ndarray  # [objects], NaN where missing
    solar: float
    error: np.ndarray | None  # [objects], if the table has a column for it


@dataclass(frozen=True)
class Photometry:
    """What a table says of its objects' light."""

    measured: list[Measured]  # colours first
    band_errors: dict[Filter, np.ndarray]  # for the colours that have no errors of their own
    ignored: list[str]  # the headings of colours or magnitudes in none of the filters

    @classmethod
    def of(cls, columns: Columns, filters: list[Filter], solar_colours: Mapping[str, float]) -> Photometry:
        """Without `filters`, the headings must settle them. `solar_colours` beat the published ones."""
        own = tuple(each.band for each in filters if each.system == OWN)
        headings = {}
        for name in columns.values:
            heading = parse_heading(columns.heading(name), own)
            if heading and columns.is_numeric(name) and name not in columns.find("albedo"):
                headings[name] = heading
        filters = filters or _implied(list(headings.values()))
        # Beside `g-r` or `gmag`, a bare `i` is an inclination, and `r` a distance.
        is_stated = any(not (each.is_plain or each.is_error) for each in headings.values())

        values: dict[tuple[Filter, ...], tuple[str, np.ndarray]] = {}
        errors: dict[tuple[Filter, ...], np.ndarray] = {}
        ignored, previous = [], None
        for name, heading in headings.items():
            if heading.is_plain and is_stated and len(heading.bands) == 1 and not heading.is_error:
                continue
            key = _resolve(heading, filters) if heading.bands else previous
            previous, column = key, heading.scale * columns.numbers(name)
            if key and heading.is_error:
                errors[key] = np.where(column > 0, column, np.nan)
            elif key and key in values:
                raise SpectaxonError(
                    f"'{values[key][0]}' and '{columns.heading(name)}' are the same bands: keep one of them"
                )
            elif key:
                values[key] = columns.heading(name), _without_placeholders(column, len(key))
            elif not (heading.is_error or heading.is_plain):
                ignored.append(columns.heading(name))

        sun = _solar_magnitudes(filters, solar_colours, own)
        measured = []
        for key in sorted(values, key=len, reverse=True):
            text, column = values[key]
            solar = sun[key[0]] - sum(sun[each] for each in key[1:])
            measured.append(
                Measured(text, key, column - solar, solar, errors.get(key, errors.get(key[::-1])))
            )
        if sum(len(each.filters) for each in measured) < 2:
            bands = " ".join(dict.fromkeys(each.band for each in filters))
            raise SpectaxonError(f"no colour, nor two magnitudes, in the filters {bands}: check --filters")
        return cls(measured, {key[0]: column for key, column in errors.items() if len(key) == 1}, ignored)


def _without_placeholders(column: np.ndarray, bands: int) -> np.ndarray:
    low, high = MAGNITUDE_LIMITS if bands == 1 else (-COLOUR_LIMIT, COLOUR_LIMIT)
    return np.where((column > low) & (column < high), column, np.nan)


def _implied(headings: list[Heading]) -> list[Filter]:
    """The systems that the headings name, and those that their capitals stand for."""
    values = [each for each in headings if not each.is_error]
    values = [each for each in values if not each.is_plain or len(each.bands) > 1] or values
    names = [system_called(each.system) for each in values if each.system]
    capitals = {band: name for name in UNMISTAKABLE for band in systems()[name]["sun"]}
    unsettled = []
    for heading in values:
        for band in () if heading.system else heading.bands:
            if system := capitals.get(SPELLINGS.get(band, band)):
                names.append(system)
            else:
                unsettled.append(band)
    if unsettled:
        raise SpectaxonError(
            "a table of colours, whose headings do not say which system's "
            f"{' '.join(dict.fromkeys(unsettled))} "
            f"they are: give --filters with {', '.join(systems())}, or your own curves"
        )
    return [each for name in dict.fromkeys(names) for each in find_filters(name)]


def _resolve(heading: Heading, filters: list[Filter]) -> tuple[Filter, ...] | None:
    """The filters of a heading's bands, or None if one is not among them."""
    if heading.system:
        filters = [each for each in filters if each.system == system_called(heading.system)]
    # G-R is SDSS's g-r, even beside Bessell's R. But B-R is not ECAS's b less SDSS's r.
    exact = [[each for each in filters if each.band == SPELLINGS.get(band, band)] for band in heading.bands]
    options = exact if all(exact) else _in_any_case(heading, filters)
    if not all(options):
        return None
    shared = set.intersection(*({each.system for each in found} for found in options))
    if len(shared) == 1:
        options = [[each for each in found if each.system in shared] for found in options]
    for found in options:
        if len(found) > 1:
            raise SpectaxonError(
                f"{found[0].band} is a band of {' and '.join(each.system for each in found)}: "
                f"put the system in its heading, as in {found[0].system}_{'-'.join(heading.bands)}"
            )
    return tuple(found[0] for found in options)


def _in_any_case(heading: Heading, filters: list[Filter]) -> list[list[Filter]]:
    """Only within one system, and never a capital that is another system's band: V-R is not V-r."""
    wanted = [SPELLINGS.get(band.upper(), band).lower() for band in heading.bands]
    if len({band[0].isupper() for band in heading.bands}) > 1 and all(len(band) == 1 for band in wanted):
        return [[]]
    found = [[each for each in filters if each.band.lower() == band] for band in wanted]
    shared = set.intersection(*({each.system for each in options} for options in found))
    return [[each for each in options if each.system in shared] for options in found]


def _solar_magnitudes(
    filters: list[Filter], colours: Mapping[str, float], own: tuple[str, ...]
) -> dict[Filter, float]:
    """The filters' own, changed as little as gives the user's `colours`."""
    sun = np.array([each.solar_magnitude() for each in filters])
    pairs = np.zeros((len(colours), len(filters)))
    for row, text in enumerate(colours):
        heading = parse_heading(text, own)
        key = _resolve(heading, filters) if heading and len(heading.bands) == 2 else None
        if not key or not abs(colours[text]) < COLOUR_LIMIT:
            raise SpectaxonError(
                f"the solar colour '{text}' is not a colour in these filters, such as g-r=0.44"
            )
        pairs[row, [filters.index(each) for each in key]] = 1, -1
    if colours:
        sun += np.linalg.lstsq(pairs, np.array(list(colours.values())) - pairs @ sun)[0]
    return dict(zip(filters, sun.tolist(), strict=True))
