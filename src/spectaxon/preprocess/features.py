"""What the robust recipes' networks see."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d

from spectaxon.instruments.registry import identify
from spectaxon.masks import as_numbers, count, masked
from spectaxon.preprocess.batch import Batch, reciprocal
from spectaxon.preprocess.filters import asinh, low_pass
from spectaxon.spectrum import Spectra

# Added before taking logarithms, so that very clean spectra look alike.
ERROR_FLOOR = 0.003
ROUGHNESS_FLOOR = 0.002
LOG_ALBEDO, AT_HOME = "log_albedo", "at_home"
ECHOES = 8
MASK_PIXELS = 10


class Features(nn.Module):
    """The compressed flux, its band-passed copies, the mask and the noise level, side by side.

    `softening` is the share of the mean flux above which asinh turns logarithmic. `band_pass` lists
    pairs of filter widths in pixels. The result's `good` marks the features that are known.

    `detrend` adds the spectrum over its own slope, and `albedo` the albedo. `home` adds whether the spectrum
    is from that instrument, whose calibration the labels were made with. Without `continuum` there are
    only the band-passed copies, and the mask is coarse.
    """

    def __init__(
        self,
        *,
        softening: float,
        band_pass: list[list[float]],
        noise_regions: int,
        detrend: bool = False,
        albedo: bool = False,
        home: str = "",
        continuum: bool = True,
    ) -> None:
        super().__init__()
        self.softening = float(softening)
        self.noise_regions = int(noise_regions)
        self.band_pass = [(float(fine), float(coarse)) for fine, coarse in band_pass]
        self.continuum = continuum
        self.detrend, self.albedo, self.home = detrend, albedo, home

    def about(self, spectra: Spectra) -> dict[str, np.ndarray]:
        """The numbers that it takes from `spectra` beside their samples."""
        about = {}
        if self.albedo:
            about[LOG_ALBEDO] = np.log10(np.where(spectra.albedo > 0, spectra.albedo, np.nan))
        if self.home:
            about[AT_HOME] = (identify(spectra) == self.home).astype(float)
        return about

    def forward(self, batch: Batch) -> Batch:
        """From [objects, pixels] to [objects, features], in float32. Features have no wavelength."""
        batch = batch.float()
        batch = batch.scaled(reciprocal(batch.size))
        level = asinh(batch.flux / self.softening)
        values, mask = self._band_passed(level, batch.good), as_numbers(batch.good)
        if self.continuum:
            values.insert(0, level)
        else:
            mask = avg_pool1d(mask, MASK_PIXELS, ceil_mode=True)
        if self.detrend:
            values.append(self._detrended(batch))
        known = [batch.good] * len(values)
        for name, wanted in ((LOG_ALBEDO, self.albedo), (AT_HOME, self.home)):
            if wanted:
                number = batch.about.get(name, torch.full_like(level[:, 0], torch.nan))[:, None]
                # One input among hundreds would be slow to be noticed.
                values += [number.expand(-1, ECHOES), number.isfinite().float().expand(-1, ECHOES)]
                known += [number.isfinite().expand(-1, ECHOES), torch.ones_like(values[-1], dtype=torch.bool)]
        for always_known in (mask, self._roughness(level, batch.good)):
            values.append(always_known)
            known.append(torch.ones_like(always_known, dtype=torch.bool))
        if batch.error is not None:
            stated = batch.good & (batch.error > 0)
            values.append((torch.where(stated, batch.error, 0.0) + ERROR_FLOOR).log())
            known.append(stated)
            has_errors = stated.any(1, keepdim=True)
            values.append(has_errors.float())
            known.append(torch.ones_like(has_errors))
        good = torch.cat(known, 1)
        features = torch.cat([masked(part, mask) for part, mask in zip(values, known, strict=True)], 1)
        wavelength = features.new_zeros(features.shape[1])
        return Batch(wavelength=wavelength, flux=features, good=good, declined=batch.declined)

    def _detrended(self, batch: Batch) -> Tensor:
        """The flux over the straight line through it, from which DeMeo et al. 2009 tell their classes."""
        offset = batch.wavelength - batch.mean(batch.wavelength.expand_as(batch.flux))
        gradient = batch.mean(offset * batch.flux) / batch.mean(offset**2).clamp(min=1)
        return (batch.flux / (batch.mean(batch.flux) + gradient * offset).clamp(min=0.1)).clamp(-3, 3)

    def _band_passed(self, level: Tensor, good: Tensor) -> list[Tensor]:
        smoothed = {0.0: level}  # by width, since neighbouring bands share one
        bands = []
        for fine, coarse in self.band_pass:
            for width in (fine, coarse):
                if width not in smoothed:
                    smoothed[width] = low_pass(level, good, width)
            bands.append(smoothed[fine] - smoothed[coarse])
        return bands

    def _roughness(self, level: Tensor, good: Tensor) -> Tensor:
        """The log of the mean absolute second difference, as [objects, noise_regions].

        It comes from the spectrum itself, so that a file gives the same result with or without its errors.
        """
        known = good[:, :-2] & good[:, 1:-1] & good[:, 2:]
        curvature = masked(level.diff(2).abs(), known)
        regions = curvature.tensor_split(self.noise_regions, 1)
        masks = known.tensor_split(self.noise_regions, 1)
        roughness = []
        for region, mask in zip(regions, masks, strict=True):
            mean = region.sum(1) / count(mask)[:, 0].clamp(min=1)
            roughness.append((mean + ROUGHNESS_FLOOR).log())
        return torch.stack(roughness, 1)
