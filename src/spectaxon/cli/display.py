"""A result table in the terminal."""

from pathlib import Path

import numpy as np
from astropy.table import Table

from spectaxon.classifier.results import is_answered
from spectaxon.evaluation.report import render

ROWS_WITH_OUTPUT = 40  # with the whole table in a file, the terminal shows its start
ROWS_WITHOUT = 2000
FORMATS = {
    "probability": ".2f",
    "subtype": ".1f",
    "subtype_err": ".1f",
    "ebv": "z.2f",
    "coverage": ".0%",
    "complex_probability": ".2f",
    "snr": ".0f",
    "misfit": ".1f",
    "slope": "z.2f",
    "ebv_err": ".2f",
    "logg": ".2f",
    "logg_err": ".2f",
    "feh": "z.2f",
    "feh_err": ".2f",
    "luminosity_probability": ".2f",
    "teff": ".0f",
    "teff_err": ".0f",
}
ONLY_IN_FILES = ("file", "delta", "c", "p", "taxonomy", "ra", "dec")
PER_CLASS = ("luminosity_2", "luminosity_3", "probability_", "delta_", "p_", "band")


def show(table: Table, output: Path | None) -> None:
    """Prints the main columns of the table's first rows, and how many objects got an answer."""
    most = ROWS_WITH_OUTPUT if output else ROWS_WITHOUT
    head = table[:most][[name for name in table.colnames if _is_shown(name)]]
    for name in FORMATS.keys() & set(head.colnames):
        head[name].format = FORMATS[name]
    print(render("", head))
    if len(table) > most:
        advice = "" if output else ": give -o FILE for all of them"
        print(f"... and {len(table) - most:,} more{advice}")

    answered = is_answered(table)
    written = f" Wrote {output}." if output else ""
    print(f"\n{answered.sum():,} of {len(table):,} objects classified.{written}")
    if len(table) > most and not answered.all():
        reasons, counts = np.unique(np.asarray(table["flags"])[~answered], return_counts=True)
        order = np.argsort(-counts)[:10]
        print(render("Without a class", Table({"objects": counts[order], "reason": reasons[order]})))


def _is_shown(name: str) -> bool:
    return name not in ONLY_IN_FILES and not name.startswith(PER_CLASS) and "_probability_" not in name
