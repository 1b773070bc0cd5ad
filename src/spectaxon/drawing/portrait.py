"""A spectrum against its best classes, as `classify --plot` draws it."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from spectaxon.drawing.figures import new_panels, save, styled
from spectaxon.processes import in_workers, worker_count

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Å
STELLAR_LINES = {
    1398: "Si IV", 1549: "C IV", 1860: "Al III", 2175: "dust", 2600: "Fe II", 2798: "Mg II", 2852: "Mg I",
    3934: "Ca II", 4102: "Hδ", 4340: "Hγ", 4471: "He I", 4861: "Hβ", 5175: "Mg b", 5893: "Na D", 6563: "Hα",
    7100: "TiO",
}  # fmt: skip
ASTEROID_BANDS = {7000: "hydration", 9500: "band I", 19_500: "band II"}
COLOURS = ("C3", "C0")  # of the best class and the second
DPI = 150
FOR_WORKERS = 20  # fewer are drawn sooner than worker processes start
PER_TASK = 50


@dataclass(frozen=True, kw_only=True)
class Rivals:
    """An object's two best classes. The arrays are on the model's grid, with NaN where it has no data."""

    names: list[str]
    probabilities: list[float]
    curves: np.ndarray  # [2, pixels], at the object's level
    residual: np.ndarray  # from the first, as a share of the mean flux
    evidence: np.ndarray  # log odds for the first


@dataclass(frozen=True, kw_only=True)
class Portrait:
    """All that one object's figure shows. Wavelengths are in Å, and masked values are NaN."""

    title: str
    flags: str
    is_asteroid: bool
    flux_label: str
    wavelength: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    grid: np.ndarray  # the model's
    on_grid: np.ndarray
    rivals: Rivals | None


def portrait_path(folder: Path, row: int, name: str, suffix: str) -> Path:
    """The row's number keeps objects of one name apart."""
    return folder / f"{row + 1:04}_{re.sub(r'[^A-Za-z0-9+.-]+', '_', name)[:60].strip('_.')}.{suffix}"


def to_figure(portrait: Portrait) -> Figure:
    """A new figure."""
    with styled():
        return _draw(_new_panels(portrait), portrait)


