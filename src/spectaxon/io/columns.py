"""From a table's columns, whatever the file format, to spectra."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.contents import NotASpectrum
from spectaxon.spectrum import ECAS_BANDS, Kind, Spectra
from spectaxon.units import is_flux_unit, is_wavelength_unit

ECAS_COLOURS = ("s_v", "u_v", "b_v", "v_w", "v_x", "v_p", "v_z")

_REFLECTANCE = r"(rel(ative)?_?|norm(ali[sz]ed)?_?)?refl[a-z]*(_spectrum)?"
_ERROR = r"(stat_?)?(err(ors?)?|sigma|sig|unc[a-z]*|std(dev)?|sd|noise)"
_ROLES = {
    "error": rf"(\w+_|flux|refl[a-z]*)?{_ERROR}(_\w+)?|[ed]_?(flux|refl)\w*|[ed]_?[rf]",
    "flag": r"quality|qual|dq|mask|bad|(\w+_)?flags?",
    "wavelength": r"(obs_?)?(wave_?lengths?|wave?|wavel|wvl|wl|w|lambda|lam|λ|spectral_axis)(_\w+)?",
    "flux": rf"({_REFLECTANCE}|flux|f_?(lam(bda)?|nu|λ|ν)|abs_flux|intensity|(ab|st)?mag)(_\w+)?",
    "object": r"number_mp|denomination|name|object|target|asteroid|star|number|source_id",
    "albedo": r"(geometric_)?albedo|p_?v",
}


@dataclass(frozen=True)
class UnitOverrides:
    """Units that the user states, which beat the file's."""

    wavelength_unit: str = ""
    flux_unit: str = ""

    def __post_init__(self) -> None:
        if self.wavelength_unit and not is_wavelength_unit(self.wavelength_unit):
            raise SpectaxonError(
                f"'{self.wavelength_unit}' is not a wavelength unit: give angstrom, nm or um"
            )
        if self.flux_unit and not is_flux_unit(self.flux_unit):
            raise SpectaxonError(f"'{self.flux_unit}' is not a flux unit: give one such as flam, Jy or ABmag")


@dataclass(frozen=True)
class Columns:
    values: dict[str, np.ndarray]  # by `plain` name
    units: dict[str, str] = field(default_factory=dict)

    def find(self, role: str) -> list[str]:
        return [name for name in self.values if role_of(name) == role]

    def numbers(self, name: str | None) -> np.ndarray:
        if name is None:
            return np.array(np.nan)
        try:
            return np.asarray(self.values[name], float)
        except ValueError:
            raise SpectaxonError(f"the column '{name}' holds something other than numbers") from None


def plain(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def role_of(name: str) -> str | None:
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name)), None)


def refuse_listing(names: Iterable[str]) -> None:
    if {"file", "class"} <= set(names):
        raise NotASpectrum("a table of labels or results, not a spectrum: see `spectaxon evaluate`")


def to_spectra(columns: Columns, name: str, stated: UnitOverrides) -> Spectra:
    """Takes a row per sample, with or without a column of objects; a row of arrays per object; or colours."""
    refuse_listing(columns.values)
    if not all(len(column) for column in columns.values.values()):
        raise SpectaxonError("the table has no rows")
    if sum(colour in columns.values for colour in ECAS_COLOURS) >= 4:
        return _from_colours(columns, name)
    roles = ("wavelength", "flux", "error", "albedo")
    axis, value, error, albedo = (next(iter(columns.find(role)), None) for role in roles)
    if axis is None or value is None:
        found = ", ".join(list(columns.values)[:12])
        raise SpectaxonError(f"needs a wavelength column and a flux or reflectance column; it has: {found}")

    flux = columns.numbers(value)
    samples = [columns.numbers(axis), flux, columns.numbers(error), _good(columns, flux.shape)]
    samples = [
        np.broadcast_to(x if x.shape in (flux.shape, ()) else _mismatch(), flux.shape) for x in samples
    ]
    if flux.ndim > 1:
        first, length = np.arange(len(flux)), np.full(len(flux), flux[0].size)
    else:
        order, first, length = _group(columns, len(flux))
        samples = [array[order] for array in samples]
    kind: Kind = "reflectance" if re.match(_REFLECTANCE, value) else ""
    wavelength, flux, errors, good = (array.flatten() for array in samples)
    return Spectra.from_samples(
        length,
        wavelength,
        flux,
        errors,
        good,
        name=_names(columns, first, name),
        albedo=columns.numbers(albedo)[first] if albedo else np.nan,
        kind=kind,
        wavelength_unit=stated.wavelength_unit or columns.units.get(axis) or _unit_in_name(axis),
        flux_unit=stated.flux_unit or columns.units.get(value) or _unit_in_name(value),
    )


