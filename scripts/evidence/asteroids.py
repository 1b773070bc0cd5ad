"""The asteroid models within their surveys, across surveys, and on Gaia's families."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import DRAWS, degradation, each, noisy, out_of_fold, rng

import spectaxon
from spectaxon.data.dataset import data_folder
from spectaxon.data.gaia import read_all
from spectaxon.data.sets import load_named
from spectaxon.evaluation.metrics import score

MODELS = ("bus", "demeo", "mahlke", "gaia-dr3", "gaia-dr3-mahlke", "bus-rms", "tholen-rms", "demeo-rms")
FAMILIES = {"Vesta": ["V"], "Koronis": ["S", "Q"], "Themis": ["C", "B"]}
HEADER = (
    "| Objects | Top-1 | Top-3 | Balanced | By complex | Mean probability | Calibration error | Declined |"
)


def row(title, table, labelled, heads):
    scores = score(table, labelled, heads)
    shares = " | ".join(f"{scores[key]:.1%}" for key in ("top1", "top3", "balanced", "complex"))
    stated = np.nanmean(table["probability"])
    print(
        f"| {title} | {len(table):,} | {shares} | {stated:.2f} | {scores['ece']:.3f} | "
        f"{scores['n_declined']} |"
    )


def fainter(spectra, level):
    """Each object's own pattern of errors, scaled to a median of `level`, is added to flux and errors."""
    typical = np.repeat([np.nanmedian(one.error) for one in spectra], spectra.length)
    sigma = level * np.nan_to_num(spectra.error / typical, nan=1).clip(max=10)
    return replace(
        spectra, flux=spectra.flux + sigma * rng.normal(size=len(sigma)), error=np.hypot(spectra.error, sigma)
    )


def within_surveys(runs):
    def beyond(spectra, first):
        return replace(spectra, good=spectra.good & (spectra.wavelength >= first))

    smass, gaia, mithneos, mahlke = (runs[name][1].spectra for name in ("bus", "gaia-dr3", "demeo", "mahlke"))
    with (data_folder() / "mithneos" / "labels.csv").open() as file:
        source = {entry["file"]: entry["source"] for entry in csv.DictReader(file)}
    demeos = np.array([source[Path(file).name] == "DeMeo 2009" for file in mithneos.file])
    full_range = mahlke.count(mahlke.good) == mahlke.length
    everyone = slice(None)
    variants = {
        "bus": {
            "noise of 0.03 per sample added (simulated)": (each(smass, noisy(1 / 0.03)), everyone),
            "from 0.5 µm": (beyond(smass, 5000), everyone),
        },
        "demeo": {
            "DeMeo's own": (mithneos, demeos),
            "DeMeo's own, from 0.8 µm": (beyond(mithneos, 8000), demeos),
        },
        "mahlke": {"the full range": (mahlke, full_range)},
        "gaia-dr3": {"noise of 0.07 added (simulated)": (fainter(gaia, 0.07), everyone)},
    }
    print(f"\n| Model {HEADER}\n" + "|---" * 9 + "|")
    for name, (classify, labelled, heads) in runs.items():
        row(f"`{name}`", classify(labelled.spectra), labelled, heads)
        for title, (spectra, rows) in variants.get(name, {}).items():
            row(f"`{name}`, {title}", classify(spectra)[rows], labelled[rows], heads)


def across_surveys():
    print(f"\n| On PRIMASS {HEADER}\n" + "|---" * 9 + "|")
    for name in ("bus", "bus-rms"):
        model = spectaxon.load(name)
        primass = load_named("primass", model.taxonomy).train
        table = model.classify(primass.spectra)
        covered = ~np.char.startswith(np.asarray(table["flags"]), "coverage")
        row(f"`{name}`", table[covered], primass[covered], model.heads)


def families():
    spectra, numbers = read_all(data_folder())
    with (data_folder() / "tables" / "gaia_families.csv").open() as file:
        listed = {int(entry["number"]): entry["family"] for entry in csv.DictReader(file)}
    family = np.array([listed.get(number, "") for number in numbers])
    classes = np.asarray(spectaxon.load("gaia-dr3-mahlke").classify(spectra)["class"])
    print(f"\n`gaia-dr3-mahlke` answers for {np.mean(classes != ''):.1%} of DR3.")
    for name, expected in FAMILIES.items():
        members = classes[(family == name) & (classes != "")]
        print(
            f"{name}: {np.isin(members, expected).mean():.1%} of {len(members):,} are {' or '.join(expected)}"
        )


def asteroids():
    runs = {name: out_of_fold(name) for name in MODELS}
    within_surveys(runs)
    across_surveys()
    families()
    smass = runs["bus"][1]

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
