"""Several exposures of one object, merged into one spectrum."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from spectaxon.instruments.exposure import Exposure
from spectaxon.instruments.registry import INSTRUMENTS
from spectaxon.reading.repeats import checked_join
from spectaxon.spectrum import SUNLIGHT_FROM, Origin, Spectra

EDGE = 0.1  # Å; a sample this near to the end of a grid is within it
HOLE = 10  # a step of so many of its neighbours is a hole, which another exposure's samples may fill


def merge(exposures: list[Exposure]) -> Spectra:
    """The error-weighted mean of one object's exposures, as `Spectra` of one object that lists their files.

    Copies count once. Exposures without data are left out, as are those that their instrument supersedes.
    """
    distinct = _without_copies(exposures)
    usable = [exposure for exposure in distinct if exposure.spectra.good.sum() > 1]
    chosen = _without_superseded(usable) if usable else distinct[:1]
    merged = chosen[0].spectra if len(chosen) == 1 else _weighted_mean(chosen)
    merged = merged.with_(file=_list_files(exposures), note=_list_notes(chosen))
    if origins := [each.spectra.origin[0] for each in chosen if each.spectra.origin[0]]:
        merged = merged.with_(origin=_joined_origin(origins))
    may_reflect = merged.kind[0] != "flux" and merged.good.any() and merged.wavelength[0] > SUNLIGHT_FROM
    return (
        checked_join(merged, [each.spectra for each in chosen]) if may_reflect and len(chosen) > 1 else merged
    )


def _without_copies(exposures: list[Exposure]) -> list[Exposure]:
    seen: set[Hashable] = set()
    distinct = []
    for exposure in exposures:
        identity = exposure if exposure.image is None else exposure.image
        if identity not in seen:
            seen.add(identity)
            distinct.append(exposure)
    return distinct


def _without_superseded(exposures: list[Exposure]) -> list[Exposure]:
    superseded: set[Exposure] = set()
    for name, instrument in INSTRUMENTS.items():
        own = [exposure for exposure in exposures if exposure.instrument == name]
        if own:
            superseded.update(instrument.superseded(own))
    return [exposure for exposure in exposures if exposure not in superseded]


def _list_files(exposures: list[Exposure]) -> str:
    return "; ".join(dict.fromkeys(exposure.spectra.file[0] for exposure in exposures))


def _joined_origin(origins: list[Origin]) -> Origin:
    """The first in time, with every instrument."""
    first = min(origins, key=lambda origin: (not origin.date, origin.date))
    return replace(first, instrument="; ".join(sorted({each.instrument for each in origins} - {""})))


def _list_notes(exposures: list[Exposure]) -> str:
    notes = []
    for exposure in exposures:
        note = exposure.spectra.note[0]
        if note and note not in notes:
            notes.append(note)
    return "; ".join(notes)


def _weighted_mean(exposures: list[Exposure]) -> Spectra:
    """Weights are 1/σ² if every exposure has errors, and equal otherwise."""
    exposures = sorted(exposures, key=_rank)
    stretches = [_stretches(exposure.spectra.wavelength) for exposure in exposures]
    grid = _common_grid(exposures, stretches)
    weighted = all(_has_errors(exposure.spectra) for exposure in exposures)
    weighted_sum = np.zeros(len(grid))
    total_weight = np.zeros(len(grid))
    for exposure, own in zip(exposures, stretches, strict=True):
        span = slice(*np.searchsorted(grid, [own[0, 0], own[-1, 1]]))  # an echelle order spans little of it
        flux, error, good = _on_grid(exposure.spectra, grid[span])
        good &= _within(grid[span], own)
        scale = 1.0
        if not exposure.photometric:
            overlap = good & (total_weight[span] > 0)
            scale = _scale(weighted_sum[span][overlap] / total_weight[span][overlap], flux[overlap])
        weight = np.where(good, (scale * error) ** -2.0 if weighted else 1.0, 0.0)
        weighted_sum[span] += weight * scale * flux
        total_weight[span] += weight
    with np.errstate(divide="ignore", invalid="ignore"):
        flux = weighted_sum / total_weight
        error = total_weight**-0.5 if weighted else np.full(len(grid), np.nan)
    return replace(
        exposures[0].spectra,
        wavelength=grid,
        flux=flux,
        error=error,
        good=total_weight > 0,
        length=np.array([len(grid)]),
    )


def _rank(exposure: Exposure) -> tuple[bool, int, float]:
    """Photometric and full ones first. The order follows from the data, so file names cannot change it."""
    spectra = exposure.spectra
    return not exposure.photometric, -spectra.good.sum(), spectra.flux[spectra.good].sum()


def _has_errors(spectra: Spectra) -> bool:
    return (spectra.error[spectra.good] > 0).mean() > 0.5


def _stretches(axis: np.ndarray) -> np.ndarray:
    """Where an axis has samples: the start and end of each stretch between its holes, as [stretches, 2]."""
    steps = np.diff(axis)
    beside = np.concatenate([steps[:2][-1:], steps, steps[-2:][:1]])
    holes = np.flatnonzero(steps > HOLE * np.maximum(beside[:-2], beside[2:]))
    edge = EDGE if steps.min() > 2 * EDGE else min(EDGE, np.median(steps) / 2)
    stretches = np.empty((len(holes) + 1, 2))
    stretches[0, 0], stretches[1:, 0] = axis[0] - edge, axis[holes + 1] - edge
    stretches[:-1, 1], stretches[-1, 1] = axis[holes] + edge, axis[-1] + edge
    return stretches


def _within(axis: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """Which of the ascending wavelengths lie in any of the stretches."""
    inside = np.zeros(len(axis), bool)
    bounds = np.searchsorted(axis, stretches)
    for start, end in bounds[bounds[:, 0] < bounds[:, 1]]:
        inside[start:end] = True
    return inside


def _common_grid(exposures: list[Exposure], stretches: list[np.ndarray]) -> np.ndarray:
    """The first exposure's wavelengths, with the others' beyond its ends and in its holes."""
    covered = np.empty((0, 2))
    parts = []
    for exposure, own in zip(exposures, stretches, strict=True):
        axis = exposure.spectra.wavelength
        parts.append(axis[~_within(axis, covered)])
        covered = np.concatenate([covered, own])
    return np.unique(np.concatenate(parts))


def _on_grid(spectra: Spectra, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One object's flux, error and good samples, interpolated at `grid`."""
    axis, good = spectra.wavelength, spectra.good
    flux = np.interp(grid, axis[good], spectra.flux[good])
    known = good & (spectra.error > 0)
    error = np.interp(grid, axis[known], spectra.error[known]) if known.any() else np.ones(len(grid))
    return flux, error, np.interp(grid, axis, good) > 0.9


def _scale(reference: np.ndarray, flux: np.ndarray) -> float:
    """What brings `flux` to the level of `reference`, where the overlap is clear enough to tell."""
    if len(flux) < 3 or min(reference.mean(), flux.mean()) <= 0:
        return 1.0
    ratio = reference.mean() / flux.mean()
    uncertainty = np.std(reference - ratio * flux) / np.sqrt(len(flux)) / reference.mean()
    return float(ratio) if abs(np.log(ratio)) > 3 * uncertainty else 1.0
