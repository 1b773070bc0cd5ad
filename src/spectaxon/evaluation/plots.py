"""A spectrum against its best classes, as `classify --plot` draws it."""

import re
import warnings
from pathlib import Path

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d

from spectaxon.classifier.classifier import Classifier
from spectaxon.classifier.explanation import class_curves, deciding
from spectaxon.classifier.prediction import Prediction
from spectaxon.evaluation.figures import figure
from spectaxon.evaluation.report import printable
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.head import ResultColumns, to_array
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.samples import Samples
from spectaxon.spectrum import Spectra

# Å
STELLAR_LINES = {
    1398: "Si IV", 1549: "C IV", 1860: "Al III", 2175: "dust", 2600: "Fe II", 2798: "Mg II", 2852: "Mg I",
    3934: "Ca II", 4102: "Hδ", 4340: "Hγ", 4471: "He I", 4861: "Hβ", 5175: "Mg b", 5893: "Na D", 6563: "Hα",
    7100: "TiO",
}  # fmt: skip
ASTEROID_BANDS = {7000: "hydration", 9500: "band I", 19_500: "band II"}
MOST_SAMPLES = 3000  # more cannot be seen
DPI = 150


def plot_path(folder: Path, row: int, name: str, suffix: str = "png") -> Path:
    """The row's number keeps objects of one name apart."""
    return folder / f"{row + 1:04}_{re.sub(r'[^A-Za-z0-9+.-]+', '_', name)[:60].strip('_.')}.{suffix}"


@torch.no_grad()
def plot_object(classifier: Classifier, spectrum: Spectra, path: Path | None = None) -> Figure:
    """Draws one object, and saves it if there is a `path`."""
    prediction = classifier.predict(spectrum)
    result, head = classifier.columns_of(prediction), classifier.main_head
    is_asteroid = classifier.card.domain.kind == "reflectance"
    per_unit, unit = (1e4, "µm") if is_asteroid else (1, "Å")
    on_grid = classifier.preprocess.grid(Samples.of(prediction.spectra))
    axis = on_grid.wavelength.cpu().numpy() / per_unit
    has_rivals = isinstance(head, Categorical) and bool(result[head.name][0])
    title, heights = f"{spectrum.name[0]}: {_verdict(result, head.name)}", [3, 1, 1][: 3 if has_rivals else 1]
    with (
        warnings.catch_warnings(action="ignore"),  # of glyphs that the font lacks
        figure(path, title, len(heights), size=(8, 5.5), left=1.0, heights=heights, dpi=DPI) as panels,
    ):
        top = panels[0]
        _observed(top, prediction.spectra, on_grid, per_unit)
        if has_rivals:
            _classes(panels, classifier, prediction, result, on_grid, axis)
        for centre, name in (ASTEROID_BANDS if is_asteroid else STELLAR_LINES).items():
            if axis[0] < centre / per_unit < axis[-1]:
                top.text(
                    centre / per_unit,
                    0.02,
                    name,
                    transform=top.get_xaxis_transform(),
                    rotation=90,
                    ha="center",
                    size=7,
                    color="0.35",
                )
        _flux_axis(top, prediction.spectra, on_grid, is_asteroid)
        margin = 0.02 * (axis[-1] - axis[0])
        for panel in panels:
            panel.set_xlim(axis[0] - margin, axis[-1] + margin)
            panel.tick_params(labelbottom=panel is panels[-1])
        panels[-1].set_xlabel(f"wavelength ({unit})")
        top.set_title(printable(result["flags"][0])[:130], color="firebrick", size=8)
        top.legend(loc="upper right", ncols=5, fontsize=8)
    assert isinstance(top.figure, Figure)
    return top.figure


