"""The report on any target: counts and a confusion matrix for classes, and a scatter plot for values."""

import numpy as np
from astropy.table import Table

from spectaxon.evaluation.report import Report
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.head import Head
from spectaxon.models.heads.numeric import Numeric
from spectaxon.models.heads.ordered import Ordered

MOST_IN_MATRIX = 40  # classes


def report_target(report: Report, head: Head, table: Table, texts: np.ndarray) -> None:
    """Adds what suits the target of `head`, from result rows that all have labels."""
    if isinstance(head, Categorical):
        classes = np.array(head.taxonomy.classes)
        ours, theirs = assigned_and_labelled(head, table, texts)
        counts = class_counts(classes, ours, theirs)
        shown = counts["class", "labelled", "assigned", "agreed", "agreed/assigned", "success rate"]
        shown.rename_columns(["class", "agreed/assigned", "success rate"], [head.name, "precision", "recall"])
        report.table(f"Results by {head.name}", shown[(counts["labelled"] > 0) | (counts["assigned"] > 0)])
        confusion(report, head, ours, theirs)
    if isinstance(head, Ordered):
        _scatter(report, head, head.label_values(texts), table, head.key("subtype"))
    if isinstance(head, Numeric):
        _scatter(report, head, head.label_values(texts), table, head.name)


def assigned_and_labelled(
    head: Categorical, table: Table, texts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each object's class by us, or -1, and by its label. A compound label that lists ours counts as ours."""
    indices = head.indices(table)
    ours, right = indices[:, 0], head.hits(indices, texts)[:, 0]
    return ours, np.where(right, ours, head.taxonomy.read(texts).index)


def class_counts(names: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> Table:
    """A row for each of `names`: how often it was assigned, labelled, and both."""
    assigned = np.bincount(ours[ours >= 0], minlength=len(names))
    agreed = np.bincount(ours[ours == theirs], minlength=len(names))
    labelled = np.bincount(theirs, minlength=len(names))
    table = Table({"class": names, "assigned": assigned, "agreed": agreed})
    table["agreed/assigned"] = ratio(agreed, assigned)
    table["labelled"] = labelled
    table["success rate"] = ratio(agreed, labelled)
    table["assigned/labelled"] = ratio(assigned, labelled)
    for name in ("agreed/assigned", "success rate", "assigned/labelled"):
        table[name].format = ".3f"
    return table


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Of two counts; NaN where there is nothing to divide by."""
    return np.where(bottom > 0, top / np.maximum(bottom, 1), np.nan)


def confusion(report: Report, head: Categorical, ours: np.ndarray, theirs: np.ndarray) -> None:
    """Adds the confusion matrix of the answered objects, as a table and a figure."""
    classes, answered = np.array(head.taxonomy.classes), ours >= 0
    if len(classes) > MOST_IN_MATRIX or not answered.any():
        return
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (theirs[answered], ours[answered]), 1)
    matrix = Table([classes, *counts.T], names=["label \\ result", *classes])
    report.table("Confusion matrix (a row per label)", matrix)

    side = 4 + 0.16 * len(classes)
    title = "Confusion matrix, shaded by share of each label"
    with report.figure(head.key("confusion"), title, size=(side, side)) as (axes,):
        share = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        axes.imshow(share, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(counts):
            colour = "white" if share[row, column] > 0.6 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", size=7, color=colour)
        axes.set(xlabel="result", ylabel="label")
        axes.set_xticks(range(len(classes)), classes, size=7)
        axes.set_yticks(range(len(classes)), classes, size=7)


def _scatter(report: Report, head: Head, labels: np.ndarray, table: Table, column: str) -> None:
    errors = table[f"{column}_err"] if f"{column}_err" in table.colnames else None
    with report.figure(head.key("correlation"), f"{head.name} against its label", size=(5.5, 5)) as (axes,):
        ends = [labels.min(), labels.max()]
        axes.plot(ends, ends, color="0.7", linewidth=1)
        axes.errorbar(labels, table[column], errors, fmt="o", markersize=3, elinewidth=0.6, alpha=0.6)
        axes.set(xlabel="label", ylabel="result")
