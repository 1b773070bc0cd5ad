"""New training examples for every epoch, made on the device from the spectra on the grid."""

from collections.abc import Callable
from dataclasses import replace

import torch

from spectaxon.data import distortions
from spectaxon.data.dice import Dice
from spectaxon.data.examples import Examples
from spectaxon.data.impostors import impostors
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.pipeline import Options, create
from spectaxon.preprocess.reddening import redden, standard_ebv

SOFTENING = 0.02  # of the mean flux; above it, blends are geometric


def blend(examples: Examples, dice: Dice, *, chance: float, candidates: int, beyond: float) -> Examples:
    """For ordered classes: mixes each spectrum, and its label, with the nearest in type of a few others.

    The mix may extrapolate away from that partner, by up to `beyond` of their difference.
    """
    batch, others = examples.batch, dice.index(len(examples), candidates)
    level, position = (batch.flux / SOFTENING).asinh(), examples.position
    total = level.sum(1)  # tells a spectrum's own copies, which would add nothing
    distance = (
        (position[others] - position[:, None]).abs().masked_fill(total[others] == total[:, None], torch.inf)
    )
    partner = others.gather(1, distance.argmin(1, keepdim=True))[:, 0]
    weight = dice.uniform(-beyond, 0.5) * dice.chance(chance)
    mixed = level.lerp(torch.where(batch.good[partner], level[partner], level), weight)
    share = examples.share.lerp(examples.share[partner], weight)
    return replace(examples.with_flux(SOFTENING * mixed.sinh()), share=share)


STEPS: dict[str, Callable[..., Examples]] = {
    step.__name__: step
    for step in (
        blend,
        impostors,
        distortions.contrast,
        distortions.redden,
        distortions.tilt,
        distortions.step,
        distortions.shift,
        distortions.blur,
        distortions.background,
        distortions.noise,
        distortions.fainter,
        distortions.cut,
        distortions.gaps,
    )
}


class Augmentation:
    """An epoch holds `copies` versions of each spectrum, each put through `steps` in order."""

    def __init__(
        self,
        seed: int,
        published: Batch | None,
        *,
        copies: int,
        least_per_class: int,
        steps: dict[str, Options | None],
    ) -> None:
        self.seed, self.published, self.copies, self.least_per_class = (
            seed,
            published,
            copies,
            least_per_class,
        )
        self.steps = {name: options for name, options in steps.items() if options is not None}

    def complete(self, examples: Examples) -> Examples:
        """What is done once: standards lose their own reddening, and rare classes gain members."""
        examples = replace(examples, batch=examples.batch.float())
        if "redden" in self.steps:
            ebv = standard_ebv(examples.batch, examples.position)
            batch = redden(examples.batch, -ebv.nan_to_num())
            examples = replace(examples, batch=batch.scaled(1 / batch.mean(batch.flux.abs())), ebv=0 * ebv)
        if self.published is not None and self.published.good.any():
            examples = _fill_rare_classes(examples, self.published.float(), self.least_per_class)
        return examples

    def __call__(self, examples: Examples, epoch: int) -> Examples:
        device = examples.share.device
        examples = examples[torch.arange(len(examples), device=device).repeat(self.copies)]
        dice = Dice(self.seed, epoch, len(examples), device)
        for name, options in self.steps.items():
            arguments = {"examples": examples, "dice": dice.for_count(len(examples)), **options}
            examples = create(STEPS, name, arguments, "augment.steps")
        return examples


def _fill_rare_classes(examples: Examples, means: Batch, least: int) -> Examples:
    """Moves members of the most similar classes by the ratio of the published means.

    They keep their survey's noise and calibration, which the means themselves lack.
    """
    known = means.good.all(0).nonzero()[:, 0]
    pixels = torch.arange(len(means.wavelength), device=known.device)
    curves = means.flux[:, known[(pixels[:, None] - known).abs().argmin(1)]]  # level beyond their ends
    own, filled = examples.share.argmax(1), examples
    for rare, count in enumerate(examples.share.sum(0).round().int().tolist()):
        if count < least:
            distance = (curves[own] - curves[rare]).square().sum(1).masked_fill(own == rare, torch.inf)
            rows = distance.argsort(stable=True)[: min(least - count, int((own != rare).sum()))]
            moved = examples[rows]
            share = torch.zeros_like(moved.share).index_fill(1, own.new_tensor(rare), 1)
            filled = filled.join(
                replace(moved, batch=moved.batch.scaled(curves[rare] / curves[own[rows]]), share=share)
            )
    return filled