def _observed(axes: Axes, spectrum: Spectra, on_grid: Batch, per_unit: float) -> None:
    """The samples with their errors, and the model's pixels that have no data."""
    grid = on_grid.wavelength.cpu().numpy()
    near = np.flatnonzero((spectrum.wavelength > 0.95 * grid[0]) & (spectrum.wavelength < 1.05 * grid[-1]))
    near = near[:: len(near) // MOST_SAMPLES + 1]
    axis, error = spectrum.wavelength[near] / per_unit, spectrum.error[near]
    flux = np.where(spectrum.good, spectrum.flux, np.nan)[near]
    axes.plot(axis, flux, "ko-" if len(axis) < 60 else "k-", linewidth=0.6, markersize=3, label="observed")
    if np.isfinite(error).any():
        axes.fill_between(axis, flux - error, flux + error, color="0.7", linewidth=0, label="± 1σ")
    masked = ~on_grid.good[0].cpu().numpy()
    if masked.any():
        edges = np.flatnonzero(np.diff(masked, prepend=False, append=False)).reshape(-1, 2)
        half = np.diff(grid).min() / 2
        spans = [
            ((a - half) / per_unit, (b - a + 2 * half) / per_unit) for a, b in grid[edges - np.arange(2)]
        ]
        axes.broken_barh(
            spans, (0, 1), transform=axes.get_xaxis_transform(), color="0.92", zorder=0, label="masked"
        )


def _classes(
    panels: list[Axes],
    classifier: Classifier,
    prediction: Prediction,
    result: ResultColumns,
    on_grid: Batch,
    axis: np.ndarray,
) -> None:
    """The two best classes, the residual from the first, and what decided between them."""
    (top, middle, bottom), head, scaled = panels, classifier.main_head, prediction.on_grid
    assert isinstance(head, Categorical)
    order = head.ranked(prediction.estimates[head.name].members)[1][0, :2]
    curves = class_curves(classifier, scaled[torch.zeros(2, dtype=torch.long)], order)
    level = float(on_grid.mean(on_grid.flux.abs()))
    fitted = to_array(torch.where(curves.good, curves.flux, torch.nan))
    names = [printable(result[head.name + rank][0]) for rank in ("", "_2")]
    for curve, name, rank, colour in zip(fitted, names, ("", "_2"), ("C3", "C0"), strict=True):
        label = f"{name} ({result[head.key('probability') + rank][0]:.0%})"
        top.plot(axis, level * curve.astype(float), color=colour, linewidth=1, alpha=0.85, label=label)
    middle.axhline(0, color="C3", linewidth=0.8)
    middle.plot(axis, 100 * (to_array(scaled.flux[0]) - fitted[0]), "k", linewidth=0.6)
    middle.set_ylabel("residual\n(% of mean)")

    evidence = gaussian_filter1d(deciding(classifier, scaled, *order.tolist()), max(len(axis) / 150, 0.01))
    bottom.fill_between(axis, evidence.clip(min=0), color="C3", linewidth=0, label=f"for {names[0]}")
    bottom.fill_between(axis, evidence.clip(max=0), color="C0", linewidth=0, label=f"for {names[1]}")
    bottom.set_ylabel("log odds\nper pixel")
    bottom.legend(loc="upper right", ncols=2, fontsize=8)
    for panel in (middle, bottom):
        panel.locator_params(axis="y", nbins=3)


def _flux_axis(axes: Axes, spectrum: Spectra, on_grid: Batch, is_asteroid: bool) -> None:
    """Logarithmic where the flux spans decades, as a G star's ultraviolet does."""
    is_calibrated = spectrum.kind[0] == "flux" and "uncalibrated" not in spectrum.note[0]
    axes.set_ylabel(
        "reflectance" if is_asteroid else f"F_λ ({'erg/s/cm²/Å' if is_calibrated else 'relative'})"
    )
    values = on_grid.flux[on_grid.good].cpu().numpy()
    if not len(values) or values.max() <= 0:
        return
    low, high = np.quantile(values, 0.03), values.max()
    if not is_asteroid and high > 20 * low:
        axes.set_yscale("log", nonpositive="mask")
        axes.set_ylim(max(low, 1e-4 * high) / 3, 4 * high)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    else:
        axes.set_ylim(
            values.min() - 0.3 * (high - low) - 0.02 * high, high + 0.25 * (high - low) + 0.02 * high
        )


def _verdict(result: ResultColumns, target: str) -> str:
    answer = result[target][0]
    if not isinstance(answer, str):
        return f"{target} {answer:.4g}" if np.isfinite(answer) else "no answer"
    if not answer:
        return "no class"
    details = []
    for key, text in {
        "subtype_err": "± {:.1f} subclasses",
        "teff": "{:.0f} K",
        "ebv": "E(B−V) {:z.2f}",
        "misfit": "misfit {:.1f}",
    }.items():
        if key in result and np.isfinite(result[key][0]):
            details.append(text.format(result[key][0]))
    return ", ".join([result["type"][0] if "type" in result else answer, *details])
