"""From samples as observed to a photometric system (the asteroid paper's Sect. 2)."""

import torch
from torch import Tensor

from spectaxon.preprocess.batch import Batch, Samples
from spectaxon.preprocess.grids import Grid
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

    edges: Tensor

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
        self.register_buffer("edges", edges.float(), persistent=False)

    @property
    def widths(self) -> Tensor:
        """Of each band, in Å."""
        return self.edges.diff()[:, 0]

    def forward(self, samples: Samples) -> Batch:
        """From [objects, samples] to [objects, bands], with the bands masked that the data do not reach."""
        flux, good = self._medians(samples)
        step = (samples.wavelength[:, -1] - samples.wavelength[:, 0]) / (samples.count - 1)
        coarse = (samples.count >= 4) & (samples.count <= COARSE_COUNT) & (step > COARSE_STEP)
        # Objects with equally many samples are interpolated together.
        for count in samples.count[coarse].unique().tolist():
            rows = coarse & (samples.count == count)
            flux[rows], good[rows] = self._curves(
                samples.wavelength[rows, :count], samples.flux[rows, :count]
            )
        return self.batch(flux, good)

    def _medians(self, samples: Samples) -> tuple[Tensor, Tensor]:
        """The median in each band, and whether the samples cover the band, as [objects, bands]."""
        axis = samples.wavelength
        blue = self.edges[:, 0].double().expand(len(axis), -1)
        red = self.edges[:, 1].double().expand(len(axis), -1)
        first = torch.searchsorted(axis, blue - ROUNDING)
        count = torch.searchsorted(axis, red + ROUNDING).minimum(samples.count[:, None]) - first

        # Each band's samples as [objects, bands, samples], padded with infinity, which sorts last.
        offset = torch.arange(max(int(count.max()), 1), device=axis.device)
        index = (first[..., None] + offset).clamp(max=axis.shape[1] - 1)
        inside = samples.flux.gather(1, index.flatten(1)).view_as(index)
        ranked = torch.where(offset < count[..., None], inside, torch.inf).sort(2).values
        middle = torch.stack([count - 1, count], 2).clamp(min=0) // 2  # the same one twice for an odd count
        median = ranked.gather(2, middle).mean(2)

        covered = (red.minimum(axis[:, -1:]) - blue.maximum(axis[:, :1])) / (red - blue)
        narrow = red - blue < COARSE_STEP
        return median, (count > 0) & ((covered > MIN_COVERED - 1e-4) | narrow)

    def _curves(self, axis: Tensor, flux: Tensor) -> tuple[Tensor, Tensor]:
        """The curve through the log of photometry at each centre, and whether a sample is near enough."""
        sound = (flux > 0).all(1, keepdim=True) & (axis.diff() > 0).all(1, keepdim=True)
        # The other objects get harmless stand-ins, and are masked afterwards.
        knots = torch.where(sound, axis, torch.arange(axis.shape[1], device=axis.device))
        log_flux = torch.where(sound, flux, 1.0).log()
        centre = self.wavelength.double()
        curve = interpolate(knots, log_flux, centre).exp()
        distance = (axis[:, :, None] - centre).abs().amin(1)
        within = (centre > axis[:, :1]) & (centre < axis[:, -1:])
        reach = torch.where(within, MAX_BRIDGE / 2, MAX_EXTRAPOLATION)
        return curve, sound & (distance <= reach)