def reflectance_from_colours(colours: np.ndarray) -> np.ndarray:
    """From ECAS's seven colours, [objects, 7], to its eight bands. Past v, the colours change sign."""
    colours = np.where(np.abs(colours) < 9, colours, np.nan)
    return 10 ** (-0.4 * np.insert(colours * [1, 1, 1, -1, -1, -1, -1], 3, 0, axis=1))


def _from_colours(columns: Columns, name: str) -> Spectra:
    colours = np.broadcast_arrays(
        *(columns.numbers(c if c in columns.values else None) for c in ECAS_COLOURS)
    )
    names = _names(columns, np.arange(len(colours[0])), name)
    albedo = columns.numbers(next(iter(columns.find("albedo")), None))
    reflectance = reflectance_from_colours(np.stack(colours, 1))
    return Spectra.from_arrays(ECAS_BANDS, reflectance, name=names, albedo=albedo).with_(kind="reflectance")


def _mismatch() -> np.ndarray:
    raise SpectaxonError("the wavelength, flux and error columns differ in shape")


def _good(columns: Columns, shape: tuple[int, ...]) -> np.ndarray:
    good = np.ones(shape, bool)
    for name, values in columns.values.items():
        if values.shape != shape or values.dtype.kind not in "biuf":
            continue
        if name in ("dataqual", "npts"):  # CALSPEC and IUE coadds count what is good
            good &= values != 0
        elif name == "reflectance_spectrum_flag":  # Gaia: 1 is poorer, 2 compromised
            good &= ~(values >= 2)
        elif role_of(name) == "flag":
            good &= np.nan_to_num(values) == 0
    return good


def _group(columns: Columns, rows: int) -> tuple[np.ndarray | slice, np.ndarray, np.ndarray]:
    """The order that brings each object's rows together; each object's first row; and its row count."""
    keys = sorted(columns.find("object"), key=lambda name: columns.values[name].dtype.kind not in "iu")
    if keys:
        _, first, owner = np.unique(columns.values[keys[0]], return_index=True, return_inverse=True)
        if len(first) < rows:  # or else the column only numbers the rows
            appearance = np.argsort(first)
            return np.argsort(first[owner], kind="stable"), first[appearance], np.bincount(owner)[appearance]
    return slice(None), np.array([0]), np.array([rows])


def _names(columns: Columns, rows: np.ndarray, default: str) -> list[str]:
    keys = [key for key in columns.find("object") if key != "source_id"] or columns.find("object")
    if not keys:
        return [default] if len(rows) == 1 else [f"{default} row {row + 1}" for row in rows]
    parts = zip(*(columns.values[key][rows].tolist() for key in keys[:2]), strict=True)
    return [" ".join(_text(part) for part in row).strip() or default for row in parts]


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if value == value else ""
    return value.decode("ascii", "replace").strip() if isinstance(value, bytes) else str(value).strip()


def _unit_in_name(name: str) -> str:
    """`wavelength_nm`, `flux_mjy`, `f_nu`."""
    found = re.search(r"(?:^|_)(a|aa|å|angstroms?|nm|[uµμ]m|microns?|[mu]?jy|f_?nu|fν|(ab|st)?mag)$", name)
    return found[1].replace("_", "").replace("ν", "nu") if found else ""
