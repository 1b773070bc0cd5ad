"""The steps by name, as configs and checkpoints give them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self, TypeVar

import torch
from torch import Tensor, nn

from spectaxon.errors import SpectaxonError, one_line
from spectaxon.masks import count
from spectaxon.preprocess.batch import Batch, reciprocal
from spectaxon.preprocess.curves import Curves
from spectaxon.preprocess.features import Features
from spectaxon.preprocess.grids import Channels, Grid, Resample
from spectaxon.preprocess.norms import Anchor, Magnitudes, Normalise, Window
from spectaxon.preprocess.passbands import Passbands
from spectaxon.preprocess.reddening import Deredden
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Spectra

T = TypeVar("T")
Options = dict[str, Any]  # primitive values, as YAML and checkpoints hold them

GRIDS: dict[str, Callable[..., Grid]] = {
    "resample": Resample,
    "passbands": Passbands,
    "curves": Curves,
    "channels": Channels,
}
STEPS: dict[str, Callable[..., nn.Module]] = {
    "deredden": Deredden,
    "window": Window,
    "normalise": Normalise,
    "anchor": Anchor,
    "magnitudes": Magnitudes,
}


def create(choices: Mapping[str, Callable[..., T]], name: str, options: Options, where: str) -> T:
    """Calls the choice called `name` with `options`. A mistake in either is blamed on the setting `where`."""
    if name not in choices:
        raise SpectaxonError(f"{where}: '{name}' is unknown; choose from {', '.join(choices)}")
    try:
        return choices[name](**options)
    except (TypeError, ValueError, AttributeError) as error:
        raise SpectaxonError(f"{where} ({name}): {one_line(error)}") from None


class FullPrecision(nn.Module):
    """Follows its parent to a device, but not to another precision: wavelengths would not survive half."""

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        return super()._apply(lambda tensor: tensor.to(fn(tensor).device), recurse)


class Pipeline(FullPrecision):
    """`on_grid`, then the steps (`forward`), then `inputs`. Training augments between the first two.

    `grid` and `steps` name entries of `GRIDS` and `STEPS`, with their arguments. An object with data in less
    than the share `min_coverage` of the pixels is declined. `features` are the arguments of `Features`.
    """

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
        self.steps = nn.Sequential()
        for name, arguments in steps.items():
            self.steps.append(create(STEPS, name, arguments, "preprocess.steps"))
        self.inputs: nn.Module = nn.Identity()
        if features:
            self.inputs = create({"features": Features}, "features", features, "preprocess")
        self.min_coverage = min_coverage

        # A flat spectrum shows which pixels the steps keep.
        flat = torch.ones(1, len(self.grid.wavelength), dtype=torch.float64)
        error = flat if isinstance(self.grid, Channels) else None
        kept = self.steps(self.grid.batch(flat, flat > 0, error))
        if len(kept.wavelength) < 2:
            raise SpectaxonError(
                "preprocess.steps.window keeps none of the grid: change either, or use preprocess=plain"
            )
        self.range = float(kept.wavelength[0]), float(kept.wavelength[-1])
        self.n_inputs: int = self.inputs(kept).flux.shape[1]

    @property
    def device(self) -> torch.device:
        """Where its batches are."""
        return self.grid.wavelength.device

    def on_grid(self, spectra: Spectra, samples: Samples | None = None) -> Batch:
        """`spectra` on the grid, scaled to a mean size of 1, so that no flux unit can overflow a step.

        `samples` are theirs, for a caller that has them already.
        """
        batch = self.grid(samples or Samples.of(spectra))
        return self._described(batch.scaled(reciprocal(batch.size)), spectra)

    def forward(self, batch: Batch) -> Batch:
        """A batch on the grid, after the steps, with the objects marked that they cannot take."""
        empty = batch.mean(batch.flux)[:, 0] <= 0
        done = self.steps(batch)
        first, last = self.range
        reason = f"coverage: needs data in {self.min_coverage:.0%} of {first:.0f}-{last:.0f} Å"
        # An object is told the first reason that applies.
        reasons = {reason: coverage(done) < self.min_coverage, "no positive signal": empty}
        for key, which in done.declined.items():
            reasons[key] = which | reasons.get(key, False)
        return replace(done, declined=reasons)

    def _described(self, batch: Batch, spectra: Spectra) -> Batch:
        if not isinstance(self.inputs, Features):
            return batch
        about = self.inputs.about(spectra)
        return replace(
            batch, about={name: torch.from_numpy(x).float().to(self.device) for name, x in about.items()}
        )


def coverage(batch: Batch) -> Tensor:
    """The share of each object's pixels that have data."""
    return count(batch.good)[:, 0] / batch.good.shape[1]
