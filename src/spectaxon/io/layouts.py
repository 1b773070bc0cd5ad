"""From a table's columns to spectra, however its rows are laid out."""

import math
import re

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import REFLECTANCE, Columns, ReadOptions
from spectaxon.spectrum import Kind, Spectra

_UNIT_SUFFIX = re.compile(r"(?:^|_)(a|aa|å|angstroms?|nm|[uµμ]m|microns?|[mu]?jy|f_?nu|fν|(ab|st)?mag)$")


def to_spectra(columns: Columns, name: str, stated: ReadOptions) -> Spectra:
    """Takes a row per sample, with or without a column of objects, or a row of arrays per object.

    `name` is for objects that the table does not name.
    """
    wavelength_column = columns.first("wavelength")
    flux_column = columns.first("flux")
    if wavelength_column is None or flux_column is None:
        found = ", ".join(list(columns.values)[:12])
        raise SpectaxonError(f"needs a wavelength column and a flux or reflectance column; it has: {found}")

    flux = columns.numbers(flux_column)
    wavelength = columns.numbers(wavelength_column)
    error = columns.numbers(columns.first("error"))
    good = _good(columns, flux.shape)
    if wavelength.shape != flux.shape or error.shape not in (flux.shape, ()):
        raise SpectaxonError("the wavelength, flux and error columns differ in shape")
    error = np.broadcast_to(error, flux.shape)

    order: np.ndarray | slice
    if flux.ndim > 1:
        order = slice(None)
        first_rows = np.arange(len(flux))
        length = np.full(len(flux), flux[0].size)
    else:
        order, first_rows, length = _group(columns, len(flux))
    albedo_column = columns.first("albedo")
    kind: Kind = "reflectance" if re.match(REFLECTANCE, flux_column) else ""
    return Spectra.from_samples(
        length=length,
        wavelength=wavelength[order].flatten(),
        flux=flux[order].flatten(),
        error=error[order].flatten(),
        good=good[order].flatten(),
        name=object_names(columns, first_rows, name),
        albedo=columns.numbers(albedo_column)[first_rows] if albedo_column else np.nan,
        kind=kind,
        wavelength_unit=stated.wavelength_unit or _unit(columns, wavelength_column),
        flux_unit=stated.flux_unit or _unit(columns, flux_column),
    )


def object_names(columns: Columns, rows: np.ndarray, default: str) -> list[str]:
    """A name for each of `rows`, such as "4 Vesta" from two columns, or else one made from `default`."""
    keys = columns.find("object")
    if not keys:
        if len(rows) == 1:
            return [default]
        return [f"{default} row {row + 1}" for row in rows]
    if len(keys) > 1 and "source_id" in keys:  # a catalogue's long number is the last resort
        keys.remove("source_id")
    parts = [columns.values[key][rows].tolist() for key in keys[:2]]
    names = []
    for cells in zip(*parts, strict=True):
        name = " ".join(map(_text, cells)).strip()
        names.append(name or default)
    return names


def _good(columns: Columns, shape: tuple[int, ...]) -> np.ndarray:
    """The samples that every flag column passes. Zero is good, unless the column has a rule of its own."""
    vocabulary = columns.vocabulary
    good = np.ones(shape, bool)
    for name, values in columns.values.items():
        if values.shape != shape or values.dtype.kind not in "biuf":
            continue
        if name in vocabulary.flags:
            good &= vocabulary.flags[name](values)
        elif vocabulary.role_of(name) == "flag":
            good &= np.nan_to_num(values) == 0
    return good


def _group(columns: Columns, rows: int) -> tuple[np.ndarray | slice, np.ndarray, np.ndarray]:
    """The order that brings each object's rows together; each object's first row; and its row count."""
    keys = columns.find("object")
    if keys:
        integer_keys = [key for key in keys if columns.values[key].dtype.kind in "iu"]
        key = integer_keys[0] if integer_keys else keys[0]
        _, first_rows, owner = np.unique(columns.values[key], return_index=True, return_inverse=True)
        if len(first_rows) < rows:  # or else the column only numbers the rows
            order = np.argsort(first_rows[owner], kind="stable")
            appearance = np.argsort(first_rows)
            return order, first_rows[appearance], np.bincount(owner)[appearance]
    return slice(None), np.array([0]), np.array([rows])


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.15g}"
    if isinstance(cell, bytes):
        return cell.decode("ascii", "replace").strip()
    return str(cell).strip()


def _unit(columns: Columns, name: str) -> str:
    """The unit that the file gives a column, or else one in its name: `wavelength_nm`, `flux_mjy`, `f_nu`."""
    if columns.units.get(name):
        return columns.units[name]
    suffix = _UNIT_SUFFIX.search(name)
    if suffix is None:
        return ""
    return suffix[1].replace("_", "").replace("ν", "nu")
