"""Photometric systems compared: how far apart the classes lie (the paper's Sect. 3), and under noise."""

import numpy as np
import torch
from astropy.table import Table

from spectaxon.classifier.classifier import Classifier
from spectaxon.evaluation.metrics import Scores
from spectaxon.evaluation.report import Report
from spectaxon.io.writing import write_table
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.curves import Curves
from spectaxon.preprocess.passbands import Passbands
from spectaxon.reading.labelled import Labelled

NOISE_LEVELS = (0.0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2)
NOISE_DRAWS = 10
REFERENCE_WIDTH = 1000.0  # Å


@torch.no_grad()
def compare(report: Report, systems: dict[str, Classifier], scored: Labelled, seed: int) -> Scores:
    """Reports on `systems`, a template classifier in each one's bands. Returns figures for `metrics.json`."""
    return _separation(report, systems) | _noise(report, systems, scored, seed)


def _head(classifier: Classifier) -> Categorical:
    assert isinstance(classifier.main_head, Categorical)
    return classifier.main_head


def _separation(report: Report, systems: dict[str, Classifier]) -> Scores:
    classes = np.array(_head(next(iter(systems.values()))).taxonomy.classes)
    first, second = np.triu_indices(len(classes), 1)
    pairs, rows = Table({"class_a": classes[first], "class_b": classes[second]}), []
    for name, classifier in systems.items():
        means = classifier.prototypes.prepared(classifier.preprocess)
        delta = classifier.model(means.flux, means.good).numpy()
        pairs[name] = apart = (delta + delta.T)[first, second] / 2
        closest = f"{classes[first[apart.argmin()]]}-{classes[second[apart.argmin()]]}"
        rows.append((name, len(means.wavelength), apart.mean(), np.median(apart), apart.min(), closest))
    table = Table(rows=rows, names=["system", "bands", "mean", "median", "least", "closest pair"])
    for key in ("mean", "median", "least"):
        table[key].format = ".4f"
    write_table(pairs, report.folder / "class_distances.csv")
    report.table(
        f"Sect. 3: rms distances between the {len(pairs)} class pairs (each is in class_distances.csv)", table
    )
    best = str(table["system"][np.argmax(table["mean"])])
    report.say(f"By the mean distance, {best} separates the classes best.")
    return {"best_system": best, "class_distance": {name: float(np.mean(pairs[name])) for name in systems}}


def _noise(report: Report, systems: dict[str, Classifier], scored: Labelled, seed: int) -> Scores:
    cases = {"the same noise in every band": False, "equal exposures: noise is for a 100 nm band": True}
    with report.figure("noise", "Accuracy against photometric noise", 2, (10, 4.4)) as panels:
        for axes, (case, photon_limited) in zip(panels, cases.items(), strict=True):
            table = Table({"noise": NOISE_LEVELS})
            for name, classifier in systems.items():
                table[name] = _accuracies(classifier, scored, photon_limited, seed)
                axes.plot(NOISE_LEVELS, table[name], "o-", label=name)
            axes.set(title=case, xlabel="relative noise per band", ylabel="top-1", ylim=(0, 1))
            axes.legend()
            report.table(f"Top-1 against relative noise, with {case}", table)
    return {"top1_at_equal_exposure": {name: table[name].tolist() for name in table.colnames}}


def _accuracies(classifier: Classifier, scored: Labelled, photon_limited: bool, seed: int) -> list[float]:
    grid, model = classifier.preprocess.grid, classifier.model
    assert isinstance(grid, Passbands | Curves) and isinstance(model, TemplateClassifier)
    clean = classifier.preprocess.on_grid(scored.spectra)
    per_band = (REFERENCE_WIDTH / grid.widths).sqrt() if photon_limited else 1.0
    draws = torch.randn(NOISE_DRAWS, *clean.flux.shape, generator=torch.Generator().manual_seed(seed))

    head, accuracies = _head(classifier), []
    for level in NOISE_LEVELS:
        shares = []
        for draw in draws:
            batch = classifier.preprocess(clean.with_flux(clean.flux * (1 + level * per_band * draw)))
            best = model.nearest(batch.flux, batch.good).numpy()
            shares.append(head.hits(best[:, None], scored.labels[head.name]).mean())
        accuracies.append(float(np.mean(shares)))
    return accuracies
