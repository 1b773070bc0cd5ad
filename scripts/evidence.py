"""Draws the docs' figures, and prints the tables of docs/results.md that no single run writes.

    python scripts/build_checkpoints.py && python scripts/evidence.py

Asteroids are classified by the cross-validation folds that the first script leaves in outputs/shipped/,
so no model is shown an object that it was trained on.
"""

import logging
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from astropy.convolution import Gaussian1DKernel, convolve
from astropy.table import vstack
from build_checkpoints import MODELS, RUNS

import spectaxon
from spectaxon import Spectra
from spectaxon.data.dataset import FOLDS
from spectaxon.evaluation.metrics import score
from spectaxon.evaluation.report import figure
from spectaxon.models.heads import statistics
from spectaxon.preprocess.reddening import seaton, transmission
from spectaxon.training.config import compose
from spectaxon.training.fit import fit
from spectaxon.training.run import load_dataset

FIGURES = Path(__file__).resolve().parents[1] / "docs" / "figures"
IN_COMPOSITES = ("10 LAC", "MU COL", "HD 3360 (zeta Cas)", "ETA UMA", "HD 103287 (gamma UMa)", "HD60753")
NEARBY = ("SIRIUS", "ETA UMA", "HD 103287 (gamma UMa)", "18 SCO")
DRAWS = 5
rng = np.random.default_rng(0)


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


def star_row(title, subtype, label):
    subtype, label = subtype[np.isfinite(subtype)], label[np.isfinite(subtype)]
    counts = np.vstack(
        [np.ones(len(label)), rng.multinomial(len(label), np.ones(len(label)) / len(label), 2000)]
    )
    scores, cells = statistics.misses(subtype, np.ones(len(label)), label, counts), []
    for key in ("within68", "sigma"):
        low, high = np.percentile(scores[key][1:], [2.5, 97.5])
        cells.append(f"{scores[key][0]:.2f} ({low:.1f}–{high:.1f})")
    print(f"| {title} | {len(label)} | {cells[0]} | {cells[1]} | {scores['bias'][0]:+.2f} |")


def papers_method(*overrides):
    config = compose("data=iue", "trainer.enable_progress_bar=false", "logger=none", *overrides)
    with TemporaryDirectory() as folder:
        fitted = fit(config, load_dataset(config), Path(folder))
    return fitted.classifier.classify


