"""`spectaxon map`."""

from pathlib import Path

import numpy as np

from spectaxon.evaluation.report import render
from spectaxon.io.outputs import check_output
from spectaxon.io.writing import write_table
from spectaxon.mapping.atlas import map_spectra
from spectaxon.reading.folders import find_files

ODDEST_SHOWN = 10


def map(
    paths: list[Path],
    output: Path | None,
    plot: Path | None,
    model: str | None,
    clusters: int,
    seed: int,
    **stated: str,
) -> int:
    """Prints the oddest objects, and perhaps writes the table and the figure. Returns the exit status."""
    if output:
        check_output(output, find_files(paths))
    table = map_spectra(paths, None, model=model, clusters=clusters, seed=seed, plot=plot, **stated)
    if output:
        write_table(table, output)
    mapped = table[table["cluster"] > 0]
    print(
        render(
            "The oddest objects",
            mapped[np.argsort(-mapped["outlier"])[:ODDEST_SHOWN]]["name", "cluster", "outlier"],
        )
    )
    written = "".join(f" Wrote {path}." for path in (output, plot) if path)
    print(
        f"\n{len(mapped):,} of {len(table):,} objects mapped, in {mapped['cluster'].max()} clusters.{written}"
    )
    return 0
