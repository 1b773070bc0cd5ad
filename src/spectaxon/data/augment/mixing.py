"""New examples from more than one spectrum."""

from dataclasses import replace

import torch
from torch import Tensor

from spectaxon.data.augment.random import BatchRandom
from spectaxon.data.examples import Examples
from spectaxon.models.heads.ordered import Ordered
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.filters import asinh

COMPARED_PIXELS = 20
SOFTENING = 0.02  # of the mean flux; above it, blends are geometric


def blend(
    examples: Examples, random: BatchRandom, *, chance: float, candidates: int, beyond: float
) -> Examples:
    """Mixes a spectrum and its labels with the one of a few `candidates` that is nearest in class.

    The mix may extrapolate away from that partner, by up to `beyond` of their difference. Classes without an
    order have nothing between them, and are left as they are.
    """
    head = examples.main_head
    if not isinstance(head, Ordered):
        return examples
    batch, shares = examples.batch, examples.targets[head.name]
    others = random.index(len(examples), candidates)
    level, position = asinh(batch.flux / SOFTENING), head.position(shares)
    total = level.sum(1)
    is_own_copy = total[others] == total[:, None]  # which would add nothing
    distance = (position[others] - position[:, None]).abs().masked_fill(is_own_copy, torch.inf)
    partner = others.gather(1, distance.argmin(1, keepdim=True))[:, 0]

    has_class = shares.sum(1, keepdim=True) > 0
    weight = random.uniform(-beyond, 0.5) * (random.chance(chance) & has_class & has_class[partner])
    mixed = level.lerp(torch.where(batch.good[partner], level[partner], level), weight)
    return _mixed(examples, SOFTENING * mixed.sinh(), partner, weight)


def mixup(examples: Examples, random: BatchRandom, *, chance: float, candidates: int) -> Examples:
    """Mixes a spectrum and its labels with the most similar of a few `candidates`, where both have data."""
    batch, others = examples.batch, random.index(len(examples), candidates)
    thinned = slice(None, None, batch.flux.shape[1] // COMPARED_PIXELS + 1)
    flux, good = batch.flux[:, thinned], batch.good[:, thinned]
    distance = ((flux[others] - flux[:, None]) * good[:, None]).square().sum(2)
    partner = others.gather(1, distance.masked_fill(distance == 0, torch.inf).argmin(1, keepdim=True))[:, 0]

    has_label = examples.targets[examples.main_head.name].reshape(len(examples), -1).sum(1, keepdim=True) > 0
    covers = (batch.good[partner] | ~batch.good).all(1, keepdim=True)
    weight = random.uniform(0, 0.5) * (random.chance(chance) & covers & has_label & has_label[partner])
    scale = batch.mean(batch.flux) / batch.mean(batch.flux[partner]).clamp(min=1e-6)
    return _mixed(examples, batch.flux.lerp(scale * batch.flux[partner], weight), partner, weight)


def _mixed(examples: Examples, flux: Tensor, partner: Tensor, weight: Tensor) -> Examples:
    targets = {}
    for name, target in examples.targets.items():
        targets[name] = examples.heads[name].mix(target, target[partner], weight)
    return replace(examples.with_flux(flux), targets=targets)


def fill_rare_classes(examples: Examples, means: Batch, least: int) -> Examples:
    """Gives each class `least` members, by moving those of the most similar classes by the ratio of `means`.

    They keep their survey's noise and calibration, which the published means themselves lack.
    """
    known = means.good.all(0).nonzero()[:, 0]
    pixels = torch.arange(len(means.wavelength), device=known.device)
    curves = means.flux[:, known[(pixels[:, None] - known).abs().argmin(1)]]  # level beyond their ends
    shares = examples.targets["class"]
    own, has_class = shares.argmax(1), shares.sum(1) > 0
    added = []
    for rare, count in enumerate(shares.sum(0).round().int().tolist()):
        if count < least:
            may_move = has_class & (own != rare)
            distance = (curves[own] - curves[rare]).square().sum(1).masked_fill(~may_move, torch.inf)
            rows = distance.argsort(stable=True)[: min(least - count, int(may_move.sum()))]
            moved = examples[rows]
            moved = replace(moved, batch=moved.batch.scaled(curves[rare] / curves[own[rows]]))
            as_rare = torch.eye(len(curves), device=own.device)[rare].expand(len(rows), -1)
            added.append(moved.with_target("class", as_rare))
    return examples.join(*added)
