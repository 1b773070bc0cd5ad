"""Synthetic photometry: reflectances seen through real filters."""

import numpy as np
import torch
from torch import Tensor

from spectaxon.errors import SpectaxonError
from spectaxon.photometry.filters import Filter, find_filters
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.grids import Grid, Resample
from spectaxon.preprocess.passbands import MAX_BRIDGE, MIN_COVERED
from spectaxon.preprocess.samples import Samples

STEP = 50.0  # Å
LEAST_IN_SPAN = 0.5  # of a band's light

Curve = dict[str, list[float]]  # `wavelength` in Å and `response`, as a checkpoint holds them


def synthetic_photometry(reflectance: Tensor, weights: Tensor) -> Tensor:
    """From [objects, pixels] to [objects, bands], by the `Filter.weights` [bands, pixels] of those pixels."""
    return reflectance @ weights.T / weights.sum(1)


def to_curves(bands: dict[str, str | list[float]]) -> dict[str, Curve]:
    """From filters' names, files, or [blue, red] edges in nm, so that a checkpoint needs none of them."""
    curves = {}
    for name, band in bands.items():
        if isinstance(band, str):
            found, *others = find_filters(band)
            if others:
                raise SpectaxonError(
                    f"bands.{name}: give each band on its own, such as {found.system}.{found.band}"
                )
            curves[name] = {"wavelength": found.wavelength.tolist(), "response": found.response.tolist()}
        else:
            curves[name] = {"wavelength": [10.0 * edge for edge in band], "response": [1.0, 1.0]}
    return curves


class Curves(Grid):
    """A reflectance's mean through each response curve, weighted by the Sun's photons.

    `span` (nm) cuts the curves to a survey's range, for the objects and the templates alike.
    """

    weights: Tensor
    widths: Tensor

    def __init__(self, *, bands: dict[str, Curve], span: list[float] | None = None) -> None:
        filters = [
            Filter("", name, np.array(curve["wavelength"]), np.array(curve["response"]))
            for name, curve in bands.items()
        ]
        first = min(each.wavelength[0] for each in filters) // STEP * STEP
        last = max(each.wavelength[-1] for each in filters) + STEP
        fine = Resample(start=first, stop=last, step=STEP, max_gap=MAX_BRIDGE)
        axis = fine.wavelength.double()
        weights = torch.from_numpy(np.stack([each.weights(axis.numpy()) for each in filters]))
        if span:
            weights *= (axis >= 10 * span[0]) & (axis <= 10 * span[1])
        weights = weights[weights.sum(1) > LEAST_IN_SPAN]
        if len(weights) < 2:
            raise ValueError("needs at least two bands within the data's span")
        centres, order = synthetic_photometry(axis[None], weights)[0].sort()
        super().__init__(centres)
        self.fine = fine
        weights = (weights / weights.sum(1, keepdim=True))[order]
        self.register_buffer("weights", weights, persistent=False)
        # The width of a box that counts as many photons, and as evenly.
        self.register_buffer("widths", (STEP / weights.square().sum(1)).float(), persistent=False)

    def forward(self, samples: Samples) -> Batch:
        """[objects, bands], with the bands masked that the data do not reach."""
        fine = self.fine(samples)
        covered = synthetic_photometry(fine.good.double(), self.weights)
        flux = synthetic_photometry(fine.flux, self.weights) / covered.clamp(min=1e-9)
        return self.batch(flux, covered > MIN_COVERED)
