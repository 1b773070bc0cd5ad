"""The analysis of Warell & Lagerkvist 2007: Table 1, the statistics of c, and Figures 1 and 2."""

import numpy as np
from astropy.table import Table

from spectaxon.classifier import Classifier
from spectaxon.evaluation.metrics import Scores, class_indices, hits
from spectaxon.evaluation.report import Report
from spectaxon.reading.labels import Labelled


def analyse(report: Report, classifier: Classifier, scored: Labelled, table: Table) -> Scores:
    taxonomy = classifier.taxonomy
    indices = class_indices(table, taxonomy)
    ours, right = indices[:, 0], hits(indices, scored.labels)
    # Where a compound label lists our class, that is the label's class.
    theirs = np.where(right[:, 0], ours, scored.labels.index)
    classes = np.array(taxonomy.classes)

    per_class = _counts(classes, ours, theirs)
    in_top_3 = np.bincount(theirs, right.any(1), len(classes))
    per_class["top-3"] = _ratio(in_top_3, np.asarray(per_class["labelled"]))
    report.table("Table 1: results by class", per_class)
    if taxonomy.complexes:
        complexes, of_class = np.unique(taxonomy.complex_of, return_inverse=True)
        report.table(
            "Totals by complex", _counts(complexes, np.where(ours < 0, -1, of_class[ours]), of_class[theirs])
        )
    scores: Scores = {}
    if "c" in table.colnames:
        scores = {"c_mean": float(np.nanmean(table["c"])), "c_sd": float(np.nanstd(table["c"]))}
        report.say(
            f"\nThe scale factor c: mean {scores['c_mean']:.4f}, standard deviation {scores['c_sd']:.4f}."
        )
    answered = ours >= 0
    if answered.sum() > 2:
        _confusion(report, classes, ours[answered], theirs[answered])
        scores |= _domains(report, classifier, scored[answered], ours[answered])
    return scores


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.where(bottom > 0, top / np.maximum(bottom, 1), np.nan)


def _counts(names: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> Table:
    assigned, agreed, labelled = (
        np.bincount(x, minlength=len(names)) for x in (ours[ours >= 0], ours[ours == theirs], theirs)
    )
    table = Table({"class": names, "assigned": assigned, "agreed": agreed})
    table["agreed/assigned"], table["labelled"] = _ratio(agreed, assigned), labelled
    table["success rate"], table["assigned/labelled"] = _ratio(agreed, labelled), _ratio(assigned, labelled)
    for name in ("agreed/assigned", "success rate", "assigned/labelled"):
        table[name].format = ".3f"
    return table


def _confusion(report: Report, classes: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> None:
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (theirs, ours), 1)
    report.table(
        "Confusion matrix (a row per label)", Table([classes, *counts.T], names=["label \\ result", *classes])
    )
    with report.figure("confusion", "Confusion matrix, shaded by share of each label", size=(8, 8)) as (
        axes,
    ):
        share = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        axes.imshow(share, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(counts):
            colour = "white" if share[row, column] > 0.6 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", size=7, color=colour)
        axes.set(xlabel="result", ylabel="label")
        axes.set_xticks(range(len(classes)), classes, size=7)
        axes.set_yticks(range(len(classes)), classes, size=7)


def compactness(points: np.ndarray, classes: np.ndarray) -> float:
    """The rms distance of points from their class's centre, over that from the centre of all."""
    within = sum(
        np.square(points[classes == i] - points[classes == i].mean(0)).sum() for i in np.unique(classes)
    )
    return float(np.sqrt(within / max(np.square(points - points.mean(0)).sum(), 1e-30)))


def _domains(report: Report, classifier: Classifier, scored: Labelled, ours: np.ndarray) -> Scores:
    batch = classifier.prepare(scored.spectra)
    flux, good = batch.flux.cpu().numpy(), batch.good.cpu().numpy()
    centred = np.where(good, flux - flux.sum(0) / np.maximum(good.sum(0), 1), 0)
    axes_of_variance = np.linalg.svd(centred, full_matrices=False)[2][:2]
    points = centred @ (axes_of_variance * np.sign(axes_of_variance.sum(1, keepdims=True))).T
    scores = {}
    for name, key, assigned in (
        ("figure1_assigned", "assigned", ours),
        ("figure2_labelled", "labelled", scored.labels.index),
    ):
        scores[f"compactness_{key}"] = value = compactness(points, assigned)
        with report.figure(
            name, f"Principal components, by {key} class (compactness {value:.3f})", size=(8, 6)
        ) as (axes,):
            for i in np.unique(assigned):
                members = points[assigned == i]
                axes.plot(*members.T, "os^"[i // 10 % 3], color=f"C{i % 10}", markersize=3, alpha=0.6)
                x, y = np.median(members, 0)
                axes.text(x, y, classifier.taxonomy.classes[i], weight="bold", ha="center")
            axes.set(xlabel="first component", ylabel="second component")
    report.say(
        "\nCompactness (rms scatter within classes over that of all, in two components; less is tighter): "
        "{compactness_assigned:.3f} as assigned, {compactness_labelled:.3f} as labelled.".format(**scores)
    )
    return scores
