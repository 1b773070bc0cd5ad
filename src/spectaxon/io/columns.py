"""A table's columns, whatever the file format, and what their names mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.contents import NotASpectrum
from spectaxon.units import is_flux_unit, is_uncalibrated, is_wavelength_unit

FlagRule = Callable[[np.ndarray], np.ndarray]  # from a column's values to True where the sample is good

REFLECTANCE = r"(rel(ative)?_?|norm(ali[sz]ed)?_?)?refl[a-z]*(_spectrum)?"
VALUE = rf"({REFLECTANCE}|flux(_?density)?|f_?(lam(bda)?|nu|λ|ν)|abs_flux|intensity|(ab|st)?mag(nitudes?)?)"
_ERROR = r"(stat_?)?(err(ors?)?|sigma|sig|unc[a-z]*|std(dev)?|sd|noise|ivar|var|variance)"
# The first match wins: `flux_error` is an error.
_ROLES = {
    "skip": r"(e|d|delta|err|sigma)_?(wave(length)?|lam(bda)?)|(wave(length)?|lambda)_(err\w*|width)"
    r"|sys_?err\w*|(band|bin)_?width|width|fwhm|sky|background|continuum|snr|s_n"
    r"|order|arm|segment|camera|grating|channel",
    "error": rf"(\w+_|flux|refl[a-z]*)?{_ERROR}(_\w+|\d+)?|[ed]_?(flux|refl|f_?nu|f_?lam|mag)\w*|[ed]_?[rf]",
    "flag": r"(quality|qual|dq|(and_)?mask|bad|(\w+_)?flags?)(_?\d+)?",
    "wavelength": r"(obs_?)?(wave_?lengths?|wave?|wavel|wvl|wl|w|lambda|lam|λ|spectral_axis)(_\w+|\d+)?"
    r"|log_?(lam(bda)?|wave(length)?)|\w+_wavelength|freq(uency)?(_[mgt]?hz)?",
    "albedo": r"(geometric_)?albedo(_(pct|percent))?|p_?v",
    "flux": rf"{VALUE}(_\w+|\d+)?|\w+_(flux|refl[a-z]*|mag)",
    "object": r"(name|object|target|asteroid|star|number|source_id|designation)(_\d+)?",
}
# What `ReadOptions.columns` may call a column, and the name that the column then takes.
STATED_NAMES = {
    "wavelength": "wavelength",
    "flux": "flux",
    "reflectance": "reflectance",
    "error": "error",
    "flag": "flag",
    "mask": "flag",
    "name": "name",
    "albedo": "albedo",
    "skip": "skip",
}


@dataclass(frozen=True)
class ReadOptions:
    """What the user states, which beats what a file says. An empty field leaves the file's in force."""

    wavelength_unit: str = ""
    flux_unit: str = ""
    columns: str = ""  # what each column holds, such as "wavelength,skip,reflectance,error"

    def __post_init__(self) -> None:
        if self.wavelength_unit and not is_wavelength_unit(self.wavelength_unit):
            raise SpectaxonError(
                f"'{self.wavelength_unit}' is not a wavelength unit: give angstrom, nm or um"
            )
        if self.flux_unit and not (is_flux_unit(self.flux_unit) or is_uncalibrated(self.flux_unit)):
            raise SpectaxonError(f"'{self.flux_unit}' is not a flux unit: give one such as flam, Jy or ABmag")
        names = self.column_names()
        if names and ("wavelength" not in names or {"flux", "reflectance"}.isdisjoint(names)):
            raise SpectaxonError("--columns needs a wavelength, and a flux or a reflectance")

    def column_names(self) -> list[str]:
        """The names that `columns` gives to a table's first columns. Empty if it gives none."""
        if not self.columns:
            return []
        names = []
        for word in self.columns.split(","):
            if plain(word) not in STATED_NAMES:
                raise SpectaxonError(f"--columns takes {', '.join(STATED_NAMES)}; not '{word.strip()}'")
            names.append(STATED_NAMES[plain(word)])
        return names


