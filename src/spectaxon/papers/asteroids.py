"""The analysis of Warell & Lagerkvist 2007: Table 1, the statistics of c, and Figures 1 and 2."""

import numpy as np
from astropy.table import Table

from spectaxon.classifier.classifier import Classifier
from spectaxon.drawing.figures import class_style
from spectaxon.evaluation.metrics import Scores
from spectaxon.evaluation.report import Report
from spectaxon.evaluation.targets import assigned_and_labelled, class_counts, confusion, ratio
from spectaxon.models.heads.categorical import Categorical
from spectaxon.reading.labelled import Labelled

# In C1M bands, by data set.
PUBLISHED = {
    "smass2": {"top1": 0.61, "top3": 0.93, "c_mean": 1.0025, "c_sd": 0.0093},
    "ecas": {"top1": 0.83, "top3": 0.98, "c_mean": 0.9999, "c_sd": 0.0239},
}


def beside_the_paper(report: Report, data: str, scores: Scores) -> None:
    """Adds the paper's figures beside ours, for a data set that it used."""
    if data in PUBLISHED:
        rows = [(key, theirs, scores.get(key, np.nan)) for key, theirs in PUBLISHED[data].items()]
        table = Table(rows=rows, names=["figure", "the paper", "this run"])
        table["the paper"].format = table["this run"].format = ".4f"
        report.table("Beside Warell & Lagerkvist 2007, whose figures are for the C1M bands", table)


def analyse(
    report: Report, classifier: Classifier, head: Categorical, scored: Labelled, table: Table
) -> Scores:
    """Reports on the result `table` of the `scored` objects. Returns the figures for `metrics.json`."""
    taxonomy, texts = head.taxonomy, scored.labels[head.name]
    classes = np.array(taxonomy.classes)
    ours, theirs = assigned_and_labelled(head, table, texts)

    per_class = class_counts(classes, ours, theirs)
    in_top_3 = np.bincount(theirs, head.hits(head.indices(table), texts).any(1), len(classes))
    per_class["top-3"] = ratio(in_top_3, np.asarray(per_class["labelled"]))
    report.table("Table 1: results by class", per_class)
    if taxonomy.complexes:
        complexes, complex_of = np.unique(taxonomy.complex_of, return_inverse=True)
        our_complex = np.where(ours < 0, -1, complex_of[ours])
        report.table("Totals by complex", class_counts(complexes, our_complex, complex_of[theirs]))
    scores: Scores = {}
    if "c" in table.colnames:
        scores = {"c_mean": float(np.nanmean(table["c"])), "c_sd": float(np.nanstd(table["c"]))}
        report.say(
            f"\nThe scale factor c: mean {scores['c_mean']:.4f}, standard deviation {scores['c_sd']:.4f}."
        )
    confusion(report, head, ours, theirs)
    answered = ours >= 0
    if answered.sum() > 2:
        points = _principal_components(classifier, scored[answered])
        labelled = taxonomy.read(texts[answered]).index
        scores |= _domains(report, classes, points, ours[answered], labelled)
    return scores


def compactness(points: np.ndarray, classes: np.ndarray) -> float:
    """The rms distance of points from their class's centre, over that from the centre of all."""
    within = 0.0
    for index in np.unique(classes):
        members = points[classes == index]
        within += np.square(members - members.mean(0)).sum()
    return float(np.sqrt(within / max(np.square(points - points.mean(0)).sum(), 1e-30)))


def _principal_components(classifier: Classifier, scored: Labelled) -> np.ndarray:
    batch = classifier.prepare(scored.spectra)
    flux, good = batch.flux.cpu().numpy(), batch.good.cpu().numpy()
    centred = np.where(good, flux - flux.sum(0) / np.maximum(good.sum(0), 1), 0)
    axes_of_variance = np.linalg.svd(centred, full_matrices=False)[2][:2]
    return centred @ (axes_of_variance * np.sign(axes_of_variance.sum(1, keepdims=True))).T


def _domains(
    report: Report, classes: np.ndarray, points: np.ndarray, assigned: np.ndarray, labelled: np.ndarray
) -> Scores:
    scores = {}
    for number, key, indices in ((1, "assigned", assigned), (2, "labelled", labelled)):
        scores[f"compactness_{key}"] = value = compactness(points, indices)
        title = f"Principal components, by {key} class (compactness {value:.3f})"
        with report.figure(f"figure{number}_{key}", title, size=(8, 6)) as (axes,):
            for i in np.unique(indices):
                members = points[indices == i]
                label = f"{classes[i]} ({len(members)})"
                axes.plot(*members.T, linestyle="", markersize=3.5, alpha=0.8, label=label, **class_style(i))
            low, high = axes.get_xlim()
            axes.set_xlim(low, high + 0.22 * (high - low))  # room for the legend
            axes.legend(loc="center right", fontsize=8, markerscale=1.6, labelspacing=0.35)
            axes.set(xlabel="first component", ylabel="second component")
    report.say(
        "\nCompactness (rms scatter within classes over that of all, in two components; less is tighter): "
        "{compactness_assigned:.3f} as assigned, {compactness_labelled:.3f} as labelled.".format(**scores)
    )
    return scores
