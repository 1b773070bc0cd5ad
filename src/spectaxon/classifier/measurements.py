"""What papers quote of a reflectance: its slope, and the centres and depths of its absorption bands.

Wavelengths are in µm here, as they are in the result table.
"""

from typing import NamedTuple

import numpy as np

from spectaxon.loops import Loop, in_loop
from spectaxon.models.heads.head import ResultColumns
from spectaxon.preprocess.grids import bin_means
from spectaxon.preprocess.samples import Samples

FIRST, LAST, STEP = 0.45, 2.45, 0.01
LONGEST_BRIDGE = 0.06
SLOPE_ANCHORS = (0.55, 1.2)  # the slope is relative to the first of these that has data
SLOPE_LEAST_SPAN = 0.25
DETECTED = 4.0  # σ of depth, without which a band has no centre; searching finds 3 σ in noise
TANGENT_ROUNDS = 4  # each brings the continuum nearer to a tangent
QUANTITIES = ("centre", "centre_err", "depth", "depth_err")

Span = tuple[float, float]


class Band(NamedTuple):
    """The continuum is the line that touches the spectrum within `left` and within `right`.

    A cubic is fitted to their ratio within `reach` of its lowest point in `search`.
    """

    left: Span
    right: Span
    search: Span
    reach: float
    smoothing: float  # for finding those three points
    covers: Span  # the least range that shows both of its shoulders


BANDS = {
    # A shallow band, so its points are fixed: searching would find one in any noise.
    "band07": Band((0.56, 0.56), (0.85, 0.85), (0.70, 0.70), reach=0.13, smoothing=0.02, covers=(0.55, 0.85)),
    "band1": Band((0.66, 0.85), (1.2, 1.75), (0.85, 1.15), reach=0.09, smoothing=0.015, covers=(0.76, 1.4)),
    "band2": Band((1.3, 1.7), (2.4, 2.43), (1.75, 2.3), reach=0.25, smoothing=0.03, covers=(1.4, 2.4)),
}


def measure(samples: Samples, noise: np.ndarray) -> ResultColumns:
    """`slope`, and for each band that some object covers its `_centre` and `_depth`, each with `_err`.

    `noise` [objects] is per sample, relative to the mean level.
    """
    first, last = samples.ends.T / 1e4
    reddest = np.nanmax(last, initial=0)
    pixels = _pixel(min(max(reddest + STEP, FIRST + SLOPE_LEAST_SPAN), LAST)) + 1
    flux, good = bin_means(samples, 1e4 * FIRST, 1e4 * STEP, pixels, 1e4 * LONGEST_BRIDGE)
    pixel_noise = np.nan_to_num(noise * np.sqrt((last - first) / samples.length / STEP))

    columns = {"slope": np.full(samples.objects, np.nan, "f4")}
    _slopes(flux, good, columns["slope"])
    for name, band in BANDS.items():
        if reddest >= band.covers[1] - STEP:
            found = np.full((len(QUANTITIES), samples.objects), np.nan, "f4")
            width = band.smoothing / STEP
            gaussian = np.exp(-0.5 * (np.arange(int(4 * width) + 1) / width) ** 2)
            _bands(flux, good, band, gaussian, pixel_noise, found)
            columns |= {f"{name}_{what}": values for what, values in zip(QUANTITIES, found, strict=True)}
    return columns


@in_loop
def _pixel(wavelength: float) -> int:
    return int((wavelength - FIRST) / STEP + 0.5)


@Loop
def _slopes(fluxes: np.ndarray, goods: np.ndarray, slopes: np.ndarray) -> None:
    """Per µm, of the straight line through the spectrum scaled to 1 at 0.55 µm, as DeMeo et al. 2009 do."""
    for row in range(len(slopes)):
        flux, good = fluxes[row], goods[row]
        count = places = squares = 0
        total = moment = 0.0
        for pixel in range(len(flux)):
            if good[pixel]:
                count += 1
                places += pixel
                squares += pixel * pixel
                total += flux[pixel]
                moment += pixel * flux[pixel]
        if not count:
            continue
        middle, level = places / count, total / count
        variance = squares / count - middle * middle
        covariance = moment / count - middle * level
        for anchor in SLOPE_ANCHORS:
            near, near_total = 0, 0.0
            for pixel in range(_pixel(anchor) - 2, min(_pixel(anchor) + 3, len(flux))):
                near += good[pixel]
                near_total += flux[pixel]
            if near:
                level = near_total / near
                break
        if 12 * variance >= (SLOPE_LEAST_SPAN / STEP) ** 2 and level > 0:  # the variance of an even spread
            slopes[row] = covariance / variance / level / STEP