@dataclass(frozen=True)
class Vocabulary:
    """Columns that an archive adds to the usual ones, by their `plain` names."""

    roles: dict[str, str] = field(default_factory=dict)  # each one of the roles that `role_of` gives
    flags: dict[str, FlagRule] = field(default_factory=dict)  # for those where it is not zero that is good
    band_columns: frozenset[str] = frozenset()  # a value per object, in a table with no wavelength column

    @classmethod
    def union(cls, vocabularies: Iterable[Vocabulary]) -> Vocabulary:
        """One that knows the columns of them all."""
        roles: dict[str, str] = {}
        flags: dict[str, FlagRule] = {}
        band_columns: frozenset[str] = frozenset()
        for vocabulary in vocabularies:
            roles |= vocabulary.roles
            flags |= vocabulary.flags
            band_columns |= vocabulary.band_columns
        return cls(roles=roles, flags=flags, band_columns=band_columns)

    def role_of(self, name: str) -> str | None:
        """What a column holds: wavelength, flux, error, flag, object, albedo or skip. None if unknown."""
        if name in self.roles:
            return self.roles[name]
        if name in self.flags:
            return "flag"
        return _usual_role(name)

    def knows(self, name: str) -> bool:
        """Whether a column of this name is worth reading."""
        return name in self.band_columns or self.role_of(name) is not None


@dataclass(frozen=True)
class Columns:
    """A table by `plain` column names. A column is [rows], or [rows, samples] where cells are arrays."""

    values: dict[str, np.ndarray]
    units: dict[str, str]  # as the file spells them
    vocabulary: Vocabulary
    headings: dict[str, str] = field(default_factory=dict)  # as the file spells them; empty where it has none
    titles: dict[int, list[str]] = field(default_factory=dict)  # lines of words, by the row below them

    @classmethod
    def from_headings(
        cls,
        headings: list[str],
        units: list[str],
        values: list[np.ndarray],
        vocabulary: Vocabulary,
        titles: dict[int, list[str]] | None = None,
    ) -> Columns:
        """Columns in their order, of which none is lost to a heading that is empty or comes twice."""
        names = distinct_names(headings)
        return cls(
            dict(zip(names, values, strict=True)),
            dict(zip(names, units, strict=True)),
            vocabulary,
            headings=dict(zip(names, headings, strict=True)),
            titles=titles or {},
        )

    def heading(self, name: str) -> str:
        """A column's name as the file spells it."""
        return self.headings.get(name, name)

    def is_numeric(self, name: str) -> bool:
        """Whether a column holds numbers, and not text."""
        return self.values[name].dtype.kind in "biuf"

    def find(self, role: str | None) -> list[str]:
        """The names of the columns with a role, in the table's order."""
        return list(self._by_role.get(role, ()))

    @cached_property
    def _by_role(self) -> dict[str | None, list[str]]:
        by_role: dict[str | None, list[str]] = {}
        for name in self.values:
            by_role.setdefault(self.vocabulary.role_of(name), []).append(name)
        return by_role

    def first(self, role: str) -> str | None:
        """The name of the first column with a role, or None."""
        names = self.find(role)
        return names[0] if names else None

    def numbers(self, name: str | None) -> np.ndarray:
        """A column as floats. For None, a single NaN, which broadcasts to any shape."""
        if name is None:
            return np.array(np.nan)
        try:
            return np.asarray(self.values[name], float)
        except ValueError:
            raise SpectaxonError(f"the column '{name}' holds something other than numbers") from None


@lru_cache(4096)
def _usual_role(name: str) -> str | None:
    for role, pattern in _ROLES.items():
        if re.fullmatch(pattern, name[:100]):
            return role
    return None


def distinct_names(headings: list[str]) -> list[str]:
    """`plain` names, with the column's number after one that is empty or has come before."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = plain(heading) or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


@lru_cache(4096)
def plain(name: str) -> str:
    """A column's name in lower case, with underscores for its spaces and punctuation."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def refuse_listing(names: Iterable[str]) -> None:
    """Raises `NotASpectrum` if these plain column names are those of a labels file or a result."""
    names = set(names)
    holds_spectra = any(_usual_role(name) in ("wavelength", "flux") for name in names)
    if {"file", "class"} <= names or (
        names & {"file", "filename", "file_name", "path"} and not holds_spectra
    ):
        raise NotASpectrum("a table of labels or results, not a spectrum: see `spectaxon evaluate`")
