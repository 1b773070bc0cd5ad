"""What papers quote of a reflectance: its slope, and the centres and depths of its absorption bands.

Wavelengths are in µm here, as they are in the result table.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spectaxon.models.heads.head import ResultColumns, to_array
from spectaxon.preprocess.batch import Batch, Samples
from spectaxon.preprocess.filters import low_pass
from spectaxon.preprocess.grids import Resample
from spectaxon.spectrum import Spectra

FIRST, LAST, STEP = 0.45, 2.45, 0.01
LONGEST_BRIDGE = 0.06
SLOPE_ANCHORS = (0.55, 1.2)  # the slope is relative to the first of these that has data
SLOPE_LEAST_SPAN = 0.25
DETECTED = 4.0  # σ of depth, without which a band has no centre; searching finds 3 σ in noise

Span = tuple[float, float]


@dataclass(frozen=True)
class Band:
    """The continuum is the line that touches the spectrum within `left` and within `right`.

    A cubic is fitted to their ratio within `reach` of its lowest point in `search`.
    """

    name: str
    left: Span
    right: Span
    search: Span
    reach: float
    smoothing: float  # for finding those three points
    covers: Span  # the least range that shows both of its shoulders


BANDS = (
    # A shallow band, so its points are fixed: searching would find one in any noise.
    Band("band07", (0.56, 0.56), (0.85, 0.85), (0.70, 0.70), reach=0.13, smoothing=0.02, covers=(0.55, 0.85)),
    Band("band1", (0.66, 0.85), (1.2, 1.75), (0.85, 1.15), reach=0.09, smoothing=0.015, covers=(0.76, 1.4)),
    Band("band2", (1.3, 1.7), (2.4, 2.43), (1.75, 2.3), reach=0.25, smoothing=0.03, covers=(1.4, 2.4)),
)


def measure(spectra: Spectra, noise: np.ndarray) -> ResultColumns:
    """`slope`, and for each band that some object covers its `_centre` and `_depth`, each with `_err`.

    `noise` [objects] is per sample, relative to the mean level.
    """
    reddest = spectra.wavelength[spectra.good].max(initial=0) / 1e4
    stop = min(max(reddest + STEP, FIRST + SLOPE_LEAST_SPAN), LAST)
    grid = Resample(start=1e4 * FIRST, stop=1e4 * stop, step=1e4 * STEP, max_gap=1e4 * LONGEST_BRIDGE)
    samples = Samples.of(spectra)
    batch = grid(samples)
    batch = batch.scaled(1 / batch.mean(batch.flux.abs()).clamp(min=1e-300)).float()
    spacing = (samples.wavelength[:, -1] - samples.wavelength[:, 0]) / 1e4 / samples.count
    pixel_noise = (torch.from_numpy(noise) * (spacing / STEP).sqrt()).nan_to_num().float()

    columns = {"slope": _slope(batch)}
    for band in BANDS:
        if reddest >= band.covers[1] - STEP:
            columns |= _band(batch, band, pixel_noise)
    return {name: to_array(values) for name, values in columns.items()}


def covered_range(spectra: Spectra) -> np.ndarray:
    """Each object's first and last wavelength with data, [objects, 2] in µm; NaN without any."""
    count = spectra.count(spectra.good)
    last = np.cumsum(count) - 1
    ends = np.append(spectra.wavelength[spectra.good], np.nan)[np.stack([last - count + 1, last], 1)]
    return np.where(count[:, None] > 0, ends / 1e4, np.nan)


def _slope(batch: Batch) -> Tensor:
    """Per µm, of the straight line through the spectrum scaled to 1 at 0.55 µm, as DeMeo et al. 2009 do."""
    axis = batch.wavelength / 1e4
    offset = axis - batch.mean(axis.expand_as(batch.flux))
    variance = batch.mean(offset**2)[:, 0]
    gradient = batch.mean(offset * batch.flux)[:, 0] / variance
    level = batch.mean(batch.flux)[:, 0]
    for anchor in reversed(SLOPE_ANCHORS):
        near = batch.good & ((axis - anchor).abs() < 2.5 * STEP)
        level = torch.where(near.any(1), (batch.flux * near).sum(1) / near.sum(1), level)
    is_long_enough = 12 * variance >= SLOPE_LEAST_SPAN**2  # the variance of an even spread
    return torch.where(is_long_enough & (level > 0), gradient / level, torch.nan)


