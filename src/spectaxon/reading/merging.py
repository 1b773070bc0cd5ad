"""Several exposures of one object, merged into one spectrum."""

from dataclasses import replace

import numpy as np

from spectaxon.instruments.exposure import Exposure
from spectaxon.spectrum import Spectra

FILES_LISTED = 4


def merge(exposures: list[Exposure]) -> Spectra:
    """The error-weighted mean. A camera's small-aperture exposures count only if it has no large one."""
    distinct = list({exposure.image or id(exposure): exposure for exposure in exposures[::-1]}.values())[::-1]
    usable = [exposure for exposure in distinct if exposure.spectra.good.sum() > 1] or distinct[:1]
    large = {exposure.camera for exposure in usable if exposure.photometric}
    chosen = [exposure for exposure in usable if not (exposure.small_aperture and exposure.camera in large)]
    files = list(dict.fromkeys(exposure.spectra.file[0] for exposure in exposures))
    more = f" (+{len(files) - FILES_LISTED} more)" if len(files) > FILES_LISTED else ""
    notes = dict.fromkeys(exposure.spectra.note[0] for exposure in chosen)
    merged = chosen[0].spectra if len(chosen) == 1 else _weighted_mean(chosen)
    return merged.with_(file="; ".join(files[:FILES_LISTED]) + more, note="; ".join(filter(None, notes)))


def _weighted_mean(exposures: list[Exposure]) -> Spectra:
    # An order that follows from the data, so that file names cannot change the result.
    exposures = sorted(
        exposures,
        key=lambda e: (not e.photometric, -e.spectra.good.sum(), e.spectra.flux[e.spectra.good].sum()),
    )
    grid = exposures[0].spectra.wavelength
    for exposure in exposures[1:]:
        axis = exposure.spectra.wavelength
        after = np.searchsorted(grid, axis).clip(1, len(grid) - 1)
        hole = grid[after] - grid[after - 1] > 10 * np.median(np.diff(grid))
        grid = np.union1d(grid, axis[(axis < grid[0] - 0.1) | (axis > grid[-1] + 0.1) | hole])

    weighted = all((e.spectra.error[e.spectra.good] > 0).mean() > 0.5 for e in exposures)
    total, weight = np.zeros(len(grid)), np.zeros(len(grid))
    for exposure in exposures:
        flux, error, good = _on_grid(exposure.spectra, grid)
        overlap = good & (weight > 0)
        scale = 1.0 if exposure.photometric else _scale(total[overlap] / weight[overlap], flux[overlap])
        own = np.where(good, (scale * error) ** -2.0 if weighted else 1.0, 0.0)
        total += own * scale * flux
        weight += own
    with np.errstate(divide="ignore", invalid="ignore"):
        flux, error = total / weight, weight**-0.5 if weighted else np.full(len(grid), np.nan)
    first = exposures[0].spectra
    return replace(
        first, wavelength=grid, flux=flux, error=error, good=weight > 0, length=np.array([len(grid)])
    )


def _on_grid(spectra: Spectra, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    axis, good = spectra.wavelength, spectra.good
    known = good & (spectra.error > 0)
    error = np.interp(grid, axis[known], spectra.error[known]) if known.any() else np.ones(len(grid))
    inside = (grid > axis[0] - 0.1) & (grid < axis[-1] + 0.1)
    return (
        np.interp(grid, axis[good], spectra.flux[good]),
        error,
        inside & (np.interp(grid, axis, good) > 0.9),
    )


def _scale(reference: np.ndarray, flux: np.ndarray) -> float:
    """What brings `flux` to the level of `reference`, where the overlap is clear enough to tell."""
    if len(flux) < 3 or min(reference.mean(), flux.mean()) <= 0:
        return 1.0
    ratio = reference.mean() / flux.mean()
    uncertainty = np.std(reference - ratio * flux) / np.sqrt(len(flux)) / reference.mean()
    return float(ratio) if abs(np.log(ratio)) > 3 * uncertainty else 1.0
