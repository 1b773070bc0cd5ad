"""From samples as observed to a regular grid. Wavelengths are in Å."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from spectaxon.errors import SpectaxonError
from spectaxon.preprocess.batch import Batch, Samples
from spectaxon.spectrum import Spectra

MAX_PIXELS = 20_000


class Grid(nn.Module):
    """The first step of every pipeline: `Samples` to a `Batch` at `wavelength`."""

    wavelength: Tensor

    def __init__(self, wavelength: Tensor) -> None:
        super().__init__()
        self.register_buffer("wavelength", wavelength.float(), persistent=False)

    def batch(self, flux: Tensor, good: Tensor, error: Tensor | None = None) -> Batch:
        """A `Batch` on this grid from [objects, pixels] tensors, with zeros where the flux is not good."""
        flux = torch.where(good, flux, 0.0)
        return Batch(wavelength=self.wavelength.double(), flux=flux, good=good, error=error)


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
        self.step = step
        self.max_gap = max(max_gap, step) + 0.01  # with room for rounding

    def forward(self, samples: Samples) -> Batch:
        """From [objects, samples] to [objects, pixels], without errors."""
        axis, flux = samples.wavelength, samples.flux
        edges = axis.new_tensor(self.step) * torch.arange(len(self.wavelength) + 1, device=axis.device)
        edges += self.wavelength[0] - self.step / 2

        # The segments between neighbouring samples. One that is not drawn has no width and no height.
        width = axis.diff()
        on_grid = (axis[:, 1:] > edges[0]) & (axis[:, :-1] < edges[-1])
        drawn = (width > 0) & (width <= self.max_gap) & on_grid
        width = torch.where(drawn, width, 0.0)
        left = torch.where(drawn, flux[:, :-1], 0.0)
        right = torch.where(drawn, flux[:, 1:], 0.0)

        # The segment that each edge cuts, and the width and mean height of its part before the edge.
        segment = torch.searchsorted(axis, edges.expand(len(axis), -1).contiguous())
        segment = (segment - 1).clamp(0, width.shape[1] - 1)
        whole = width.gather(1, segment)
        start, end = left.gather(1, segment), right.gather(1, segment)
        part = (edges - axis.gather(1, segment)).clamp(min=0).minimum(whole)
        part_height = start + (end - start) * part / (2 * whole + 1e-30)

        def per_bin(of_segments: Tensor, of_part: Tensor) -> Tensor:
            """A bin's integral is the difference of the running integral at its two edges."""
            before_segment = pad(of_segments.cumsum(1), (1, 0)).gather(1, segment)
            return (before_segment + of_part).diff()

        covered = per_bin(width, part)
        area = per_bin(width * (left + right) / 2, part * part_height)
        return self.batch(area / covered.clamp(min=1e-30), covered > 0.45 * self.step)


class Channels(Grid):
    """An instrument's own channels, taken as they are, with their errors."""

    def __init__(self, *, start: float, stop: float, step: float) -> None:
        super().__init__(regular(start, stop, step))
        self.tolerance = step / 20

    def forward(self, samples: Samples) -> Batch:
        """From [objects, samples] to [objects, channels]. A channel without a sample is masked."""
        wanted = self.wavelength.double().expand(len(samples.flux), -1)
        index = torch.searchsorted(samples.wavelength, wanted - self.tolerance)
        index = index.clamp(max=samples.flux.shape[1] - 1)
        good = (samples.wavelength.gather(1, index) - wanted).abs() <= self.tolerance
        return self.batch(samples.flux.gather(1, index), good, samples.error.gather(1, index))
