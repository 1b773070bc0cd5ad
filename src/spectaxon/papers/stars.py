"""The analysis of Vieira & Ponz 1995: Tables 1-3, Eqs. 7 and 8, and Figures 1 and 3-5."""

from collections.abc import Sequence

import numpy as np
import torch
from astropy.table import Table

from spectaxon.classifier.classifier import Classifier
from spectaxon.evaluation.metrics import Scores, plain_scores
from spectaxon.evaluation.report import Report
from spectaxon.models.heads.ordered import Ordered
from spectaxon.preprocess.reddening import Deredden, bump_index
from spectaxon.reading.labelled import Labelled
from spectaxon.spectrum import Spectra

LABEL, DISTANCE, NETWORK = "label", "metric distance", "network"
OUTSIDE_BASELINE = ("model", "seed", "trainer", "callbacks", "logger")  # settings that cannot move it


def analyse(
    report: Report,
    classifier: Classifier,
    head: Ordered,
    atlas: list[Labelled],
    results: dict[str, Table],
    metrics: Scores,
) -> Scores:
    """Reports on each method's `results`, the run's own last. Returns the figures for `metrics.json`.

    `atlas` is the training set and then the test set, if there is one. The results are for its last part.
    """
    texts, own = atlas[-1].labels[head.name], list(results)[-1]
    types = {LABEL: head.label_values(texts)}
    for method, table in results.items():
        types[method] = np.asarray(table["subtype"], float)
    pairs = [(method, LABEL) for method in results]
    if len(results) > 1:
        pairs.append((own, DISTANCE))

    report.table("Table 1: network configurations", table_1([metrics], []))
    report.table("Table 2: comparative performance", _table_2(head, results, texts, pairs))
    far = np.abs(types[own] - types[LABEL]) > 2
    outliers = results[own]["name", "label", "class", "subtype", "probability"][far]
    if len(results) > 1:
        outliers[DISTANCE] = results[DISTANCE]["class"][far]
    report.table(f"{far.sum()} stars are more than 2 subclasses off", outliers)
    _correlations(report, types, pairs, head)
    _deviations(report, types)
    if any(isinstance(step, Deredden) for step in classifier.preprocess.steps):
        _dereddening(report, classifier, atlas[0])
    return {"n_over_2": int(far.sum())} | _priors(report, classifier, head, atlas)


def table_1(runs: Sequence[Scores], swept: Sequence[str]) -> Table:
    """A row for each run's metrics, with its values of the `swept` settings; then the metric distance."""
    rows = []
    for run in runs:
        rows.append(_row(run["model"], [run["overrides"].get(key, "") for key in swept], run))
    for run in runs:
        if "metric_distance" in run:
            settings = [
                "" if key.startswith(OUTSIDE_BASELINE) else run["overrides"].get(key, "") for key in swept
            ]
            baseline = _row(DISTANCE, settings, run["metric_distance"])
            if baseline not in rows:
                rows.append(baseline)
    names = ["hidden nodes", *swept, "stars", "r", "σ", "σ, 95%", "exact", "members' r", "members' σ"]
    table = Table(rows=rows, names=names)
    return table if any(table["members' σ"]) else table[names[:-2]]


def _row(name: str, settings: list[str], scores: Scores) -> list[str]:
    def shown(key: str) -> str:
        return "" if scores.get(key) is None else f"{scores[key]:.3f}"

    interval = " to ".join(f"{end:.2f}" for end in scores["intervals"].get("sigma", []))
    row = [
        name,
        *settings,
        str(scores["n_test"]),
        shown("r"),
        shown("sigma"),
        interval,
        f"{scores['top1']:.1%}",
    ]
    for key in ("r", "sigma"):
        row.append(f"{shown(f'{key}_mean')} ± {shown(f'{key}_spread')}" if f"{key}_mean" in scores else "")
    return row


def _table_2(
    head: Ordered, results: dict[str, Table], texts: np.ndarray, pairs: list[tuple[str, str]]
) -> Table:
    """Against another method, that method's classes take the labels' place."""
    rows = []
    for method, reference in pairs:
        labels = texts if reference == LABEL else np.asarray(results[reference]["class"])
        known = labels != ""
        if known.any():
            scores = plain_scores(results[method][known], labels[known], head)
            rows.append((f"{method} vs. {reference}", scores["sigma"], scores["r"], f"{scores['top1']:.1%}"))
    return Table(rows=rows, names=["comparison", "σ", "r", "exact"])


def _correlations(
    report: Report, types: dict[str, np.ndarray], pairs: list[tuple[str, str]], head: Ordered
) -> None:
    values, ticks = head.taxonomy.values, _ticks(head)
    size = (1 + 3.4 * len(pairs), 4)
    with report.figure("figure3_correlation", "Results of classification", len(pairs), size) as panels:
        for axes, (one, other) in zip(panels, pairs, strict=True):
            axes.plot([values[0], values[-1]], [values[0], values[-1]], color="0.7", linewidth=1)
            axes.plot(types[other], types[one], "o", markersize=4, alpha=0.5)
            axes.set(xlabel=other, ylabel=one)
            axes.set_xticks(values[ticks], head.taxonomy.classes[ticks])
            axes.set_yticks(values[ticks], head.taxonomy.classes[ticks])


def _ticks(head: Ordered) -> slice:
    return slice(None, None, 10 if head.size > 30 else 5)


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
    title = f"{train.spectra.name[row]} ({train.labels['class'][row]}) before and after Eq. 1's correction"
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
def _priors(report: Report, classifier: Classifier, head: Ordered, parts: list[Labelled]) -> Scores:
    """Eqs. 7 and 8 on the whole atlas: do the outputs behave as probabilities?"""
    classes, raw = head.taxonomy.classes, head.outputs == "sigmoid"
    pieces = []
    for chunk in classifier.chunks(Spectra.concatenate([part.spectra for part in parts])):
        batch = classifier.prepare(chunk)
        if raw:
            inputs = classifier.preprocess.inputs(batch)
            pieces.append(classifier.model(inputs.flux, inputs.good)[head.name].sigmoid().mean(0))
        else:
            pieces.append(classifier(batch)[head.name])
    outputs = torch.cat(pieces).cpu().numpy()
    accepts = head.taxonomy.read(np.concatenate([part.labels[head.name] for part in parts])).accepts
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
        axes.set_xticks(range(len(classes))[_ticks(head)], classes[_ticks(head)])
        axes.legend()
    if not raw:  # other models' outputs sum to 1 by construction
        return {}
    sums = outputs.sum(1)
    report.say(f"\nEq. 7: the outputs sum to {sums.mean():.2f} ± {sums.std():.2f} over {len(sums)} stars.")
    return {"output_sum": float(sums.mean()), "output_sum_sd": float(sums.std())}
