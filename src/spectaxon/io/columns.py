"""A table's columns, whatever the file format, and what their names mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.contents import NotASpectrum
from spectaxon.units import is_flux_unit, is_wavelength_unit

FlagRule = Callable[[np.ndarray], np.ndarray]  # from a column's values to True where the sample is good

REFLECTANCE = r"(rel(ative)?_?|norm(ali[sz]ed)?_?)?refl[a-z]*(_spectrum)?"
_ERROR = r"(stat_?)?(err(ors?)?|sigma|sig|unc[a-z]*|std(dev)?|sd|noise)"
# The first match wins: `flux_error` is an error.
_ROLES = {
    "error": rf"(\w+_|flux|refl[a-z]*)?{_ERROR}(_\w+)?|[ed]_?(flux|refl)\w*|[ed]_?[rf]",
    "flag": r"quality|qual|dq|mask|bad|(\w+_)?flags?",
    "wavelength": r"(obs_?)?(wave_?lengths?|wave?|wavel|wvl|wl|w|lambda|lam|λ|spectral_axis)(_\w+)?",
    "flux": rf"({REFLECTANCE}|flux|f_?(lam(bda)?|nu|λ|ν)|abs_flux|intensity|(ab|st)?mag)(_\w+)?",
    "object": r"name|object|target|asteroid|star|number|source_id",
    "albedo": r"(geometric_)?albedo|p_?v",
}


@dataclass(frozen=True)
class ReadOptions:
    """Units that the user states, which beat the file's. An empty one leaves the file's in force."""

    wavelength_unit: str = ""
    flux_unit: str = ""
    columns: str = ""  # what each column holds, such as "wavelength,skip,reflectance,error"

    def __post_init__(self) -> None:
        if self.wavelength_unit and not is_wavelength_unit(self.wavelength_unit):
            raise SpectaxonError(
                f"'{self.wavelength_unit}' is not a wavelength unit: give angstrom, nm or um"
            )
        if self.flux_unit and not is_flux_unit(self.flux_unit):
            raise SpectaxonError(f"'{self.flux_unit}' is not a flux unit: give one such as flam, Jy or ABmag")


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
        """What a column holds: wavelength, flux, error, flag, object or albedo. None if it is unknown."""
        if name in self.roles:
            return self.roles[name]
        for role, pattern in _ROLES.items():
            if re.fullmatch(pattern, name):
                return role
        return None

    def knows(self, name: str) -> bool:
        """Whether a column of this name is worth reading."""
        return name in self.flags or name in self.band_columns or self.role_of(name) is not None


@dataclass(frozen=True)
class Columns:
    """A table by `plain` column names. A column is [rows], or [rows, samples] where cells are arrays."""

    values: dict[str, np.ndarray]
    units: dict[str, str]  # as the file spells them
    vocabulary: Vocabulary

    def find(self, role: str) -> list[str]:
        """The names of the columns with a role, in the table's order."""
        return [name for name in self.values if self.vocabulary.role_of(name) == role]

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


def plain(name: str) -> str:
    """A column's name in lower case, with underscores for its spaces and punctuation."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def refuse_listing(names: Iterable[str]) -> None:
    """Raises `NotASpectrum` if these plain column names are those of a labels file or a result."""
    if {"file", "class"} <= set(names):
        raise NotASpectrum("a table of labels or results, not a spectrum: see `spectaxon evaluate`")
