"""The reasons to decline or doubt an object that need no model: only its own samples, and a domain."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spectaxon.classifier.card import Domain
from spectaxon.classifier.emission import EMISSION, has_emission
from spectaxon.classifier.noise import noise_levels
from spectaxon.classifier.starlight import is_starlight, might_be_reflectance
from spectaxon.instruments.registry import identify
from spectaxon.models.heads.head import FOREIGN
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.noise import NOISE_LEVEL, is_noise_dominated
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import SUNLIGHT_FROM, Spectra

NOISY_REFLECTANCE = 0.085  # per sample; the classes differ by less
RANGE_MARGIN = 0.02  # so that the samples at the very ends of a model's range count

Reasons = dict[str, np.ndarray]  # each with the objects that it applies to
Noise = tuple[np.ndarray, np.ndarray]  # as measured, and as stated


@dataclass(frozen=True)
class Findings:
    """`first` and `last` decline an object, before and after the preprocessing's own reasons."""

    first: Reasons
    last: Reasons
    cautions: Reasons
    measured_noise: np.ndarray  # per sample, relative
    stated_noise: np.ndarray  # likewise; NaN without errors
    samples: Samples  # what was examined
    on_grid: Batch  # likewise

    @property
    def noise(self) -> np.ndarray:
        """As stated, or else as measured."""
        return np.where(np.isnan(self.stated_noise), self.measured_noise, self.stated_noise)


def noise_within(samples: Samples, domain: Domain) -> Noise:
    """Each object's `noise_levels` within a model's range."""
    return noise_levels(samples, domain.range[0] * (1 - RANGE_MARGIN), domain.range[1] * (1 + RANGE_MARGIN))


def examine(
    spectra: Spectra,
    samples: Samples,
    noise: Noise,
    on_grid: Batch,
    domain: Domain,
    suggest: Callable[[str], str],
) -> Findings:
    """What speaks against asking a model of `domain` about `spectra`.

    `suggest` gives the advice that follows a refusal, from the instrument whose model is needed instead.
    """
    first = {"no usable data: every value is zero, missing or masked": samples.length == 0}
    for reason, (instrument, which) in domain.other_scales(identify(spectra)).items():
        if which.any():
            first[reason + suggest(instrument)] = which

    measured, stated = noise
    last, cautions = {}, {}
    # Binned, a supergiant's wind lines are as abrupt as noise; between its own samples they are not.
    if not domain.rough and (is_loud := measured > NOISE_LEVEL).any():
        last["too noisy: no shape stands out of the noise"] = (
            is_loud & is_noise_dominated(on_grid).cpu().numpy()
        )
    last |= domain.other_kinds(spectra)
    if domain.kind == "reflectance":
        last[f"{FOREIGN}: it has a star's absorption lines"] = is_starlight(spectra)
        noisy = np.fmax(measured, stated) > NOISY_REFLECTANCE
        cautions[f"noisy: over {NOISY_REFLECTANCE:.1%} per sample, which is more than classes differ by"] = (
            noisy
        )
    if domain.keyword == "mk" and domain.kind == "flux" and domain.range[0] > SUNLIGHT_FROM:
        unsure = might_be_reflectance(spectra)
        if unsure.any():
            unsure[unsure] = ~is_starlight(spectra[unsure])
        last["no stellar lines stand out, so it may be a reflectance: for a star, give --flux-unit"] = unsure
    if domain.keyword == "mk":
        cautions[EMISSION] = has_emission(on_grid)
    return Findings(first, last, cautions, measured, stated, samples, on_grid)
