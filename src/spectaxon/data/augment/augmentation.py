"""A recipe's steps, in order."""

from collections.abc import Callable
from dataclasses import replace

import torch

from spectaxon.data.augment import distortions, optical
from spectaxon.data.augment.impostors import how_many, impostors
from spectaxon.data.augment.mixing import blend, fill_rare_classes, mixup
from spectaxon.data.augment.random import BatchRandom
from spectaxon.data.dataset import AS_OBSERVED
from spectaxon.data.examples import Examples
from spectaxon.models.heads.head import Head
from spectaxon.models.heads.no_class import NO_CLASS, NoClass
from spectaxon.models.heads.numeric import Numeric
from spectaxon.models.heads.per_frequency import PerFrequency
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.pipeline import Options, create
from spectaxon.preprocess.reddening import redden, standard_ebv

EBV_UNIT = 0.2  # magnitudes per unit of the network's output

STEPS: dict[str, Callable[..., Examples]] = {
    "blend": blend,
    "mixup": mixup,
    "impostors": impostors,
    "contrast": distortions.contrast,
    "redden": distortions.add_dust,
    "per_frequency": distortions.per_frequency,
    "tilt": distortions.tilt,
    "other_telescope": distortions.other_telescope,
    "albedo": distortions.albedo,
    "stronger": distortions.stronger,
    "step": distortions.step,
    "shift": distortions.shift,
    "blur": distortions.blur,
    "background": distortions.background,
    "noise": distortions.noise,
    "fainter": distortions.fainter,
    "cut": distortions.cut,
    "hide": distortions.hide,
    "winds": distortions.winds,
    "gaps": distortions.gaps,
    "optical_dust": optical.optical_dust,
    "doppler": optical.doppler,
    "rectify": optical.rectify,
    "sky_and_disc": optical.sky_and_disc,
    "part": optical.part,
}


class Augmentation:
    """An epoch holds `copies` versions of each spectrum, each put through `steps` in order.

    `published` are the classes' mean spectra on the grid, by which each is filled up to `least_per_class`.
    Before reddening is added, the spectra lose their own by Eq. 1; without `deredden` they have none.
    `no_class` are settings of the head that tells impostors.
    """

    def __init__(
        self,
        published: Batch | None,
        *,
        copies: int,
        least_per_class: int,
        deredden: bool = True,
        no_class: Options | None = None,
        steps: dict[str, Options | None],
    ) -> None:
        self.published, self.copies, self.least_per_class = published, copies, least_per_class
        self.deredden, self.no_class = deredden, no_class or {}
        self.steps = {name: options for name, options in steps.items() if options is not None}

    def heads(self, labelled: dict[str, Head]) -> list[Head]:
        """For the targets that the steps make up, beside those that are `labelled`."""
        heads: list[Head] = []
        if "impostors" in self.steps:
            heads.append(create({NO_CLASS: NoClass}, NO_CLASS, self.no_class, "augment"))
        taxonomies = [head.classes_in() for head in labelled.values()]
        has_mk_types = any(taxonomy and taxonomy.notation == "mk" for taxonomy in taxonomies)
        if "redden" in self.steps and has_mk_types and distortions.EBV not in labelled:
            dust = self.steps["redden"]
            highest = round(1.15 * dust["most"], 1) if dust.get("beyond") else None
            heads.append(
                Numeric(
                    name=distortions.EBV, unit=EBV_UNIT, meaning="the reddening, E(B−V),", highest=highest
                )
            )
        if "per_frequency" in self.steps:
            heads.append(PerFrequency(chance=self.steps["per_frequency"].get("chance", 0.5)))
        return heads

    @property
    def label_ranges(self) -> dict[str, list[float]]:
        """Of the targets that the steps make up."""
        return {distortions.EBV: [-0.05, self.steps["redden"]["most"]]} if "redden" in self.steps else {}

    def complete(self, examples: Examples, real_impostors: Batch | None = None) -> Examples:
        """What is done once: standards are dereddened, rare classes are filled, and impostors join."""
        examples = replace(examples, batch=examples.batch.float())
        examples = examples.with_target(NO_CLASS, torch.zeros_like(examples.batch.flux[:, 0]))
        stated = examples.targets.get(distortions.EBV)
        if "redden" in self.steps and stated is not None and stated.isnan().all():
            own = standard_ebv(examples.batch, examples.mk_number) + 0 * examples.mk_number
            if not self.deredden:
                own = torch.zeros_like(own)
            batch = redden(examples.batch, -own.nan_to_num())
            examples = replace(examples, batch=batch.scaled(1 / batch.size))
            examples = examples.with_target(distortions.EBV, 0 * own)  # NaN stays, where it is unknown
        if self.published is not None and self.published.good.any():
            means = self.published.float()
            device = examples.batch.flux.device
            means = Batch(means.wavelength.to(device), means.flux.to(device), means.good.to(device))
            examples = fill_rare_classes(examples, means, self.least_per_class)
        if real_impostors and NO_CLASS in examples.targets:
            batch = real_impostors[real_impostors.good.any(1)].float()
            ones = torch.ones_like(batch.flux[:, 0])
            about = examples.batch.about | {AS_OBSERVED: torch.zeros_like(examples.batch.flux[:, 0])}
            examples = replace(examples, batch=replace(examples.batch, about=about))
            blanks = examples[torch.zeros_like(ones, dtype=torch.long)].without_labels(ones > 0)
            examples = examples.join(replace(blanks, batch=batch).with_target(NO_CLASS, ones))
        return examples

    def count_after(self, count: int) -> int:
        """How many examples the steps make of `count`."""
        return count + sum(how_many(share, count) for share in self.steps.get("impostors", {}).values())

    def __call__(self, examples: Examples, seeds: list[int]) -> Examples:
        """`examples` after all the steps. The same `seeds` give the same result."""
        random = BatchRandom(seeds, len(examples), examples.batch.flux.device)
        for name, options in self.steps.items():
            arguments = {"examples": examples, "random": random.for_count(len(examples)), **options}
            examples = create(STEPS, name, arguments, "augment.steps")
        return examples
