"""A map's figure: the objects, each cluster's mean spectrum, and the oddest spectra."""

import warnings
from pathlib import Path

import numpy as np

from spectaxon.drawing.figures import class_style, figure
from spectaxon.evaluation.report import printable
from spectaxon.mapping.layout import Layout
from spectaxon.preprocess.batch import Batch

ODDEST = 6


def draw_map(path: Path, layout: Layout, on_grid: Batch, names: np.ndarray) -> None:
    """`on_grid` and `names` are those of the layout's objects."""
    axis, flux, good = on_grid.wavelength.numpy(), on_grid.flux.numpy(), on_grid.good.numpy()
    title = f"A map of {len(names):,} spectra"
    with (
        warnings.catch_warnings(action="ignore"),
        figure(path, title, 1, 3, size=(14, 5.2)) as (places, means, odd),
    ):
        size = float(np.clip(150 / len(names) ** 0.5, 1, 5))
        for cluster in np.unique(layout.cluster):
            members, style = layout.cluster == cluster, class_style(cluster - 1)
            places.plot(
                *layout.place[members, :2].T,
                linestyle="",
                markersize=size,
                markeredgewidth=0,
                rasterized=True,
                **style,
            )
            mean = flux[members].sum(0) / good[members].sum(0)
            means.plot(axis, mean, color=style["color"], linewidth=1, label=f"{cluster} ({members.sum():,})")
        for rank, row in enumerate(np.argsort(-layout.outlier)[:ODDEST]):
            curve = np.where(good[row], flux[row], np.nan)
            odd.plot(
                axis,
                0.75 * (curve - np.nanmin(curve)) / (np.nanmax(curve) - np.nanmin(curve)) - rank,
                "k",
                linewidth=0.6,
            )
            label = f"{'abcdef'[rank]}: {printable(names[row])[:40]} (outlier {layout.outlier[row]:.1f})"
            odd.text(axis[0], 0.8 - rank, label, size=8, color="firebrick")
            places.annotate("abcdef"[rank], tuple(layout.place[row, :2]), color="firebrick", weight="bold")
        places.set(title="Objects by cluster", xlabel="x", ylabel="y")
        means.set(title="Mean spectra", xlabel="wavelength (Å)", ylabel="value over its mean")
        means.legend(title="cluster (objects)", ncols=3, fontsize=7, loc="upper center")
        means.set_ylim(top=means.get_ylim()[1] + 0.3 * np.ptp(means.get_ylim()))
        odd.set(title="The oddest, each on its own scale", xlabel="wavelength (Å)", yticks=[])
