"""What the robust recipes' networks see."""

import torch
from torch import Tensor, nn

from spectaxon.preprocess.batch import Batch, reciprocal
from spectaxon.preprocess.filters import low_pass

# Added before taking logarithms, so that very clean spectra look alike.
ERROR_FLOOR = 0.003
ROUGHNESS_FLOOR = 0.002


class Features(nn.Module):
    """The compressed flux, its band-passed copies, the mask and the noise level, side by side.

    `softening` is the share of the mean flux above which asinh turns logarithmic. `band_pass` lists
    pairs of filter widths in pixels. The result's `good` marks the features that are known.
    """

    def __init__(self, *, softening: float, band_pass: list[list[float]], noise_regions: int) -> None:
        super().__init__()
        self.softening = float(softening)
        self.noise_regions = int(noise_regions)
        self.band_pass = [(float(fine), float(coarse)) for fine, coarse in band_pass]

    def forward(self, batch: Batch) -> Batch:
        """From [objects, pixels] to [objects, features], in float32. Features have no wavelength."""
        batch = batch.float()
        batch = batch.scaled(reciprocal(batch.mean(batch.flux.abs())))
        level = (batch.flux / self.softening).asinh()
        values = [level, *self._band_passed(level, batch.good)]
        known = [batch.good] * len(values)
        for always_known in (batch.good.float(), self._roughness(level, batch.good)):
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
        features = torch.where(good, torch.cat(values, 1), 0.0)
        wavelength = features.new_zeros(features.shape[1])
        return Batch(wavelength=wavelength, flux=features, good=good, declined=batch.declined)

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
        curvature = torch.where(known, level.diff(2).abs(), 0.0)
        regions = curvature.tensor_split(self.noise_regions, 1)
        masks = known.tensor_split(self.noise_regions, 1)
        roughness = []
        for region, mask in zip(regions, masks, strict=True):
            mean = region.sum(1) / mask.sum(1).clamp(min=1)
            roughness.append((mean + ROUGHNESS_FLOOR).log())
        return torch.stack(roughness, 1)
