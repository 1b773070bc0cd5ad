"""Spectra without labels, mapped: by their own shapes, or by a model's features."""

import os
from pathlib import Path

import numpy as np
import torch
from astropy.table import Table
from numpy.typing import ArrayLike

from spectaxon.classifier import shipped
from spectaxon.classifier.classifier import Classifier
from spectaxon.classifier.descriptions import described
from spectaxon.classifier.noise import noise_levels
from spectaxon.classifier.results import origin_columns, to_table
from spectaxon.drawing.figures import FORMATS
from spectaxon.errors import SpectaxonError
from spectaxon.mapping.layout import lay_out
from spectaxon.mapping.picture import draw_map
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.grids import fitted_grid
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.preprocess.samples import Samples
from spectaxon.reading.sources import Source, batches
from spectaxon.spectrum import Spectra

MOST_PIXELS = 400
MOST_VALUES = 2**27  # of all objects on the grid
LEAST_OBJECTS = 5
LEAST_COVERAGE = 0.5
SOFTENING = 0.1  # of the mean flux; above it, differences are ratios


def map_spectra(
    source: Source,
    flux: ArrayLike | None = None,
    *,
    model: Classifier | str | os.PathLike[str] | None = None,
    clusters: int = 12,
    seed: int = 0,
    plot: str | os.PathLike[str] | None = None,
    **options: object,
) -> Table:
    """A row per object with `x`, `y`, `cluster` and `outlier`, from what `Classifier.classify` takes.

    With a `model`, its `embed` is mapped in place of the spectra. `plot` is the figure's file, PNG or PDF.
    """
    if not 1 <= clusters <= 100 or not 0 <= seed < 2**32:
        raise SpectaxonError("clusters must be 1 to 100, and the seed 0 or more")
    if plot and Path(plot).suffix[1:].lower() not in FORMATS:
        raise SpectaxonError(f"cannot draw {plot}: end its name with .png or .pdf")
    classifier = model if model is None or isinstance(model, Classifier) else shipped.load(model)
    about, on_grid, noise, features = _gather(source, flux, options, classifier)

    coverage = on_grid.good.float().mean(1).numpy()
    flags, first, last = about.pop("flags"), *on_grid.wavelength[[0, -1]].tolist()
    flags[(flags == "") & (coverage < LEAST_COVERAGE)] = (
        f"coverage: needs data in half of {first:.0f}-{last:.0f} Å, as most have"
    )
    flags[(flags == "") & (on_grid.mean(on_grid.flux)[:, 0] <= 0).numpy()] = "no positive signal"
    rows = np.flatnonzero(flags == "")
    if len(rows) < LEAST_OBJECTS:
        raise SpectaxonError(
            f"a map needs {LEAST_OBJECTS} usable spectra of one range, and there are {len(rows)}"
        )
    on_grid = on_grid[torch.from_numpy(rows)]
    if features is None:
        level = (on_grid.flux / SOFTENING).asinh()
        values = (level - on_grid.mean(level)).numpy()
        layout = lay_out(values, on_grid.good.numpy(), noise[rows], clusters, seed)
    else:
        layout = lay_out(features[rows], np.isfinite(features[rows]), None, clusters, seed)

    found = {key: np.full(len(flags), np.nan, "f4") for key in ("x", "y", "outlier")}
    found["x"][rows], found["y"][rows], found["outlier"][rows] = *layout.place[:, :2].T, layout.outlier
    cluster = np.zeros(len(flags), int)
    cluster[rows] = layout.cluster
    columns = {
        "name": about.pop("name"),
        "file": about.pop("file"),
        "x": found["x"],
        "y": found["y"],
        "cluster": cluster,
    }
    table = to_table(
        [columns | {"outlier": found["outlier"], "coverage": coverage} | about | {"flags": flags}]
    )
    if plot:
        draw_map(Path(plot), layout, on_grid, np.asarray(table["name"])[rows])
    return described(table, {classifier.name: classifier.checksum} if classifier else {})


def _gather(
    source: Source, flux: ArrayLike | None, options: dict[str, object], classifier: Classifier | None
) -> tuple[dict[str, np.ndarray], Batch, np.ndarray, np.ndarray | None]:
    """The objects' own columns, their spectra on one grid, their stated noise, and a model's features."""
    spectra = Spectra.concatenate(list(batches(source, flux, options)))
    if not spectra.good.any():
        raise SpectaxonError(f"no spectrum could be read: {spectra.problem[0] or 'there is no usable data'}")
    pipeline = Pipeline(
        grid=fitted_grid({"name": "resample"}, spectra, MOST_PIXELS), steps={}, min_coverage=0
    )
    if len(spectra) * pipeline.n_inputs > MOST_VALUES:
        raise SpectaxonError(
            f"more than the limit of {MOST_VALUES // pipeline.n_inputs:,} such spectra: map a sample"
        )
    on_grid, noise = [], []
    for chunk in spectra.chunks(least_length=pipeline.n_inputs):
        samples = Samples.of(chunk)
        on_grid.append(pipeline.on_grid(chunk, samples).float())
        _, stated = noise_levels(samples, *pipeline.range)
        per_pixel = np.sqrt(np.maximum(samples.length / pipeline.n_inputs, 1))
        noise.append(np.nan_to_num(stated, posinf=0) / per_pixel)
    about = {"name": spectra.name, "file": spectra.file, "flags": spectra.problem.copy()} | origin_columns(
        spectra
    )
    return (
        about,
        Batch.concatenate(on_grid),
        np.concatenate(noise),
        classifier.embed(spectra) if classifier else None,
    )
