"""What the robust recipes' networks see."""

import torch
from torch import Tensor, nn

from spectaxon.preprocess.batch import Batch, reciprocal
from spectaxon.preprocess.filters import low_pass


class Features(nn.Module):
    """The compressed flux, its band-passed copies, the mask and the noise level, side by side.

    `softening` is the share of the mean flux above which asinh turns logarithmic. `band_pass` lists
    pairs of filter widths in pixels. The result's `good` marks the features that are known.
    """

    def __init__(self, *, softening: float, band_pass: list[list[float]], noise_regions: int) -> None:
        super().__init__()
        self.softening, self.noise_regions = float(softening), int(noise_regions)
        self.band_pass = [(float(fine), float(coarse)) for fine, coarse in band_pass]

    def forward(self, batch: Batch) -> Batch:
        batch = batch.float()
        batch = batch.scaled(reciprocal(batch.mean(batch.flux.abs())))
        level = (batch.flux / self.softening).asinh()
        widths = {width for pair in self.band_pass for width in pair}
        smooth = {width: low_pass(level, batch.good, width) if width else level for width in widths}
        shapes = [level, *(smooth[fine] - smooth[coarse] for fine, coarse in self.band_pass)]
        always = [batch.good.float(), self._roughness(level, batch.good)]
        values, known = [*shapes, *always], [batch.good] * len(shapes)
        known += [torch.ones_like(x, dtype=torch.bool) for x in always]
        if batch.error is not None:
            stated = batch.good & (batch.error > 0)
            values += [
                (torch.where(stated, batch.error, 0.0) + 0.003).log(),
                stated.any(1, keepdim=True).float(),
            ]
            known += [stated, known[-1][:, :1]]
        flux, good = torch.cat(values, 1), torch.cat(known, 1)
        return Batch(flux.new_zeros(flux.shape[1]), flux, good, None, batch.declined).with_flux(flux)

    def _roughness(self, level: Tensor, good: Tensor) -> Tensor:
        """From the spectrum itself, so that a file gives the same result with or without its errors."""
        known = good[:, :-2] & good[:, 1:-1] & good[:, 2:]
        curvature = torch.where(known, level.diff(2).abs(), 0.0)
        regions = zip(*(x.tensor_split(self.noise_regions, 1) for x in (curvature, known)), strict=True)
        return torch.stack([(x.sum(1) / n.sum(1).clamp(min=1) + 0.002).log() for x, n in regions], 1)
