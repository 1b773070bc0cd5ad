"""The ultraviolet model on the test stars."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from common import DRAWS, FIGURES, degradation, rng

import spectaxon
from spectaxon import Spectra
from spectaxon.drawing.figures import figure
from spectaxon.models.heads import statistics
from spectaxon.preprocess.reddening import seaton, transmission
from spectaxon.training.config import compose
from spectaxon.training.fit import fit
from spectaxon.training.run import load_dataset

IN_COMPOSITES = ("10 LAC", "MU COL", "HD 3360 (zeta Cas)", "ETA UMA", "HD 103287 (gamma UMa)", "HD60753")
NEARBY = ("SIRIUS", "ETA UMA", "HD 103287 (gamma UMa)", "18 SCO")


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
    test, iue = load_dataset(compose("data=iue", "recipe=stars")).test, spectaxon.load("iue")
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
