"""The mean spectra of a model's classes, and how far from all of them an object may lie."""

import torch
from torch import Tensor

from spectaxon.masks import is_complete, shared
from spectaxon.models.distance import Scale, mean_square_difference, quick_dtype
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.pipeline import FullPrecision, Pipeline

LIMIT_FACTOR, LIMIT_QUANTILE = 2.5, 0.98


class Prototypes(FullPrecision):
    """`flux` is [classes, pixels] on the pipeline's grid, and NaN where a class has no data."""

    flux: Tensor
    limit: Tensor  # on the distance to the nearest; infinite for a model that has a better guard

    def __init__(self, flux: Tensor) -> None:
        super().__init__()
        self.register_buffer("flux", flux.float())
        self.register_buffer("limit", flux.new_tensor(torch.inf).float())

    def prepared(self, preprocess: Pipeline) -> Batch:
        """The prototypes after the pipeline's steps."""
        return preprocess(preprocess.grid.batch(self.flux.double(), self.flux.isfinite()))

    def distance(self, batch: Batch, preprocess: Pipeline, scale: Scale) -> Tensor:
        """Each preprocessed object's rms distance from the nearest prototype."""
        means = self.prepared(preprocess)
        means = means[means.usable]
        known = None if is_complete(means.good) else means.good
        squares, _ = mean_square_difference(
            batch.flux, means.flux, shared(batch.good), scale, known, quick_dtype(batch.flux)
        )
        return squares.amin(0).clamp(min=0).sqrt()

    def set_limit(self, training: Batch, preprocess: Pipeline, scale: Scale) -> None:
        """Puts the limit well beyond all but the oddest of the preprocessed `training` objects."""
        distance = self.distance(training[training.usable], preprocess, scale)
        self.limit.fill_(LIMIT_FACTOR * float(distance.quantile(LIMIT_QUANTILE)))
