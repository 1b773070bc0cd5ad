"""From a table's columns to spectra, however its rows are laid out."""

import re

import numpy as np

from spectaxon import units
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import REFLECTANCE, VALUE, Columns, ReadOptions, plain
from spectaxon.io.headers import LEAST_BANDS
from spectaxon.io.objects import Objects, albedos, find_objects, object_names
from spectaxon.io.roles import UNIT_SUFFIX, Series, find_series, renamed
from spectaxon.spectrum import Kind, Spectra

_UNIT_IN_NAME = re.compile(rf"(?:^|_){UNIT_SUFFIX}(?:_\d+)?$")
_KIND_IN_NAME = re.compile(r"(?:^|_)(f_?nu|f_?ν|(ab|st)_?mag|mag_(ab|st)|\w?mag(nitudes?)?)(?:_|\d|$)")
_BAND = re.compile(r"(?:r|f|w|wl|refl[a-z]*|flux)?[ _]?(\d+(?:[.,]\d+)?)[ _]?(nm|[uμ]m|a|å)?", re.IGNORECASE)


def to_spectra(columns: Columns, name: str, stated: ReadOptions) -> Spectra:
    """Takes a row per sample, with objects below or beside each other, or a row per object.

    `name` is for objects that the table does not name.
    """
    if stated.columns:
        columns = renamed(columns, stated.column_names())
    elif bands := band_columns(columns):
        return _from_bands(columns, bands, name, stated)
    all_series, notes = find_series(columns, stated.flux_unit)
    parts = []
    for number, series in enumerate(all_series, 1):
        own_name = name
        if len(all_series) > 1:
            own_name = _name_in_heading(columns.heading(series.flux)) or f"{name} {number}"
        part = _from_series(columns, series, own_name, stated)
        if len(all_series) > 1 and columns.find("object"):
            part = part.with_note(f"from the column '{columns.heading(series.flux)}'")
        parts.append(part)
    spectra = Spectra.concatenate(parts)
    return spectra.with_note("; ".join(notes)) if notes else spectra


def band_columns(columns: Columns) -> dict[str, float]:
    """In a table with a row per object, the columns that wavelengths head, with these. Else empty."""
    if len(columns.values) < LEAST_BANDS or any(map(columns.is_numeric, columns.find("wavelength"))):
        return {}
    bands = {}
    for name in columns.values:
        if match := _BAND.fullmatch(columns.heading(name)):
            bands[name] = float(match[1].replace(",", "."))
    # Columns that are only numbered start at 0 or 1, and go up by one.
    is_numbered = min(bands.values(), default=0) <= 1 and all(band % 1 == 0 for band in bands.values())
    return bands if len(bands) >= LEAST_BANDS and not is_numbered else {}


def _from_bands(columns: Columns, bands: dict[str, float], name: str, stated: ReadOptions) -> Spectra:
    flux = np.stack([columns.numbers(band) for band in bands], axis=1)
    # Placeholders are -1 or less, and the noise about a faint flux is tiny.
    if np.sum((flux > -0.9) & (flux < -1e-6)) > 0.2 * np.isfinite(flux).sum():
        raise SpectaxonError(
            "many values are negative, as logarithms or colours are: give reflectances or fluxes"
        )
    first = next(iter(bands))
    in_heading = _BAND.fullmatch(columns.heading(first))
    own_unit = columns.units.get(first, "")
    axis_unit = own_unit if units.is_wavelength_unit(own_unit) else ""
    spectra = Spectra.from_arrays(
        list(bands.values()),
        flux,
        name=np.array(object_names(columns, np.arange(len(flux)), name), object),
        albedo=albedos(columns),
        wavelength_unit=stated.wavelength_unit or axis_unit or (in_heading and in_heading[2]) or "",
        flux_unit=stated.flux_unit or ("" if axis_unit else own_unit),
    )
    return spectra.with_(kind="reflectance") if first.startswith("r") else spectra


