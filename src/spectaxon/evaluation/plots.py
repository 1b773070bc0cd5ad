"""A spectrum against its best-matching classes, as `classify --plot` draws it."""

import re
import warnings
from pathlib import Path

import numpy as np
import torch

from spectaxon.classifier import Classifier
from spectaxon.evaluation.report import figure
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.reddening import seaton
from spectaxon.results import RANKS, Columns
from spectaxon.spectrum import Spectra


def plot_path(folder: Path, row: int, name: str) -> Path:
    """The row's number keeps objects of one name apart."""
    return folder / f"{row + 1:04}_{re.sub(r'[^A-Za-z0-9+.-]+', '_', name)[:60].strip('_.')}.png"


@torch.no_grad()
def plot_object(classifier: Classifier, spectrum: Spectra, result: Columns, path: Path) -> None:
    """`spectrum` is one object, and `result` its row."""
    batch = classifier.prepare(spectrum)
    axis, good = batch.wavelength.cpu().numpy(), batch.good[0].cpu().numpy()
    flux = np.where(good, batch.flux[0].cpu(), np.nan)
    answered, stars = bool(result["class"][0]), classifier.taxonomy.ordered
    shown = axis if stars else axis / 10
    with (
        warnings.catch_warnings(action="ignore"),  # of glyphs that the font lacks
        figure(path, f"{spectrum.name[0]}: {_verdict(result)}", 2, size=(9, 6.5)) as (top, bottom),
    ):
        top.plot(
            *_broken(shown, flux),
            "ko-" if len(axis) < 60 else "k-",
            linewidth=1,
            markersize=3,
            label="observed",
        )
        for rank in (rank for rank in RANKS if answered and f"class{rank}" in result):
            name = result[f"class{rank}"][0]
            match = _fitted(classifier, batch, int(classifier.taxonomy.parse(name)[0]))
            top.plot(
                *_broken(shown, match),
                linewidth=1,
                alpha=0.8,
                label=f"{name} ({result[f'probability{rank}'][0]:.0%})",
            )
        if not good.all():
            half = np.diff(shown).min() / 2
            spans = [(a - half, b - a + 2 * half) for a, b in _runs(shown, ~good)]
            top.broken_barh(spans, (0, 1), transform=top.get_xaxis_transform(), color="0.88", label="masked")
        top.set(xlabel=f"wavelength ({'Å' if stars else 'nm'})", ylabel="value, as the model sees it")
        top.set_title(result["flags"][0], color="firebrick")
        if "magnitudes" in classifier.preprocess.options["steps"]:
            top.invert_yaxis()
        top.legend()
        classes, step = classifier.taxonomy.classes, 5 if stars else 1
        bottom.set_visible(answered)
        if answered:
            bottom.bar(range(len(classes)), classifier.predict(batch).probability[0].cpu())
        bottom.set_xticks(range(0, len(classes), step), classes[::step])
        bottom.set(ylabel="probability", xlim=(-1, len(classes)))


def _verdict(result: Columns) -> str:
    if not result["class"][0]:
        return "no class"
    if "subtype" not in result:
        return str(result["class"][0])
    ebv = f", E(B−V) {result['ebv'][0]:z.2f}" if np.isfinite(result["ebv"][0]) else ""
    return f"{result['class'][0]} (subtype {result['subtype'][0]:.1f} ± {result['subtype_err'][0]:.1f}{ebv})"


def _fitted(classifier: Classifier, batch: Batch, index: int) -> np.ndarray:
    """A class's template or mean spectrum, brought to the object's level and reddening."""
    model, means = classifier.model, classifier.prepared_prototypes()
    curve = torch.where(means.good[index], means.flux[index], torch.nan)
    if isinstance(model, TemplateClassifier) and (model.owners == index).sum() == 1:
        curve = torch.where(means.good[index], model.templates[model.owners == index][0], torch.nan)
    trials = curve[None]
    if classifier.card.measures_ebv:
        ebv = torch.linspace(-0.7, 2, 136, device=curve.device)[:, None]
        trials = trials * 10 ** (-0.4 * ebv * seaton(batch.wavelength))
    both = batch.good & trials.isfinite()
    x, y = torch.where(both, trials, 0), torch.where(both, batch.flux, 0)
    if isinstance(model, TemplateClassifier) and model.scale == "additive":
        return (trials + (y - x).sum() / both.sum())[0].cpu().numpy()
    scale = (x * y).sum(1, keepdim=True) / (x * x).sum(1, keepdim=True)
    return (scale * trials)[(scale * x - y).square().sum(1).argmin()].cpu().numpy()


def _broken(axis: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """No line is drawn across a stretch that the model's window leaves out."""
    gaps = np.flatnonzero(np.diff(axis) > 10 * np.median(np.diff(axis))) + 1
    return np.insert(axis, gaps, np.nan), np.insert(values, gaps, np.nan)


def _runs(axis: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return axis[edges - np.arange(2)]
