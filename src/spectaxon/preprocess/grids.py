"""From samples as observed to a regular grid. Wavelengths are in Å."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spectaxon.errors import SpectaxonError
from spectaxon.loops import Loop
from spectaxon.masks import masked
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Spectra

MAX_PIXELS = 20_000
LEAST_COVERED = 0.45  # of a bin's width


class Grid(nn.Module):
    """The first step of every pipeline: `Samples` to a `Batch` at `wavelength`, on the grid's device.

    Every object has samples of its own, so a loop walks them on the CPU. From here on all is tensors.
    """

    wavelength: Tensor

    def __init__(self, wavelength: Tensor) -> None:
        super().__init__()
        self.register_buffer("wavelength", wavelength.float(), persistent=False)

    def batch(self, flux: Tensor, good: Tensor, error: Tensor | None = None) -> Batch:
        """A `Batch` on this grid from [objects, pixels] tensors, with zeros where the flux is not good."""
        flux = masked(flux, good)
        return Batch(wavelength=self.wavelength.double(), flux=flux, good=good, error=error)

    def from_arrays(self, flux: np.ndarray, good: np.ndarray, error: np.ndarray | None = None) -> Batch:
        """A `Batch` on this grid from [objects, pixels] arrays, with zeros where the flux is not good."""

        def moved(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(self.wavelength.device)

        return Batch(
            self.wavelength.double(), moved(flux), moved(good), None if error is None else moved(error)
        )


def regular(start: float, stop: float, step: float) -> Tensor:
    """Wavelengths [pixels] from `start` up to and including `stop`, in float64."""
    if not (0 < start < stop and step > 0 and 2 <= (stop - start) / step <= MAX_PIXELS):
        raise ValueError(f"needs 0 < start < stop, and a step that gives 3 to {MAX_PIXELS} pixels")
    return torch.arange(start, stop + step / 1000, step, dtype=torch.float64)


def fitted_grid(grid: dict[str, Any], spectra: Spectra, most_pixels: int) -> dict[str, Any]:
    """`Resample`'s options. What is null or absent becomes the typical spectrum's range and step."""
    ranges_and_steps = []
    for one in spectra[:: len(spectra) // 200 + 1]:
        axis = one.wavelength[one.good]
        if len(axis) > 1:
            ranges_and_steps.append((axis[0], axis[-1], np.median(np.diff(axis))))
    if not ranges_and_steps:
        raise SpectaxonError("the spectra hold no usable data")
    first, last, native = np.median(ranges_and_steps, 0).tolist()
    start, stop = grid.get("start") or first, grid.get("stop") or last
    step = grid.get("step") or max(native, (stop - start) / most_pixels)
    max_gap = grid.get("max_gap") or 5 * max(step, native)
    return grid | {"start": start, "stop": stop, "step": step, "max_gap": max_gap}


class Resample(Grid):
    """The mean over each bin of the line through the samples: finer data is averaged, coarser interpolated.

    The line is not drawn across a gap wider than `max_gap`. A bin needs about half its width covered.
    """

    def __init__(self, *, start: float, stop: float, step: float, max_gap: float) -> None:
        super().__init__(regular(start, stop, step))
        self.start, self.step, self.max_gap = float(self.wavelength[0]), step, max_gap

    def forward(self, samples: Samples) -> Batch:
        """[objects, pixels], without errors."""
        return self.from_arrays(
            *bin_means(samples, self.start, self.step, len(self.wavelength), self.max_gap)
        )


def bin_means(
    samples: Samples, start: float, step: float, pixels: int, max_gap: float
) -> tuple[np.ndarray, np.ndarray]:
    """`Resample`'s flux and mask as arrays, [objects, pixels], for bins whose first centre is `start`."""
    means, good = np.empty((samples.objects, pixels)), np.empty((samples.objects, pixels), bool)
    edges = start + step * (np.arange(pixels + 1) - 0.5)
    _bin_means(samples, edges, max(max_gap, step) + 0.01, means, good)  # with room for rounding
    return means, good


@Loop
def _bin_means(
    samples: Samples, edges: np.ndarray, max_gap: float, means: np.ndarray, good: np.ndarray
) -> None:
    least = LEAST_COVERED * (edges[1] - edges[0])
    for row in range(len(means)):
        i, stop = samples.bounds[row], samples.bounds[row + 1]
        # The line is walked from corner to corner, each a sample or a bin's edge. `ahead` is the next sample.
        ahead, height_ahead = (samples.wavelength[i], samples.flux[i]) if i < stop else (np.inf, 0.0)
        place, height, is_drawn = 0.0, 0.0, False
        for pixel in range(-1, len(edges) - 1):  # the first is what lies before the grid
            edge, covered, area = edges[pixel + 1], 0.0, 0.0
            while ahead <= edge:
                if is_drawn:
                    covered += ahead - place
                    area += (ahead - place) * (height + height_ahead)
                place, height, i = ahead, height_ahead, i + 1
                ahead, height_ahead = (samples.wavelength[i], samples.flux[i]) if i < stop else (np.inf, 0.0)
                is_drawn = ahead - place <= max_gap
            if is_drawn:
                at_edge = height + (height_ahead - height) * ((edge - place) / (ahead - place))
                covered += edge - place
                area += (edge - place) * (height + at_edge)
                place, height = edge, at_edge
            if pixel >= 0:
                is_good = covered > least and abs(area) < np.inf
                means[row, pixel], good[row, pixel] = area / (2 * covered) if is_good else 0.0, is_good


class Channels(Grid):
    """An instrument's own fixed samples, taken as they are, with their errors."""

    def __init__(self, *, start: float, stop: float, step: float) -> None:
        super().__init__(regular(start, stop, step))
        self.channels, self.tolerance = self.wavelength.double().numpy(), step / 20

    def forward(self, samples: Samples) -> Batch:
        """[objects, channels]. A channel without a sample is masked."""
        shape = (samples.objects, len(self.channels))
        flux, good, error = np.zeros(shape), np.zeros(shape, bool), np.full(shape, np.nan)
        _take_channels(samples, self.channels, self.tolerance, flux, good, error)
        return self.from_arrays(flux, good, error)


@Loop
def _take_channels(
    samples: Samples,
    channels: np.ndarray,
    tolerance: float,
    flux: np.ndarray,
    good: np.ndarray,
    error: np.ndarray,
) -> None:
    for row in range(len(flux)):
        i, stop = samples.bounds[row], samples.bounds[row + 1]
        for channel in range(len(channels)):
            while i < stop and samples.wavelength[i] < channels[channel] - tolerance:
                i += 1
            if i < stop and samples.wavelength[i] <= channels[channel] + tolerance:
                flux[row, channel], good[row, channel], error[row, channel] = (
                    samples.flux[i],
                    True,
                    samples.error[i],
                )