def _from_series(columns: Columns, series: Series, name: str, stated: ReadOptions) -> Spectra:
    flux = columns.numbers(series.flux)
    wavelength = columns.numbers(series.wavelength)
    if series.wavelength.startswith("log"):
        wavelength = 10**wavelength
    error = _errors(columns, series)
    if wavelength.shape != flux.shape or error.shape != flux.shape:
        raise SpectaxonError("the wavelength, flux and error columns differ in shape")
    good = _good(columns, series.flags, flux.shape) & ~np.isinf(error)

    if flux.ndim > 1:
        rows = np.arange(len(flux))
        names = [name] if len(rows) == 1 and not columns.find("object") else object_names(columns, rows, name)
        objects = Objects(rows, np.ones(len(rows), int), names, [])
    else:
        objects = find_objects(columns, wavelength, name)
    albedo = albedos(columns)
    kind: Kind = "reflectance" if re.search(rf"(^|_){REFLECTANCE}", series.flux) else ""
    spectra = Spectra.from_samples(
        length=objects.length * flux[0].size,
        wavelength=wavelength[objects.order].ravel(),
        flux=flux[objects.order].ravel(),
        error=error[objects.order].ravel(),
        good=good[objects.order].ravel(),
        name=np.array(objects.names, object),
        albedo=albedo[objects.first_rows] if albedo.ndim else albedo,
        kind=kind,
        wavelength_unit=stated.wavelength_unit or _wavelength_unit(columns, series.wavelength),
        flux_unit=stated.flux_unit or _flux_unit(columns, series.flux),
    )
    return spectra.with_note(np.array(objects.notes, object)) if any(objects.notes) else spectra


def _errors(columns: Columns, series: Series) -> np.ndarray:
    """Standard deviations in the flux's unit: NaN where unknown, and infinite where a weight is zero."""
    if series.error is None:
        return np.full(columns.values[series.flux].shape, np.nan)
    error = columns.numbers(series.error)
    words = series.error.split("_")
    with np.errstate(divide="ignore", invalid="ignore"):
        if "ivar" in words:
            return error**-0.5 if (error > 0).any() else error * np.nan
        if "var" in words or "variance" in words:
            return np.sign(error) * np.abs(error) ** 0.5
    own, of_flux = columns.units.get(series.error, ""), columns.units.get(series.flux, "")
    if own == of_flux or not own:
        return error
    if own == "%":
        return error / 100 * np.abs(columns.numbers(series.flux))
    return error * (units.ratio(own, of_flux) or 1)


def _good(columns: Columns, flags: list[str], shape: tuple[int, ...]) -> np.ndarray:
    """The samples that every flag column passes. Zero is good, unless the column has a rule of its own."""
    good = np.ones(shape, bool)
    for name in flags:
        values = columns.values[name]
        if values.shape == shape:
            rule = columns.vocabulary.flags.get(name)
            good &= rule(values) if rule else np.nan_to_num(values) == 0
    return good


def _name_in_heading(heading: str) -> str:
    """ "Ceres" from "refl_Ceres" or "Ceres flux". Empty if the heading only says what the values are."""
    name = re.sub(rf"(?i)^{VALUE}(\W|_|$)+|(\W|_)+{VALUE}$", "", heading)
    return "" if re.fullmatch(rf"(?i){VALUE}\.\d+", heading) else name


def _wavelength_unit(columns: Columns, name: str) -> str:
    """The unit that the file gives the column, or else one in its name, as in `wavelength_nm`."""
    given = columns.units.get(name, "")
    if name.startswith("log"):
        return given if units.is_wavelength_unit(given) else "Angstrom"
    given = re.sub(r"(?i)\W*\b(air|vac(uum)?|obs(erved)?|rest)\b\W*", "", given)
    if not units.is_dimensionless(given):
        return given
    suffix = _UNIT_IN_NAME.search(plain(columns.heading(name)))
    if suffix is None and name.startswith("freq"):
        raise SpectaxonError("the frequencies have no unit: give --wavelength-unit, such as Hz")
    if suffix is None:
        return ""
    return suffix[1][:-2].upper() + "Hz" if suffix[1].endswith("hz") else suffix[1]


def _flux_unit(columns: Columns, name: str) -> str:
    """The unit that the file gives the column, or else one in its name: `flux_mjy`, `fnu_cgs`, `mag`."""
    given = columns.units.get(name, "")
    heading = plain(columns.heading(name))
    if re.match(r"(log|ln|lg)(10)?_?(f|refl)", heading):
        raise SpectaxonError(f"'{columns.heading(name)}' holds logarithms: give the values themselves")
    kind = _KIND_IN_NAME.search(heading)
    of_kind = kind[1].replace("_", "").replace("ν", "nu") if kind else ""
    if units.is_flux_unit(given):
        return given
    suffix = _UNIT_IN_NAME.search(heading)
    if suffix and units.is_flux_unit(suffix[1]):
        return suffix[1]
    if of_kind:  # says more than a unit such as "mag", "cgs" or "arbitrary"
        return of_kind
    if given.lower() == "cgs" and re.match(r"f_?(lam|λ)", heading):
        return "flam"
    if not given and suffix and units.is_uncalibrated(suffix[1]):
        return suffix[1]
    if not given and re.search(r"norm[a-z]*_flux|flux_norm", heading):
        return "normalised"
    return given
