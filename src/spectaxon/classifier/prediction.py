"""From a model's estimates to what may be said of each object."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from spectaxon.classifier import stated_errors
from spectaxon.classifier.checks import Findings, Reasons, noise_within
from spectaxon.classifier.explanation import misfit
from spectaxon.classifier.flux_units import NORMALISED, TAKEN_AS_FNU, is_level_at_one, settle_flux_units
from spectaxon.classifier.measurements import measure
from spectaxon.classifier.seams import RESCALED, mend_seams
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.head import FOREIGN, ResultColumns, to_array
from spectaxon.models.heads.per_frequency import PER_FREQUENCY, PerFrequency
from spectaxon.models.model import Estimate
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Spectra

if TYPE_CHECKING:
    from spectaxon.classifier.classifier import Classifier

HYDRATION_SIGMAS = 2.0

Estimates = dict[str, Estimate]  # by target


@dataclass(frozen=True)
class Prediction:
    """What a classifier makes of some `spectra`, which are `batch` after the preprocessing."""

    spectra: Spectra
    on_grid: Batch
    batch: Batch
    estimates: Estimates
    noise: np.ndarray  # per sample, relative
    measurements: ResultColumns
    ranked: Tensor  # [objects, ranks]: the best classes of the first target; none if that is a number
    misfit: np.ndarray
    declined: Reasons  # the first that applies is reported
    cautions: Reasons


def predict(classifier: Classifier, spectra: Spectra) -> Prediction:
    """For as many `spectra` as `classifier.chunks` gives at a time."""
    card, heads = classifier.card, classifier.heads
    samples = Samples.of(spectra)
    noise = noise_within(samples, card.domain)
    unmendable: Reasons = {}
    about_seams: Reasons = {}
    if card.domain.kind == "reflectance":
        spectra, unmendable, about_seams = mend_seams(spectra, samples, noise[0])
        if (mended := about_seams[RESCALED]).any():
            samples = Samples.of(spectra)
            noise[0][mended], noise[1][mended] = noise_within(Samples.of(spectra[mended]), card.domain)
    batch, findings = classifier.examined(spectra, samples, noise)
    cautions = dict.fromkeys(card.cautions, np.ones(len(spectra), bool)) | findings.cautions | about_seams
    estimates = classifier.estimates(batch)

    unit_head = heads.get(PER_FREQUENCY)
    if isinstance(unit_head, PerFrequency) and (spectra.kind == "").any():
        log_odds = to_array(unit_head.log_odds(estimates[PER_FREQUENCY].members))
        at_one = is_level_at_one(spectra)
        spectra, about_units = settle_flux_units(spectra, log_odds)
        unmendable[NORMALISED] = at_one & about_units[TAKEN_AS_FNU]
        cautions |= about_units
        if about_units[TAKEN_AS_FNU].any():
            batch, findings = classifier.examined(spectra)
            estimates = classifier.estimates(batch)
    declined = {
        reason: which.cpu().numpy()
        for reason, which in (batch.declined | _refusals(classifier, batch, estimates)).items()
    }

    if (
        card.weighs_errors and card.domain.kind == "reflectance" and batch.error is None
    ):  # else they are inputs
        estimates = _with_stated_errors(classifier, spectra, findings, estimates)
    measurements = measure(findings.samples, findings.noise) if card.domain.kind == "reflectance" else {}
    evidence = {
        kind: torch.as_tensor(has, device=batch.flux.device)
        for kind, has in _evidence(spectra, measurements).items()
    }
    for name, head in heads.items():
        if not head.is_shown:
            continue
        if isinstance(head, Categorical):
            estimates[name] = replace(
                estimates[name], members=head.within_evidence(estimates[name].members, evidence)
            )
        for reason, which in head.cautions(
            estimates[name].members, card.domain.label_ranges.get(name, [])
        ).items():
            cautions[reason] = which.cpu().numpy()
    main, misfits = classifier.main_head, np.full(len(spectra), np.nan, "f4")
    ranked = torch.empty(len(spectra), 0, dtype=torch.long)
    if isinstance(main, Categorical):
        ranked = main.ranked(estimates[main.name].members)
        misfits = misfit(classifier, findings.on_grid, ranked[:, 0])
    return Prediction(
        spectra,
        findings.on_grid,
        batch,
        estimates,
        findings.noise,
        measurements,
        ranked,
        misfits,
        unmendable | declined,
        cautions,
    )


def _refusals(classifier: Classifier, batch: Batch, estimates: Estimates) -> dict[str, Tensor]:
    refusals: dict[str, Tensor] = {}
    for name, head in classifier.heads.items():
        for reason, which in head.refusals(estimates[name].members).items():
            refusals[reason] = which | refusals.get(reason, False)
    foreign, prototypes = refusals.pop(FOREIGN), classifier.prototypes  # the vaguest reason comes last
    if prototypes.limit.isfinite():
        foreign |= (
            prototypes.distance(batch, classifier.preprocess, classifier.model.scale) > prototypes.limit
        )
    return refusals | {FOREIGN: foreign}


def _with_stated_errors(
    classifier: Classifier, spectra: Spectra, findings: Findings, estimates: Estimates
) -> Estimates:
    rows = np.flatnonzero(stated_errors.has_hidden_noise(findings.stated_noise, findings.measured_noise))
    if not len(rows):
        return estimates
    doubtful, preprocess, draws = spectra[rows], classifier.preprocess, []
    for draw in range(stated_errors.DRAWS):
        noisy = stated_errors.with_noise(
            doubtful, draw, findings.stated_noise[rows], findings.measured_noise[rows]
        )
        draws.append(classifier.estimates(preprocess(preprocess.on_grid(noisy))))
    pooled = {}
    for name, estimate in estimates.items():
        members = estimate.members.clone()
        members[:, torch.from_numpy(rows)] = classifier.heads[name].pooled(
            torch.stack([each[name].members for each in draws])
        )
        pooled[name] = replace(estimate, members=members)
    return pooled


def _evidence(spectra: Spectra, measurements: ResultColumns) -> dict[str, np.ndarray]:
    """Which objects have what a taxonomy's `fallbacks` ask for."""
    unknown = np.full(len(spectra), np.nan)
    depth, error = (measurements.get(key, unknown) for key in ("band07_depth", "band07_depth_err"))
    return {"albedo": spectra.albedo > 0, "hydration": depth > HYDRATION_SIGMAS * error}