@Loop
def _bands(
    fluxes: np.ndarray,
    goods: np.ndarray,
    band: Band,
    gaussian: np.ndarray,
    noises: np.ndarray,
    found: np.ndarray,
) -> None:
    """Fills `found` [QUANTITIES, objects]. `gaussian` is the smoothing's weight at each distance."""
    pixels, reach = fluxes.shape[1], int(band.reach / STEP + 0.5)
    smooth, dips, system = np.empty(pixels), np.empty(2 * reach + 1), np.empty((4, 5))
    for row in range(len(fluxes)):
        flux, good = fluxes[row], goods[row]
        if not (
            _has_data(good, 0, _pixel(band.covers[0]) + 1) and _has_data(good, _pixel(band.covers[1]), pixels)
        ):
            continue
        has_points = True
        for span in (band.left, band.search, band.right):
            has_points &= _smooth(flux, good, span, gaussian, smooth)
        if not has_points:
            continue
        left, right = _shoulders(smooth, band)
        tilt = (smooth[right] - smooth[left]) / (right - left)
        level = smooth[left] - tilt * left  # of the continuum, at pixel 0
        lowest = _lowest(smooth, band.search, level, tilt)
        if not min(smooth[left], smooth[right], level + tilt * lowest - abs(tilt) * reach) > 0:
            continue

        for offset in range(-reach, reach + 1):
            pixel = lowest + offset
            is_known = pixel < pixels and good[pixel]
            dips[offset + reach] = flux[pixel] / (level + tilt * pixel) - 1 if is_known else np.nan
        count, scatter = _fit_cubic(dips, system)
        if count <= reach:
            continue
        place, curvature, depth, gradient_variance, depth_variance = _minimum(system)

        # Each shoulder's level is the mean of about this many pixels, and a tilt moves the centre.
        shoulder_variance = STEP / (3.5 * band.smoothing)
        tilt_variance = 2 * shoulder_variance * reach * reach / ((right - left) * (right - left))
        noise = max(scatter, noises[row])
        depth_error = noise * np.sqrt(depth_variance + shoulder_variance / 2)
        found[2, row], found[3, row] = depth, depth_error
        if depth > DETECTED * depth_error and abs(place) < 0.5 and curvature > 0:
            found[0, row] = FIRST + STEP * lowest + band.reach * place
            found[1, row] = band.reach * noise * np.sqrt(gradient_variance + tilt_variance) / curvature


@in_loop
def _has_data(good: np.ndarray, start: int, stop: int) -> bool:
    while start < stop and start < len(good) and not good[start]:
        start += 1
    return start < stop and start < len(good)


@in_loop
def _smooth(flux: np.ndarray, good: np.ndarray, span: Span, gaussian: np.ndarray, smooth: np.ndarray) -> bool:
    """Fills `smooth` within `span`, with NaN where there is no data. Returns whether there is any."""
    has_data = False
    for pixel in range(_pixel(span[0]), min(_pixel(span[1]) + 1, len(flux))):
        smooth[pixel] = np.nan
        if good[pixel]:
            total = weight = 0.0
            for other in range(max(pixel - len(gaussian) + 1, 0), min(pixel + len(gaussian), len(flux))):
                total += gaussian[abs(other - pixel)] * flux[other]
                weight += gaussian[abs(other - pixel)] * good[other]
            smooth[pixel], has_data = total / weight, True
    return has_data