def stars():
    test, iue = load_dataset(compose(*MODELS["iue"])).test, spectaxon.load("iue")
    papers = {"metric distance": papers_method("model=template"), "paper's 120×120 network": papers_method()}
    table, label = iue.classify(test.spectra), iue.main_head.label_values(test.labels["class"])
    subtype, full = np.array(table["subtype"], float), np.array(table["coverage"] > 0.95)
    print("| Method and stars | Stars | 68% within | σ | Bias |\n|---|---|---|---|---|")
    for name, classify in papers.items():
        star_row(
            f"{name.capitalize()}, full range",
            np.array(classify(test.spectra[full])["subtype"], float),
            label[full],
        )
    groups = {"full range": full, "one camera's range": ~full}
    groups["full range, without the six in the composites"] = full & ~np.isin(table["name"], IN_COMPOSITES)
    groups |= {f"all {letter} stars": label // 10 == i for i, letter in enumerate("OBAFG")}
    for name, rows in groups.items():
        star_row(f"`iue`, {name}", subtype[rows], label[rows])
    print(
        f"\nWithin subtype_err: {iue.card.scores['covered']:.0%}; declined: {iue.card.scores['n_declined']}."
    )

    added = rng.uniform(0, 1, len(test))
    law = seaton(torch.from_numpy(test.spectra.wavelength.clip(1000)))
    dimmed = (
        test.spectra.flux * transmission(torch.from_numpy(np.repeat(added, test.spectra.length)), law).numpy()
    )
    reddened = iue.classify(replace(test.spectra, flux=dimmed))
    for name, change in (
        ("E(B−V)", reddened["ebv"] - table["ebv"] - added),
        ("type", reddened["subtype"] - subtype),
    ):
        print(f"rms error in {name} under added reddening: {np.nanmean(change**2) ** 0.5:.3f}")
    print(
        "E(B−V) of nearby stars:",
        {str(row["name"]): f"{row['ebv']:.3f}" for row in table if row["name"] in NEARBY},
    )

    with figure(FIGURES / "stars.png", "The shipped model on 55 real test stars", size=(6.4, 4.6)) as (axes,):
        axes.plot([5, 48], [5, 48], color="0.75", linewidth=1)
        for name, rows in (("1150–3200 Å", full), ("one camera's range only", ~full)):
            axes.errorbar(
                label[rows],
                subtype[rows],
                table["subtype_err"][rows],
                fmt="o",
                markersize=4,
                elinewidth=0.8,
                alpha=0.8,
                label=name,
            )
        for ticks in (axes.set_xticks, axes.set_yticks):
            ticks(range(5, 50, 5), iue.taxonomy.classes[5:50:5])
        axes.set(xlabel="MK type, from optical spectra", ylabel="type from the ultraviolet")
        axes.legend()

    on_grid = iue.preprocess.grid.wavelength.numpy()
    axis = np.arange(on_grid[0] - 5, on_grid[-1] + 6, 2.0)
    fluxes = [np.interp(axis, one.wavelength[one.good], one.flux[one.good]) for one in test.spectra[full]]
    degradation(
        "degraded_stars",
        "The 21 full-range test stars at 2 Å per sample, degraded by simulation",
        {"iue": iue.classify} | papers,
        Spectra.from_arrays(axis, fluxes),
        lambda table: np.nanpercentile(np.abs(table["subtype"] - np.tile(label[full], DRAWS)), 68),
        ([1, 2, 5, 10, 30, 100], [5, 10, 20, 50, 100], "68% within (subclasses)"),
    )


def out_of_fold(name):
    dataset = load_dataset(compose(*MODELS[name]))
    models = [spectaxon.load(RUNS / name / f"fold-{fold}") for fold in range(FOLDS)]
    order = np.argsort(np.argsort(dataset.folds, kind="stable"))

    def classify(spectra):
        return vstack([model.classify(spectra[dataset.folds == i]) for i, model in enumerate(models)])[order]

    return classify, dataset.train, models[0].heads


def asteroid_row(title, table, labelled, heads):
    scores = score(table, labelled, heads)
    shares = " | ".join(f"{scores[key]:.1%}" for key in ("top1", "top3", "balanced", "complex"))
    print(f"| {title} | {len(table):,} | {shares} | {scores['ece']:.3f} | {scores['n_declined']} |")


def fainter(spectra, level):
    """Each object's own pattern of errors, scaled to a median of `level`, is added to flux and errors."""
    typical = np.repeat([np.nanmedian(one.error) for one in spectra], spectra.length)
    sigma = level * np.nan_to_num(spectra.error / typical, nan=1).clip(max=10)
    return replace(
        spectra, flux=spectra.flux + sigma * rng.normal(size=len(sigma)), error=np.hypot(spectra.error, sigma)
    )


def asteroids():
    runs = {name: out_of_fold(name) for name in MODELS if name != "iue"}
    smass, gaia = runs["bus"][1], runs["gaia-dr3"][1]
    changes = {
        "starting at 0.5 µm": lambda axis, flux: (flux, axis > 5000),
        "every fourth sample": lambda axis, flux: (flux, np.arange(len(axis)) % 4 == 0),
        "noise of 0.03 per sample added": noisy(1 / 0.03),
        "slope errors of 0.5% per 100 nm": lambda axis, flux: (
            flux * (1 + 5e-6 * rng.normal() * (axis - 5500)),
            True,
        ),
    }
    variants = {
        "bus": {title: each(smass.spectra, change) for title, change in changes.items()},
        "gaia-dr3": {f"noise of {level} added": fainter(gaia.spectra, level) for level in (0.03, 0.07)},
    }
    print("\n| Model | Objects | Top-1 | Top-3 | Balanced | By complex | Calibration error | Declined |")
    print("|---|---|---|---|---|---|---|---|")
    for name, (classify, *about) in runs.items():
        asteroid_row(f"`{name}`", classify(about[0].spectra), *about)
        for title, spectra in variants.get(name, {}).items():
            asteroid_row(f"`{name}`, {title} (simulated)", classify(spectra), *about)

    def wrong(table):
        answered = table["class"] != ""
        return 100 * np.mean((table["class"] != np.tile(smass.labels["class"], DRAWS))[answered])

    degradation(
        "degraded_asteroids",
        "SMASS II, cross-validated, degraded by simulation",
        {"bus": runs["bus"][0], "bus-rms (the paper's method)": runs["bus-rms"][0]},
        smass.spectra,
        wrong,
        ([5, 10, 20, 50, 100, 300], [50, 100, 200, 500, 1000], "wrong (% of those answered)"),
    )


if __name__ == "__main__":
    logging.disable(logging.INFO)
    stars()
    asteroids()
