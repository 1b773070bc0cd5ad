"""From a prediction to what each object's figure shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from spectaxon.classifier.explanation import class_curves, deciding
from spectaxon.classifier.prediction import Prediction
from spectaxon.drawing.portrait import Portrait, Rivals
from spectaxon.errors import printable
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.head import ResultColumns, to_array
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.filters import low_pass
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Spectra

if TYPE_CHECKING:
    from spectaxon.classifier.classifier import Classifier

MOST_SAMPLES = 3000  # more cannot be seen
EVIDENCE_WIDTH = 1 / 150  # of the range
AT_ONCE = 64  # objects, whose gradients are held
DETAILS = {
    "subtype_err": "± {:.1f} subclasses",
    "teff": "{:.0f} K",
    "ebv": "E(B−V) {:z.2f}",
    "misfit": "misfit {:.1f}",
}


@torch.no_grad()
def portraits(
    classifier: Classifier, prediction: Prediction, result: ResultColumns, most: int
) -> dict[int, Portrait]:
    """By row, for those of the first `most` objects that have any data. `result` has their columns."""
    spectra, head = prediction.spectra[:most], classifier.main_head
    unscaled = classifier.preprocess.grid(Samples.of(spectra))
    grid, on_grid = unscaled.wavelength.cpu().numpy(), _with_gaps(unscaled).cpu().numpy()
    rivals: dict[int, Rivals] = {}
    if isinstance(head, Categorical):
        answered = np.flatnonzero(result[head.name][:most] != "").tolist()
        for start in range(0, len(answered), AT_ONCE):
            rivals |= _rivals(
                classifier, prediction, result, answered[start : start + AT_ONCE], unscaled.size
            )

    found, is_asteroid = {}, classifier.card.domain.kind == "reflectance"
    for row, one in enumerate(spectra):
        if not one.good.any():
            continue
        near = np.flatnonzero((one.wavelength > 0.95 * grid[0]) & (one.wavelength < 1.05 * grid[-1]))
        near = near[:: len(near) // MOST_SAMPLES + 1]
        found[row] = Portrait(
            title=printable(f"{one.name[0][:200]}: {_verdict(result, row, head.name)}"),
            flags=printable(result["flags"][row]),
            is_asteroid=is_asteroid,
            flux_label="reflectance" if is_asteroid else _flux_label(one),
            wavelength=one.wavelength[near],
            flux=np.where(one.good, one.flux, np.nan)[near],
            error=one.error[near],
            grid=grid,
            on_grid=on_grid[row].copy(),
            rivals=rivals.get(row),
        )
    return found


def _rivals(
    classifier: Classifier, prediction: Prediction, result: ResultColumns, rows: list[int], levels: Tensor
) -> dict[int, Rivals]:
    head, chosen = classifier.main_head, torch.tensor(rows, device=levels.device)
    scaled, best, second = prediction.on_grid[chosen], *prediction.ranked[chosen, :2].T
    curves = torch.stack(
        [_with_gaps(class_curves(classifier, scaled, classes)) for classes in (best, second)], 1
    )
    residuals = to_array(scaled.flux - curves[:, 0])
    at_level = (levels[chosen, None] * curves.double()).cpu().numpy()
    evidence = deciding(classifier, scaled, best, second)
    if (width := EVIDENCE_WIDTH * evidence.shape[1]) > 1:
        evidence = low_pass(evidence, torch.ones_like(scaled.good), width)
    rivals = {}
    for row, curve, residual, log_odds in zip(rows, at_level, residuals, to_array(evidence), strict=True):
        rivals[row] = Rivals(
            names=[printable(result[head.name + rank][row]) for rank in ("", "_2")],
            probabilities=[result[head.key("probability") + rank][row] for rank in ("", "_2")],
            curves=curve,
            residual=residual,
            evidence=log_odds,
        )
    return rivals


def _with_gaps(batch: Batch) -> Tensor:
    return torch.where(batch.good, batch.flux, torch.nan)


def _flux_label(spectrum: Spectra) -> str:
    is_calibrated = spectrum.kind[0] == "flux" and "uncalibrated" not in spectrum.note[0]
    return f"F_λ ({'erg/s/cm²/Å' if is_calibrated else 'relative'})"


def _verdict(result: ResultColumns, row: int, target: str) -> str:
    answer = result[target][row]
    if not isinstance(answer, str):
        return f"{target} {answer:.4g}" if np.isfinite(answer) else "no answer"
    if not answer:
        return "no class"
    words = [result["type"][row] if "type" in result else answer]
    for key, text in DETAILS.items():
        if key in result and np.isfinite(result[key][row]):
            words.append(text.format(result[key][row]))
    return ", ".join(words)
