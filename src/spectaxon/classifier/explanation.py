"""Why an object got its class: how well the class fits it, and which wavelengths decided."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from spectaxon.masks import is_complete, masked
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.head import to_array
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.filters import low_pass
from spectaxon.spectrum import Spectra

if TYPE_CHECKING:
    from spectaxon.classifier.classifier import Classifier

CONTINUUM_WIDTH = 1 / 15  # of the range; broader differences between stars are dust and calibration
PATH_STEPS = 8
PRIOR_MEMBERS = 5  # a class with fewer takes mostly the misfit that is usual for all
MOST_MEASURED = 3000


def class_curves(classifier: Classifier, on_grid: Batch, classes: Tensor) -> Batch:
    """For each object, the mean spectrum of its class in `classes`, at its level.

    A star's gets its continuum.
    """
    means, both = classifier.prototypes.flux.index_select(0, classes), on_grid.good
    if not is_complete(known := classifier.prototypes.flux.isfinite()):
        both = both & known.index_select(0, classes)
    means, flux = masked(means, both), masked(on_grid.flux.float(), both)
    if classifier.card.domain.keyword == "mk":
        ours, theirs = (low_pass(each, both, CONTINUUM_WIDTH * both.shape[1]) for each in (flux, means))
        scale = ours / theirs.clamp(min=1e-6)
    else:
        scale = (flux * means).sum(1, keepdim=True) / means.square().sum(1, keepdim=True).clamp(min=1e-30)
    return on_grid.with_flux(scale * means, both)


def distances(classifier: Classifier, on_grid: Batch, classes: Tensor) -> Tensor:
    """The rms difference from `class_curves`, as a share of the mean flux."""
    curves = class_curves(classifier, on_grid, classes)
    return curves.mean((on_grid.flux.float() - curves.flux).square())[:, 0].sqrt()


def misfit(classifier: Classifier, on_grid: Batch, classes: Tensor) -> np.ndarray:
    """Each object's distance over its class's usual one. NaN for a model that does not know those."""
    usual = classifier.card.usual_distances
    if not usual:
        return np.full(len(classes), np.nan, "f4")
    found = distances(classifier, on_grid, classes)
    return to_array(found / found.new_tensor(usual)[classes])


@torch.no_grad()
def usual_distances(classifier: Classifier, spectra: Spectra) -> list[float]:
    """For each class, the median distance of the `spectra` that it is given to."""
    head = classifier.main_head
    if not isinstance(head, Categorical):
        return []
    on_grid = classifier.preprocess.on_grid(spectra[:: len(spectra) // MOST_MEASURED + 1])
    best = classifier(classifier.preprocess(on_grid))[head.name].argmax(1)
    found, classes = to_array(distances(classifier, on_grid, best)), best.cpu().numpy()
    of_all, usual = max(float(np.nanmedian(found)), 1e-3), []
    for index in range(head.size):
        own = found[(classes == index) & np.isfinite(found)]
        usual.append(max(float(np.median([*own, *[of_all] * PRIOR_MEMBERS])), 1e-3))
    return usual


def deciding(classifier: Classifier, on_grid: Batch, best: Tensor, second: Tensor) -> Tensor:
    """How much each pixel adds to an object's log odds of its class `best` over `second`, [objects, pixels].

    These are integrated gradients, from halfway between the two classes' curves to the spectrum itself.
    """
    one, other = class_curves(classifier, on_grid, best), class_curves(classifier, on_grid, second)
    start = torch.where(one.good & other.good, (one.flux + other.flux) / 2, on_grid.flux)
    device = start.device
    shares = (torch.arange(PATH_STEPS, device=device)[:, None, None] + 0.5) / PATH_STEPS
    rows = torch.arange(len(on_grid), device=device).repeat(PATH_STEPS)
    with torch.enable_grad():
        path = (start + shares * (on_grid.flux - start)).requires_grad_()
        batch = replace(on_grid[rows], flux=path.flatten(0, 1))
        odds = classifier(classifier.preprocess(batch))[classifier.main_head.name].clamp(min=1e-30).log()
        lead = odds.gather(1, best[rows, None]) - odds.gather(1, second[rows, None])
        (gradient,) = torch.autograd.grad(lead.sum(), path)
    return gradient.nan_to_num().mean(0) * (on_grid.flux - start)
