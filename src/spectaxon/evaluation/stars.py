"""The analysis of Vieira & Ponz 1995: Tables 1-3, Eqs. 7 and 8, and Figures 1 and 3-5."""

from collections.abc import Sequence

import numpy as np
import torch
from astropy.table import Table

from spectaxon.classifier import Classifier
from spectaxon.evaluation.metrics import Scores, subtype_scores
from spectaxon.evaluation.report import Report
from spectaxon.models.mlp import MLP
from spectaxon.preprocess.reddening import Deredden, bump_index
from spectaxon.reading.labels import Labelled
from spectaxon.spectrum import Spectra

LABEL, DISTANCE = "label", "metric distance"


def analyse(
    report: Report,
    classifier: Classifier,
    train: Labelled,
    test: Labelled | None,
    table: Table,
    distance: Table | None,
    metrics: Scores,
) -> Scores:
    """`table` holds the run's results on `test`, and `distance` those of the metric distance."""
    classes = classifier.taxonomy.classes
    own = "network" if isinstance(classifier.model, MLP) else DISTANCE
    types = {LABEL: (test or train).labels.position}
    if distance:
        types[DISTANCE] = np.asarray(distance["subtype"], float)
    types[own] = np.asarray(table["subtype"], float)
    pairs = [(method, LABEL) for method in types if method != LABEL] + [(own, DISTANCE)] * bool(distance)

    report.table("Table 1: network configurations", table_1([metrics], []))
    report.table("Table 2: comparative performance", _table_2(types, pairs))
    far = np.abs(types[own] - types[LABEL]) > 2
    outliers = table["name", "label", "class", "subtype", "probability"][far]
    if distance:
        outliers[DISTANCE] = distance["class"][far]
    report.table(f"{far.sum()} stars are more than 2 subclasses off", outliers)
    _correlations(report, types, pairs, classes)
    _deviations(report, types)
    if any(isinstance(step, Deredden) for step in classifier.preprocess.steps):
        _dereddening(report, classifier, train)
    return {"n_over_2": int(far.sum())} | _priors(report, classifier, [train, test] if test else [train])


def table_1(runs: Sequence[Scores], swept: Sequence[str]) -> Table:
    """A row per run, then the metric distance."""

    def shown(scores: Scores, key: str, digits: int) -> str:
        return "" if scores.get(key) is None else f"{scores[key]:.{digits}f}"

    def row(name: str, scores: Scores, settings: list[str]) -> list[str]:
        spreads = [
            f"{shown(scores, f'{key}_mean', 3)} ± {shown(scores, f'{key}_spread', 3)}"
            for key in ("r", "sigma")
        ]
        spreads = spreads if scores.get("members", 1) > 1 else ["", ""]
        return [
            name,
            *settings,
            str(scores["n_test"]),
            shown(scores, "r", 3),
            shown(scores, "sigma", 3),
            f"{scores['top1']:.1%}",
            *spreads,
        ]

    rows = [row(run["model"], run, [run["overrides"].get(key, "") for key in swept]) for run in runs]
    baselines = [
        (run["metric_distance"], run.get("overrides", {})) for run in runs if "metric_distance" in run
    ]
    for scores, overrides in baselines:
        # Only the settings outside the network can move the baseline.
        line = row(
            DISTANCE,
            scores,
            ["" if key.startswith(("model", "seed", "trainer")) else overrides.get(key, "") for key in swept],
        )
        rows += [line] * (line not in rows)
    table = Table(
        rows=rows, names=["hidden nodes", *swept, "stars", "r", "σ", "exact", "members' r", "members' σ"]
    )
    return table if any(table["members' σ"]) else table[table.colnames[:-2]]


def _table_2(types: dict[str, np.ndarray], pairs: list[tuple[str, str]]) -> Table:
    rows = []
    for one, other in pairs:
        both = np.isfinite(types[one] + types[other])
        scores = subtype_scores(types[one][both], types[other][both])
        exact = np.mean(np.abs(types[one].round() - types[other]) < 1)
        rows.append((f"{one} vs. {other}", scores["sigma"], scores["r"], f"{exact:.1%}"))
    return Table(rows=rows, names=["comparison", "σ", "r", "exact"])


def _ticks(classes: list[str]) -> tuple[range, list[str]]:
    return range(0, len(classes), 10), classes[::10]


