"""Classifying out of fold, and degrading spectra by simulation."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from astropy.convolution import Gaussian1DKernel, convolve
from astropy.table import vstack

import spectaxon
from spectaxon.data.dataset import FOLDS
from spectaxon.drawing.figures import figure
from spectaxon.storage import bundled
from spectaxon.training.config import compose
from spectaxon.training.run import load_dataset

FIGURES = Path(__file__).resolve().parents[2] / "docs" / "figures"
RUNS = Path("outputs/shipped")
DRAWS = 2
rng = np.random.default_rng(0)


def dataset_of(name):
    return load_dataset(compose(*yaml.safe_load((bundled("checkpoints") / f"{name}.yaml").read_text())))


def out_of_fold(name):
    """What classifies versions of the training spectra; those, with labels; and the heads."""
    dataset = dataset_of(name)
    models, folds = (
        [spectaxon.load(RUNS / name / f"fold-{fold}") for fold in range(FOLDS)],
        dataset.fold_numbers(),
    )
    order = np.argsort(np.argsort(folds, kind="stable"))

    def classify(spectra):
        return vstack([model.classify(spectra[folds == i]) for i, model in enumerate(models)])[order]

    return classify, dataset.train, models[0].heads


def each(spectra, change):
    """`change` takes one object's wavelengths and flux, and returns its new flux and which samples stay."""
    changed = [change(one.wavelength[one.good], one.flux[one.good]) for one in spectra]
    flux, good = spectra.flux.copy(), spectra.good.copy()
    flux[spectra.good] = np.concatenate([values for values, _ in changed])
    good[spectra.good] = np.concatenate([np.broadcast_to(kept, values.shape) for values, kept in changed])
    return replace(spectra, flux=flux, good=good)


def noisy(ratio):
    return lambda axis, flux: (flux + flux.mean() / ratio * rng.normal(size=len(flux)), True)


def blurred(width):
    def blur(axis, flux):
        kernel = Gaussian1DKernel(width / 2.355 / np.median(np.diff(axis)))
        return convolve(flux, kernel, boundary="extend"), True

    return blur


def missing(share):
    """In whole stretches, each a twentieth of the range: single pixels would just be bridged."""
    return lambda axis, flux: (
        flux,
        rng.permutation(20)[np.arange(len(axis)) * 20 // len(axis)] >= 20 * share,
    )


def degradation(name, title, methods, spectra, error, settings):
    """`settings` has the signal-to-noise ratios, the widths, and the y axis's label."""
    ratios, widths, label = settings
    panels = [
        ("signal-to-noise ratio of the added noise, per sample", noisy, ratios, "log"),
        ("resolution (FWHM of the added blur, Å)", blurred, widths, "log"),
        ("share of the range that is missing", missing, [0, 0.1, 0.2, 0.3, 0.5, 0.7], "linear"),
    ]
    with figure(FIGURES / f"{name}.png", title, 2, 3, size=(12, 6)) as axes:
        for top, bottom, (axis, change, values, scale) in zip(axes[:3], axes[3:], panels, strict=True):
            cases = [[each(spectra, change(value)) for _ in range(DRAWS)] for value in values]
            for (method, classify), style in zip(methods.items(), ("o-", "s-", "x--"), strict=False):
                tables = [vstack([classify(draw) for draw in draws]) for draws in cases]
                declined = np.array([np.mean(table["class"] == "") for table in tables])
                errors = [
                    error(table) if share < 0.8 else np.nan
                    for table, share in zip(tables, declined, strict=True)
                ]
                top.plot(values, errors, style, label=method)
                bottom.plot(values, 100 * declined, style)
            top.set(xscale=scale, ylabel=label, ylim=(0, 1.1 * top.get_ylim()[1]))
            bottom.set(xscale=scale, xlabel=axis, ylabel="declined (%)", ylim=(-3, 103))
            top.set_xlim(bottom.get_xlim())
            for panel in (top, bottom):
                panel.set_xticks(values, map(str, values))
                panel.minorticks_off()
        axes[0].legend()