@in_loop
def _shoulders(smooth: np.ndarray, band: Band) -> tuple[int, int]:
    """The pixels at which the continuum touches."""
    left, right = _highest(smooth, band.left, 0.0), _highest(smooth, band.right, 0.0)
    for _ in range(TANGENT_ROUNDS - 1 if band.left[0] < band.left[1] else 0):
        tilt = (smooth[right] - smooth[left]) / (right - left)
        left, right = _highest(smooth, band.left, tilt), _highest(smooth, band.right, tilt)
    return left, right


@in_loop
def _highest(smooth: np.ndarray, span: Span, tilt: float) -> int:
    """The pixel in `span` that lies highest above a line of that `tilt`."""
    best, most = _pixel(span[0]), -np.inf
    for pixel in range(best, min(_pixel(span[1]) + 1, len(smooth))):
        if smooth[pixel] - tilt * pixel > most:
            best, most = pixel, smooth[pixel] - tilt * pixel
    return best


@in_loop
def _lowest(smooth: np.ndarray, span: Span, level: float, tilt: float) -> int:
    """The pixel in `span` that is the least share of the continuum."""
    best, least = _pixel(span[0]), np.inf
    for pixel in range(best, min(_pixel(span[1]) + 1, len(smooth))):
        if smooth[pixel] / (level + tilt * pixel) < least:
            best, least = pixel, smooth[pixel] / (level + tilt * pixel)
    return best


@in_loop
def _fit_cubic(values: np.ndarray, system: np.ndarray) -> tuple[int, float]:
    """Least squares through the `values` that are not NaN, at even places x from −1 to 1.

    Leaves the inverse of the normal matrix in the first four columns of `system`, and the terms in the fifth.
    Returns how many values there were, and their scatter about the cubic.
    """
    count, step = 0, 2 / (len(values) - 1)
    x1 = x2 = x3 = x4 = x5 = x6 = y = yx1 = yx2 = yx3 = yy = 0.0  # sums of those products
    for i in range(len(values)):
        x, value = i * step - 1, values[i]
        if not np.isnan(value):
            square, cube = x * x, x * x * x
            count += 1
            x1, x2, x3 = x1 + x, x2 + square, x3 + cube
            x4, x5, x6 = x4 + square * square, x5 + square * cube, x6 + cube * cube
            y, yx1, yx2, yx3 = y + value, yx1 + value * x, yx2 + value * square, yx3 + value * cube
            yy += value * value
    moments, products = (float(count), x1, x2, x3, x4, x5, x6), (y, yx1, yx2, yx3)
    for i in range(4):
        for j in range(4):
            system[i, j] = moments[i + j]
        system[i, 4] = products[i]

    for pivot in range(4):  # Gauss-Jordan elimination, in place
        factor, system[pivot, pivot] = 1 / system[pivot, pivot], 1.0
        for j in range(5):
            system[pivot, j] *= factor
        for i in range(4):
            if i != pivot:
                factor, system[i, pivot] = system[i, pivot], 0.0
                for j in range(5):
                    system[i, j] -= factor * system[pivot, j]
    for i in range(4):
        yy -= system[i, 4] * products[i]
    return count, np.sqrt(max(yy, 0.0) / max(count - 4, 1))


@in_loop
def _minimum(system: np.ndarray) -> tuple[float, float, float, float, float]:
    """Of the cubic that `_fit_cubic` left: the place, curvature and depth of its minimum.

    Then the variances of its gradient and its value there, for a noise of 1.
    """
    linear, square, cube = system[1, 4], system[2, 4], system[3, 4]
    curvature = x = 0.0
    if square > 0:
        curvature = 2 * np.sqrt(max(square * square - 3 * linear * cube, 0.0))
        x = min(max(-linear / (square + curvature / 2), -0.5), 0.5)
    of_value, of_gradient = (1.0, x, x * x, x * x * x), (0.0, 1.0, 2 * x, 3 * x * x)
    value = gradient_variance = value_variance = 0.0
    for i in range(4):
        value += system[i, 4] * of_value[i]
        for j in range(4):
            gradient_variance += of_gradient[i] * system[i, j] * of_gradient[j]
            value_variance += of_value[i] * system[i, j] * of_value[j]
    return x, curvature, -value, gradient_variance, value_variance