def _correlations(
    report: Report, types: dict[str, np.ndarray], pairs: list[tuple[str, str]], classes: list[str]
) -> None:
    size = (1 + 3.4 * len(pairs), 4)
    with report.figure("figure3_correlation", "Results of classification", len(pairs), size) as panels:
        for axes, (one, other) in zip(panels, pairs, strict=True):
            axes.plot([0, len(classes)], [0, len(classes)], color="0.7", linewidth=1)
            axes.plot(types[other], types[one], "o", markersize=4, alpha=0.5)
            axes.set(xlabel=other, ylabel=one)
            axes.set_xticks(*_ticks(classes))
            axes.set_yticks(*_ticks(classes))


def _deviations(report: Report, types: dict[str, np.ndarray]) -> None:
    misses = {method: values - types[LABEL] for method, values in types.items() if method != LABEL}
    reach = np.ceil(np.nanmax(np.abs([*np.concatenate(list(misses.values())), 4])))
    edges = np.arange(-reach - 0.5, reach + 1)
    with report.figure("figure4_deviations", "Classification discrepancies") as (axes,):
        for method, miss in misses.items():
            axes.stairs(np.histogram(miss, edges)[0], edges, label=method, linewidth=1.8, alpha=0.8)
        axes.set(xlabel="result − label (subclasses)", ylabel="stars")
        axes.legend()


def _dereddening(report: Report, classifier: Classifier, train: Labelled) -> None:
    """Of the most reddened training star."""
    batch = classifier.preprocess.on_grid(train.spectra)
    row = int(bump_index(batch).nan_to_num(-9).argmax())
    observed = batch[row : row + 1]
    kept = np.isin(observed.wavelength.cpu(), classifier.preprocess(observed).wavelength.cpu())
    title = f"{train.spectra.name[row]} ({train.labels.text[row]}) before and after Eq. 1's correction"
    with report.figure("figure1_dereddening", title) as (axes,):
        for name, one in (("observed", observed), ("dereddened", Deredden()(observed))):
            flux = torch.where(one.good, one.flux / one.mean(one.flux), torch.nan)[0].cpu()
            axes.plot(one.wavelength.cpu(), flux, linewidth=0.7, label=name)
        axes.plot(
            observed.wavelength.cpu(), np.where(kept, 0, np.nan), "k", linewidth=3, label="selected range"
        )
        axes.set(xlabel="wavelength (Å)", ylabel="flux / mean flux")
        axes.legend()


@torch.no_grad()
def _priors(report: Report, classifier: Classifier, parts: list[Labelled]) -> Scores:
    """Eqs. 7 and 8 on the whole atlas: do the outputs behave as probabilities?"""
    classes, model = classifier.taxonomy.classes, classifier.model
    batch = classifier.prepare(Spectra.concatenate([part.spectra for part in parts]))
    raw = isinstance(model, MLP) and model.paper
    outputs = (
        (model(batch.flux, batch.good).sigmoid().mean(0) if raw else classifier.predict(batch).probability)
        .cpu()
        .numpy()
    )
    accepts = np.concatenate([part.labels.accepts for part in parts])
    atlas, estimated = (accepts / accepts.sum(1, keepdims=True)).mean(0), outputs.mean(0, float)

    starts = np.arange(0, len(classes), 5)
    groups = ["-".join(dict.fromkeys((classes[i], classes[i : i + 5][-1]))) for i in starts]
    shares = {
        "class": groups,
        "atlas": np.add.reduceat(atlas, starts),
        "model": np.add.reduceat(estimated, starts),
    }
    report.table("Table 3: probability distributions (Eq. 8)", Table(shares))
    with report.figure("figure5_priors", "Distribution of spectral classes") as (axes,):
        edges = np.arange(len(classes) + 1) - 0.5
        axes.stairs(atlas, edges, fill=True, alpha=0.4, label="labels")
        axes.stairs(estimated, edges, linewidth=1.5, label="mean output (Eq. 8)")
        axes.set(xlabel="spectral type", ylabel="probability")
        axes.set_xticks(*_ticks(classes))
        axes.legend()
    if not raw:  # other models' outputs sum to 1 by construction
        return {}
    sums = outputs.sum(1)
    report.say(f"\nEq. 7: the outputs sum to {sums.mean():.2f} ± {sums.std():.2f} over {len(sums)} stars.")
    return {"output_sum": float(sums.mean()), "output_sum_sd": float(sums.std())}