def _band(batch: Batch, band: Band, pixel_noise: Tensor) -> dict[str, Tensor]:
    whole_axis = batch.wavelength / 1e4
    part = (whole_axis > band.left[0] - 3 * band.smoothing) & (
        whole_axis < band.right[1] + 3 * band.smoothing
    )
    axis, flux, good = whole_axis[part], batch.flux[:, part], batch.good[:, part]
    smooth = low_pass(flux, good, band.smoothing / STEP)

    def within(span: Span) -> Tensor:
        return good & (axis > span[0] - STEP / 2) & (axis < span[1] + STEP / 2)

    def highest(values: Tensor, span: Span) -> Tensor:
        return torch.where(within(span), values, -torch.inf).argmax(1, keepdim=True)

    continuum = torch.zeros_like(flux)
    for _ in range(
        1 if band.left[0] == band.left[1] else 4
    ):  # each round brings the line nearer to a tangent
        left, right = highest(smooth - continuum, band.left), highest(smooth - continuum, band.right)
        share = (axis - axis[left]) / (axis[right] - axis[left])
        continuum = smooth.gather(1, left).lerp(smooth.gather(1, right), share)
    lowest = axis[highest(-smooth / continuum, band.search)]
    fitted = good & ((axis - lowest).abs() <= band.reach + STEP / 2)
    place, value, place_error, value_error, noise = _cubic_minimum(
        (axis - lowest) / band.reach, flux / continuum, fitted, pixel_noise
    )

    # Each shoulder's level is the mean of about this many pixels, and a tilt moves the centre.
    shoulder_error = noise / (3.5 * band.smoothing / STEP) ** 0.5
    depth, depth_error = 1 - value, value_error.hypot(shoulder_error / 2**0.5)
    tilt_error = 2**0.5 * shoulder_error * band.reach / (axis[right] - axis[left])[:, 0]
    centre_error = band.reach * place_error[0].hypot(tilt_error) / place_error[1]

    ends = torch.stack([within((0, band.covers[0])).any(1), within((band.covers[1], 9)).any(1)]).all(0)
    shoulders = within(band.left).any(1) & within(band.right).any(1)
    covered = ends & shoulders & (fitted.sum(1) > band.reach / STEP) & (continuum > 0).all(1)
    detected = covered & (depth > DETECTED * depth_error) & (place.abs() < 0.5) & (place_error[1] > 0)
    return {
        f"{band.name}_centre": torch.where(detected, lowest[:, 0] + band.reach * place, torch.nan),
        f"{band.name}_centre_err": torch.where(detected, centre_error, torch.nan),
        f"{band.name}_depth": torch.where(covered, depth, torch.nan),
        f"{band.name}_depth_err": torch.where(covered, depth_error, torch.nan),
    }


def _cubic_minimum(
    place: Tensor, values: Tensor, fitted: Tensor, least_noise: Tensor
) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor], Tensor, Tensor]:
    """Of a cubic through `values` [objects, pixels] at `place`, where they are `fitted`.

    Returns its minimum's place and value; the error of its gradient there, with its curvature; the value's
    error; and the noise per pixel.
    """
    powers = torch.arange(4)
    design = torch.where(fitted[..., None], torch.linalg.vander(place, N=4), 0.0)
    values = torch.where(fitted, values, 0.0).nan_to_num(0, 0, 0)
    inverse = torch.linalg.inv_ex(design.mT @ design + 1e-6 * torch.eye(4)).inverse
    terms = (inverse @ (design.mT @ values[..., None]))[..., 0]
    residual = values - (design @ terms[..., None])[..., 0]
    noise = (residual.square().sum(1) / (fitted.sum(1) - 4).clamp(min=1)).sqrt().maximum(least_noise)

    _, linear, square, cube = terms.T
    curvature = 2 * (square**2 - 3 * linear * cube).clamp(min=0).sqrt()  # at the minimum
    at = torch.where(square > 0, -linear / (square + curvature / 2), 0.0).clamp(-0.5, 0.5)[:, None]
    of_value, of_gradient = at**powers, powers * at ** (powers - 1).clamp(min=0)

    def error(weights: Tensor) -> Tensor:
        return noise * (weights[:, None] @ inverse @ weights[..., None])[:, 0, 0].sqrt()

    return (
        at[:, 0],
        (terms * of_value).sum(1),
        (error(of_gradient), curvature * (square > 0)),
        error(of_value),
        noise,
    )
