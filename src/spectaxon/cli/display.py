"""A result table in the terminal."""

from pathlib import Path

import numpy as np
from astropy.table import Table

from spectaxon.evaluation.report import render

ROWS_WITH_OUTPUT = 40  # with the whole table in a file, the terminal shows its start
ROWS_WITHOUT = 2000
FORMATS = {"probability": ".2f", "subtype": ".1f", "subtype_err": ".1f", "ebv": "z.2f", "coverage": ".0%"}
SHOWN = (
    "name",
    "label",
    "class",
    "probability",
    "class_2",
    "class_3",
    "subtype",
    "subtype_err",
    "ebv",
    "ranking",
    "coverage",
    "model",
    "flags",
)


def show(table: Table, output: Path | None) -> None:
    most = ROWS_WITH_OUTPUT if output else ROWS_WITHOUT
    head = table[:most][[name for name in SHOWN if name in table.colnames]]
    for name in FORMATS.keys() & set(head.colnames):
        head[name].format = FORMATS[name]
    print(render("", head))
    if len(table) > most:
        print(f"... and {len(table) - most:,} more" + ("" if output else ": give -o FILE for all of them"))
    reasons, counts = np.unique(
        np.asarray(table["flags"])[np.asarray(table["class"]) == ""], return_counts=True
    )
    print(
        f"\n{len(table) - counts.sum():,} of {len(table):,} objects classified."
        + (f" Wrote {output}." if output else "")
    )
    if len(table) > most and len(counts):
        order = np.argsort(-counts)[:10]
        print(render("Without a class", Table({"objects": counts[order], "reason": reasons[order]})))
