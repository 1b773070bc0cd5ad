"""From samples as observed to a photometric system (the asteroid paper's Sect. 2)."""

import numpy as np
import torch
from torch import Tensor

from spectaxon.loops import Loop
from spectaxon.medians import median
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.grids import Grid
from spectaxon.preprocess.samples import Samples
from spectaxon.preprocess.splines import interpolate

COARSE_STEP = 150.0  # Å; sparser samples are photometry, not a spectrum
COARSE_COUNT = 64
MAX_EXTRAPOLATION = 120.0  # ECAS ends 110 Å short of C1M326
MAX_BRIDGE = 2000.0
MIN_COVERED = 0.75  # the median of a smaller part stands for another wavelength than the template's
ROUNDING = 0.01  # surveys sample exactly at band edges, and a change of unit must not move them out


class Passbands(Grid):
    """A spectrum's median between each band's half-maximum edges; photometry's curve at each centre.

    `bands` maps names to [blue, red] in nm. `span` (nm) cuts them to a survey's range, for the objects and
    the templates alike.
    """

    widths: Tensor  # of each band, in Å

    def __init__(self, *, bands: dict[str, list[float]], span: list[float] | None = None) -> None:
        if not all(len(band) == 2 and 0 < band[0] < band[1] for band in bands.values()):
            raise ValueError("each band needs [blue, red] edges in nm, with blue < red")
        by_centre = sorted(bands.values(), key=sum)
        edges = 10 * torch.tensor(by_centre, dtype=torch.float64).reshape(-1, 2)
        if span:
            edges = edges.clamp(10 * span[0], 10 * span[1])
        edges = edges[edges[:, 0] < edges[:, 1]]
        if len(edges) < 2:
            raise ValueError("needs at least two bands within the data's span")
        super().__init__(edges.mean(1))
        self.edges, self.centres = edges.float().double().numpy(), self.wavelength.double().numpy()
        self.register_buffer("widths", edges.float().diff()[:, 0], persistent=False)

    def forward(self, samples: Samples) -> Batch:
        """[objects, bands], with the bands masked that the data do not reach."""
        shape = (samples.objects, len(self.edges))
        flux, good = np.zeros(shape), np.zeros(shape, bool)
        _band_medians(samples, self.edges, flux, good)
        length, span = samples.length, np.diff(samples.ends)[:, 0]
        coarse = (length >= 4) & (length <= COARSE_COUNT) & (span > COARSE_STEP * (length - 1))
        # Objects with equally many samples are interpolated together.
        for count in np.unique(length[coarse]):
            rows = np.flatnonzero(coarse & (length == count))
            own = samples.bounds[rows, None] + np.arange(count)
            curves, near = self._curves(
                torch.from_numpy(samples.wavelength[own]), torch.from_numpy(samples.flux[own])
            )
            good[rows] = (near & curves.isfinite()).numpy()
            flux[rows] = np.where(good[rows], curves.numpy(), 0.0)
        return self.from_arrays(flux, good)

    def _curves(self, axis: Tensor, flux: Tensor) -> tuple[Tensor, Tensor]:
        """The curve through the log of photometry at each centre, and whether a sample is near enough."""
        sound = (flux > 0).all(1, keepdim=True) & (axis.diff() > 0).all(1, keepdim=True)
        # The other objects get harmless stand-ins, and are masked afterwards.
        knots = torch.where(sound, axis, torch.arange(axis.shape[1]))
        log_flux = torch.where(sound, flux, 1.0).log()
        centre = torch.from_numpy(self.centres)
        curve = interpolate(knots, log_flux, centre).exp()
        distance = (axis[:, :, None] - centre).abs().amin(1)
        within = (centre > axis[:, :1]) & (centre < axis[:, -1:])
        reach = torch.where(within, MAX_BRIDGE / 2, MAX_EXTRAPOLATION)
        return curve, sound & (distance <= reach)


@Loop
def _band_medians(samples: Samples, edges: np.ndarray, medians: np.ndarray, good: np.ndarray) -> None:
    """The median in each band that an object's samples cover."""
    inside = np.empty(len(samples.flux))
    for row in range(len(medians)):
        start, stop = samples.bounds[row], samples.bounds[row + 1]
        axis, flux = samples.wavelength[start:stop], samples.flux[start:stop]
        first = 0
        for band in range(len(edges)):
            blue, red = edges[band, 0], edges[band, 1]
            while first > 0 and axis[first - 1] >= blue - ROUNDING:  # bands may overlap
                first -= 1
            while first < len(axis) and axis[first] < blue - ROUNDING:
                first += 1
            count = 0
            while first + count < len(axis) and axis[first + count] < red + ROUNDING:
                inside[count] = flux[first + count]
                count += 1
            if not count:
                continue
            covered = min(red, axis[-1]) - max(blue, axis[0])
            if covered > (MIN_COVERED - 1e-4) * (red - blue) or red - blue < COARSE_STEP:
                medians[row, band], good[row, band] = median(inside, count), True
