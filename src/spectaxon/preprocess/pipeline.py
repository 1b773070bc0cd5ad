"""The steps by name, as configs and checkpoints give them."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from spectaxon.errors import SpectaxonError, one_line
from spectaxon.preprocess.batch import Batch, Samples, reciprocal
from spectaxon.preprocess.features import Features
from spectaxon.preprocess.grids import Channels, Grid, Resample
from spectaxon.preprocess.norms import Anchor, Magnitudes, Normalise, Window
from spectaxon.preprocess.passbands import Passbands
from spectaxon.preprocess.reddening import Deredden
from spectaxon.spectrum import Spectra

T = TypeVar("T")
Options = dict[str, Any]  # primitive values, as YAML and checkpoints hold them

GRIDS: dict[str, Callable[..., Grid]] = {"resample": Resample, "passbands": Passbands, "channels": Channels}
STEPS: dict[str, Callable[..., nn.Module]] = {
    "deredden": Deredden,
    "window": Window,
    "normalise": Normalise,
    "anchor": Anchor,
    "magnitudes": Magnitudes,
}


def create(choices: Mapping[str, Callable[..., T]], name: str, options: Options, where: str) -> T:
    if name not in choices:
        raise SpectaxonError(f"{where}: '{name}' is unknown; choose from {', '.join(choices)}")
    try:
        return choices[name](**options)
    except (TypeError, ValueError, AttributeError) as error:
        raise SpectaxonError(f"{where} ({name}): {one_line(error)}") from None


class Pipeline(nn.Module):
    """`on_grid`, then the steps (`forward`), then `inputs`. Training augments between the first two."""

    def __init__(
        self,
        *,
        grid: Options,
        steps: dict[str, Options],
        min_coverage: float,
        features: Options | None = None,
    ) -> None:
        super().__init__()
        self.options: Options = {
            "grid": grid,
            "steps": steps,
            "min_coverage": min_coverage,
            "features": features,
        }
        options = dict(grid)
        self.grid = create(GRIDS, options.pop("name", ""), options, "preprocess.grid")
        self.steps = nn.Sequential(*(create(STEPS, *step, "preprocess.steps") for step in steps.items()))
        self.inputs = (
            create({"features": Features}, "features", features, "preprocess") if features else nn.Identity()
        )
        self.min_coverage = min_coverage

        blank = torch.ones(1, len(self.grid.wavelength), dtype=torch.float64)
        kept = self.steps(
            self.grid.batch(blank, blank > 0, blank if isinstance(self.grid, Channels) else None)
        )
        if len(kept.wavelength) < 2:
            raise SpectaxonError(
                "preprocess.steps.window keeps none of the grid: change either, or use preprocess=plain"
            )
        self.range = float(kept.wavelength[0]), float(kept.wavelength[-1])
        self.n_inputs: int = self.inputs(kept).flux.shape[1]

    def on_grid(self, spectra: Spectra) -> Batch:
        """Scaled to a mean size of 1, so that no flux unit can overflow the steps that follow."""
        chunks = spectra.chunks(least_length=len(self.grid.wavelength))
        batch = Batch.concatenate(
            [self.grid(Samples.of(chunk, self.grid.wavelength.device)) for chunk in chunks]
        )
        batch = batch.with_flux(batch.flux, batch.good & batch.flux.isfinite())
        return batch.scaled(reciprocal(batch.mean(batch.flux.abs())))

    def forward(self, batch: Batch) -> Batch:
        empty = batch.mean(batch.flux)[:, 0] <= 0
        done = self.steps(batch)
        first, last = self.range
        reason = f"coverage: needs data in {self.min_coverage:.0%} of {first:.0f}-{last:.0f} Å"
        # An object is told the first reason that applies.
        reasons = {reason: coverage(done) < self.min_coverage, "no positive signal": empty}
        reasons |= {key: which | reasons.get(key, False) for key, which in done.declined.items()}
        return Batch(done.wavelength, done.flux, done.good, done.error, reasons)


def coverage(batch: Batch) -> Tensor:
    return batch.good.sum(1) / batch.good.shape[1]
