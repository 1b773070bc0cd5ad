"""The spectra and photometry that the classes of colours are learnt from, on one scale."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.interpolate import PchipInterpolator

from spectaxon.colours.population import KNOTS
from spectaxon.data import asteroid_spectra, gaia, surveys
from spectaxon.instruments.ecas import BANDS, reflectance_from_colours
from spectaxon.photometry.filters import find_filters
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy

GAIA_BANDS = 14  # its last two turn up with the noise
GAIA_ERROR = np.array([0.06, 0.03, *[0.012] * 9, 0.02, 0.03, 0.04])  # its scatter about ground-based spectra
CREDITS = (
    f"Spectra and albedos compiled by {asteroid_spectra.MAHLKE}; ECAS (Zellner et al. 1985); {gaia.SOURCE}."
)


@dataclass(frozen=True)
class Survey:
    """Objects in one survey's channels."""

    view: np.ndarray  # [channels, knots]: each channel as a mean over the knots
    error: np.ndarray  # [channels], in magnitudes
    magnitudes: np.ndarray  # [objects, channels] of the reflectance; NaN where missing
    albedo: np.ndarray  # [objects]
    number: np.ndarray  # [objects]
    label: np.ndarray  # [objects]

    def __getitem__(self, rows: np.ndarray) -> Survey:
        return replace(
            self, **{key: getattr(self, key)[rows] for key in ("magnitudes", "albedo", "number", "label")}
        )


def colour_surveys(folder: Path, taxonomy: Taxonomy, mahlke: Taxonomy) -> dict[str, Survey]:
    """Mahlke et al.'s spectra, ECAS and Gaia DR3: those asteroids that have a class in `taxonomy`."""
    table = pl.read_csv(folder / "mahlke2022" / "class_asteroids.csv").drop_nulls("number")
    compiled = asteroid_spectra.mahlke2022(folder, mahlke).train
    has_albedo = np.isfinite(compiled.spectra.albedo)
    albedos = dict(zip(compiled.group[has_albedo], compiled.spectra.albedo[has_albedo], strict=True))
    classes = _classes(folder, taxonomy) or dict(table.select("number", "class_sf").drop_nulls().iter_rows())

    def survey(view: np.ndarray, error: np.ndarray, magnitudes: np.ndarray, numbers: np.ndarray) -> Survey:
        albedo = np.array([albedos.get(number, np.nan) for number in numbers])
        label = np.array([classes.get(number, "") for number in numbers])
        return Survey(view, error, magnitudes, albedo, numbers, label)

    axis, magnitudes = _on_one_axis(compiled.spectra)
    spectra = survey(_between_knots(axis), np.full(len(axis), 0.003), magnitudes, compiled.group)
    if taxonomy.keyword == "mahlke":  # each spectrum has a class of its own
        spectra = replace(spectra, label=compiled.labels["class"], albedo=compiled.spectra.albedo)

    numbers, _, colours = surveys.read_colours(folder / "ecas" / "ecasmean.tab")
    filters = find_filters("ecas")
    view, error = (
        np.stack([each.weights(KNOTS) for each in filters]),
        np.array([each.usual_error for each in filters]),
    )
    ecas = survey(view, error, -2.5 * np.log10(reflectance_from_colours(colours)), numbers)

    dr3, numbers = gaia.read_all(folder)
    known = np.isin(numbers, [*classes, *ecas.number])
    axis, magnitudes = _on_one_axis(dr3[known])
    axis, magnitudes = axis[:GAIA_BANDS], magnitudes[:, :GAIA_BANDS]
    magnitudes -= _offset_from_ecas(axis, magnitudes, numbers[known], ecas)
    found = {
        "spectra": spectra,
        "ecas": ecas,
        "gaia": survey(_between_knots(axis), GAIA_ERROR, magnitudes, numbers[known]),
    }
    return {
        name: each[np.array([taxonomy.knows(text) for text in each.label])] for name, each in found.items()
    }


def _classes(folder: Path, taxonomy: Taxonomy) -> dict[int, str]:
    """By number, for the taxonomies other than Mahlke's."""
    if taxonomy.keyword == "bus":
        return surveys.read_bus_classes(folder / "smass2" / "Bus.Taxonomy.txt")[1]
    if taxonomy.keyword == "tholen":
        return surveys.read_tholen_classes(folder / "taxonomy" / "taxonomy10.tab")
    if taxonomy.keyword == "demeo":
        labelled = asteroid_spectra.mithneos(folder, taxonomy).train
        return dict(zip(labelled.group.tolist(), labelled.labels["class"].tolist(), strict=True))
    return {}


def _on_one_axis(spectra: Spectra) -> tuple[np.ndarray, np.ndarray]:
    axis, channel = np.unique(spectra.wavelength, return_inverse=True)
    magnitudes = np.full((len(spectra), len(axis)), np.nan)
    good = spectra.good & (spectra.flux > 0)
    owner = np.repeat(np.arange(len(spectra)), spectra.length)
    magnitudes[owner[good], channel[good]] = -2.5 * np.log10(spectra.flux[good])
    return axis, magnitudes


def _between_knots(axis: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(axis, KNOTS, hat) for hat in np.eye(len(KNOTS))], 1)


def _offset_from_ecas(
    axis: np.ndarray, magnitudes: np.ndarray, numbers: np.ndarray, ecas: Survey
) -> np.ndarray:
    """DR3 is on a scale of its own.

    This is its median difference on the same asteroids, and uses no class.
    """
    complete = ecas[np.isfinite(ecas.magnitudes).all(1)]
    _, here, there = np.intersect1d(numbers, complete.number, return_indices=True)
    expected = PchipInterpolator(BANDS, complete.magnitudes[there], axis=1)(axis)
    return np.nanmedian(magnitudes[here] - expected, 0)