def save_all(portraits: list[tuple[Portrait, Path]]) -> Iterator[Path]:
    """Draws each into its file, and yields the files as they are done."""
    if len(portraits) < FOR_WORKERS:
        yield from _save_each(portraits)
        return
    workers = worker_count(2 * len(portraits) // FOR_WORKERS)
    count = workers * math.ceil(len(portraits) / workers / PER_TASK)
    anywhere = [(portrait, path.absolute()) for portrait, path in portraits]
    with in_workers(_save_share, [(anywhere[task::count],) for task in range(count)], workers) as shares:
        for done in shares:
            yield from done


def _save_share(portraits: list[tuple[Portrait, Path]]) -> list[Path]:
    return list(_save_each(portraits))


def _save_each(portraits: list[tuple[Portrait, Path]]) -> Iterator[Path]:
    """The panels are wiped and used again, since making them takes as long as drawing them."""
    blank: dict[bool, list[Axes]] = {}
    for portrait, path in portraits:
        with styled(), warnings.catch_warnings(action="ignore"):  # of glyphs that the font lacks
            has_rivals = portrait.rivals is not None
            panels = blank[has_rivals] = blank.get(has_rivals) or _new_panels(portrait)
            save(_draw(panels, portrait), path, DPI)
            for panel in panels:
                for artist in [*panel.lines, *panel.collections, *panel.texts]:
                    artist.remove()
        yield path


def _new_panels(portrait: Portrait) -> list[Axes]:
    heights = [3, 1, 1] if portrait.rivals else [3]
    panels = new_panels(len(heights), size=(8, 5.5), left=1.0, heights=heights)
    for panel in panels:
        panel.set_autoscale_on(False)
        # In fixed places: finding them would lay out the ticks' labels twice.
        panel.yaxis.set_label_coords(-0.085, 0.5)
        panel.xaxis.set_label_coords(0.5, -0.085 * sum(heights) / heights[-1] * 3 / 4)
        panel.tick_params(labelbottom=panel is panels[-1])
    for panel, label in zip(panels[1:], ("residual\n(% of mean)", "log odds\nper pixel"), strict=False):
        panel.set_ylabel(label)
        panel.locator_params(axis="y", nbins=3)
    return panels


def _draw(panels: list[Axes], portrait: Portrait) -> Figure:
    per_unit, unit = (1e4, "µm") if portrait.is_asteroid else (1, "Å")
    top, axis = panels[0], portrait.grid / per_unit
    _flux_axis(top, portrait)
    _observed(top, portrait, per_unit)
    if portrait.rivals:
        _rivals(panels, portrait.rivals, axis)
    for centre, name in (ASTEROID_BANDS if portrait.is_asteroid else STELLAR_LINES).items():
        if portrait.grid[0] < centre < portrait.grid[-1]:
            style = {"rotation": 90, "ha": "center", "size": 7, "color": "0.35"}
            top.text(centre / per_unit, 0.02, name, style, transform=top.get_xaxis_transform())
    margin = 0.02 * (axis[-1] - axis[0])
    for panel in panels:
        panel.set_xlim(axis[0] - margin, axis[-1] + margin)
    panels[-1].set_xlabel(f"wavelength ({unit})")
    top.set_title(portrait.flags[:130], color="firebrick", size=8)
    top.legend(loc="upper right", ncols=5, fontsize=8)
    figure = top.get_figure(root=True)
    assert figure
    figure.texts[0].set_text(portrait.title)
    return figure


def _observed(axes: Axes, portrait: Portrait, per_unit: float) -> None:
    """The samples with their errors, and the model's pixels that have no data."""
    axis, flux, error = portrait.wavelength / per_unit, portrait.flux, portrait.error
    axes.plot(axis, flux, "ko-" if len(axis) < 60 else "k-", linewidth=0.6, markersize=3, label="observed")
    if np.isfinite(error).any():
        axes.fill_between(axis, flux - error, flux + error, color="0.7", linewidth=0, label="± 1σ")
    masked, grid = np.isnan(portrait.on_grid), portrait.grid / per_unit
    if masked.any():
        edges = np.flatnonzero(np.diff(masked, prepend=False, append=False)).reshape(-1, 2)
        half = np.diff(grid).min() / 2
        spans = [(first - half, last - first + 2 * half) for first, last in grid[edges - np.arange(2)]]
        axes.broken_barh(
            spans, (0, 1), transform=axes.get_xaxis_transform(), color="0.92", zorder=0, label="masked"
        )


def _rivals(panels: list[Axes], rivals: Rivals, axis: np.ndarray) -> None:
    """The two best classes, the residual from the first, and what decided between them."""
    top, middle, bottom = panels
    sides = (rivals.evidence.clip(min=0), rivals.evidence.clip(max=0))
    for rank, (name, colour) in enumerate(zip(rivals.names, COLOURS, strict=True)):
        label = f"{name} ({rivals.probabilities[rank]:.0%})"
        top.plot(axis, rivals.curves[rank], color=colour, linewidth=1, alpha=0.85, label=label)
        bottom.fill_between(axis, sides[rank], color=colour, linewidth=0)
        corner = {"color": colour, "size": 8, "ha": "right", "va": "center"}
        bottom.text(0.99, (0.87, 0.11)[rank], f"for {name}", corner, transform=bottom.transAxes)
    middle.axhline(0, color=COLOURS[0], linewidth=0.8)
    middle.plot(axis, 100 * rivals.residual, "k", linewidth=0.6)
    for panel, values, room in ((middle, 100 * rivals.residual, 0.05), (bottom, rivals.evidence, 0.35)):
        low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
        margin = room * (high - low) or room
        panel.set_ylim(low - margin, high + margin)


def _flux_axis(axes: Axes, portrait: Portrait) -> None:
    """Logarithmic where the flux spans decades, as a G star's ultraviolet does."""
    axes.set_ylabel(portrait.flux_label)
    values = portrait.on_grid[np.isfinite(portrait.on_grid)]
    if not len(values):
        values = np.append(portrait.flux[np.isfinite(portrait.flux)], 0)
    low, high = np.quantile(values, 0.03), values.max()
    if not portrait.is_asteroid and high > max(20 * low, 0):
        axes.set_ylim(max(low, 1e-4 * high) / 3, 4 * high)
        axes.set_yscale("log", nonpositive="mask")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    else:
        room = 0.02 * abs(high) or 0.02
        axes.set_yscale("linear")
        axes.set_ylim(values.min() - 0.3 * (high - low) - room, high + 0.25 * (high - low) + room)
