"""A spectrum against its best-matching classes, as `classify --plot` draws it."""

import re
import warnings
from pathlib import Path

import numpy as np
import torch
from matplotlib.axes import Axes

from spectaxon.classifier.classifier import Classifier
from spectaxon.evaluation.report import figure, printable
from spectaxon.models.heads.categorical import RANKS, Categorical
from spectaxon.models.heads.head import ResultColumns
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.reddening import seaton, transmission
from spectaxon.spectrum import Spectra


def plot_path(folder: Path, row: int, name: str) -> Path:
    """The row's number keeps objects of one name apart."""
    return folder / f"{row + 1:04}_{re.sub(r'[^A-Za-z0-9+.-]+', '_', name)[:60].strip('_.')}.png"


@torch.no_grad()
def plot_object(classifier: Classifier, spectrum: Spectra, result: ResultColumns, path: Path) -> None:
    """Draws one object, whose row is `result`, into the file `path`."""
    batch, head = classifier.predict(spectrum).batch, classifier.main_head
    axis, good = batch.wavelength.cpu().numpy(), batch.good[0].cpu().numpy()
    flux = np.where(good, batch.flux[0].cpu(), np.nan)
    in_nm = classifier.card.domain.kind == "reflectance"
    shown = axis / 10 if in_nm else axis
    with (
        warnings.catch_warnings(action="ignore"),  # of glyphs that the font lacks
        figure(path, f"{spectrum.name[0]}: {_verdict(result, head.name)}", 2, size=(9, 6.5)) as (top, bottom),
    ):
        style = "ko-" if len(axis) < 60 else "k-"
        top.plot(*_broken(shown, flux), style, linewidth=1, markersize=3, label="observed")
        if isinstance(head, Categorical) and result[head.name][0]:
            for rank in RANKS[: head.size]:
                name = result[head.name + rank][0]
                match = _fitted(classifier, batch, int(head.taxonomy.parse(name)[0]))
                label = f"{name} ({result[head.key('probability') + rank][0]:.0%})"
                top.plot(*_broken(shown, match), linewidth=1, alpha=0.8, label=label)
            _probabilities(bottom, head, classifier(batch)[head.name][0].cpu().numpy())
        else:
            bottom.set_visible(False)
        if not good.all():
            half = np.diff(shown).min() / 2
            spans = [(a - half, b - a + 2 * half) for a, b in _runs(shown, ~good)]
            top.broken_barh(spans, (0, 1), transform=top.get_xaxis_transform(), color="0.88", label="masked")
        top.set(xlabel=f"wavelength ({'nm' if in_nm else 'Å'})", ylabel="value, as the model sees it")
        top.set_title(printable(result["flags"][0]), color="firebrick")
        if "magnitudes" in classifier.preprocess.options["steps"]:
            top.invert_yaxis()
        top.legend()


def _probabilities(axes: Axes, head: Categorical, probability: np.ndarray) -> None:
    classes, step = head.taxonomy.classes, 5 if head.size > 30 else 1
    axes.bar(range(len(classes)), probability)
    axes.set_xticks(range(0, len(classes), step), classes[::step])
    axes.set(ylabel="probability", xlim=(-1, len(classes)))


def _verdict(result: ResultColumns, target: str) -> str:
    answer = result[target][0]
    if not isinstance(answer, str):
        return f"{target} {answer:.4g}" if np.isfinite(answer) else "no answer"
    if not answer or "subtype" not in result:
        return answer or "no class"
    details = f"subtype {result['subtype'][0]:.1f} ± {result['subtype_err'][0]:.1f}"
    if "ebv" in result and np.isfinite(result["ebv"][0]):
        details += f", E(B−V) {result['ebv'][0]:z.2f}"
    return f"{answer} ({details})"


def _fitted(classifier: Classifier, batch: Batch, index: int) -> np.ndarray:
    """A class's template or mean spectrum, brought to the object's level and reddening."""
    model, means = classifier.model, classifier.prototypes.prepared(classifier.preprocess)
    own = model.class_curve(index)
    trials = torch.where(means.good[index], means.flux[index] if own is None else own, torch.nan)[None]
    if "ebv" in classifier.heads:
        ebv = torch.linspace(-0.7, 2, 136, device=trials.device)[:, None]
        trials = trials * transmission(ebv, seaton(batch.wavelength))
    both = batch.good & trials.isfinite()
    curves, observed = torch.where(both, trials, 0), torch.where(both, batch.flux, 0)
    if model.scale == "additive":
        return (trials + (observed - curves).sum() / both.sum())[0].cpu().numpy()
    scale = (curves * observed).sum(1, keepdim=True) / (curves * curves).sum(1, keepdim=True)
    return (scale * trials)[(scale * curves - observed).square().sum(1).argmin()].cpu().numpy()


def _broken(axis: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """No line is drawn across a stretch that the model's window leaves out."""
    gaps = np.flatnonzero(np.diff(axis) > 10 * np.median(np.diff(axis))) + 1
    return np.insert(axis, gaps, np.nan), np.insert(values, gaps, np.nan)


def _runs(axis: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return axis[edges - np.arange(2)]
