"""A run's `report.txt` and figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from astropy.table import Table
from tabulate import tabulate

from spectaxon.drawing.figures import figure
from spectaxon.errors import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIMULATED = "SIMULATED spectra: these are not results on real stars."

History = dict[str, list[tuple[int, float]]]  # a curve's name -> its epochs and values


def render(title: str, table: Table) -> str:
    """`table` as plain text under `title`, with text on the left and numbers on the right."""
    columns, sides = {}, []
    for name in table.colnames:
        values = np.asarray(table[name])
        columns[printable(name)] = [_cell(value, table[name].format) for value in values.tolist()]
        sides.append("left" if values.dtype.kind in "UO" else "right")
    text = tabulate(columns, "keys", disable_numparse=True, colalign=sides if len(table) else None)
    return f"\n{title}\n{text}" if title else text


def _cell(value: object, spec: str | None) -> str:
    if not isinstance(value, float):
        return printable(str(value))
    if np.isnan(value):
        return ""
    if not spec:
        spec = ".0f" if value.is_integer() and value > 1 else ".3f"
    return format(value, spec)


class Report:
    """Collects the lines of `report.txt` in `folder`. With `simulated`, it and each figure say so.

    Every figure has the `caption`, and with `pdf` a copy in that format.
    """

    def __init__(self, folder: Path, *, simulated: bool, caption: str = "", pdf: bool = False) -> None:
        self.caption, self.pdf = caption, pdf
        self.folder, self.simulated = folder, simulated
        self.lines = [SIMULATED] if simulated else []

    def say(self, *lines: str) -> None:
        """Adds lines of text."""
        self.lines += lines

    def table(self, title: str, table: Table) -> None:
        """Adds a table."""
        self.say(render(title, table))

    @contextmanager
    def figure(
        self, name: str, title: str, columns: int = 1, size: tuple[float, float] = (7, 4.4), left: float = 0.8
    ) -> Iterator[list["Axes"]]:
        """Yields the panels of the figure `name`, and then saves it."""
        if self.simulated:
            title += " (simulated)"
        with figure(
            self.folder / f"{name}.png",
            title,
            1,
            columns,
            size,
            left,
            caption=self.caption,
            also_pdf=self.pdf,
        ) as axes:
            yield axes

    def save(self) -> str:
        """Writes the text, and returns it."""
        text = "\n".join(self.lines)
        (self.folder / "report.txt").write_text(text + "\n", "utf-8")
        return text


def error_curves(report: Report, history: History, name: str) -> None:
    """Draws the figure `name`: the error on each set of objects, by epoch."""
    from matplotlib.ticker import LogFormatter

    with report.figure(name, "Error during training") as (axes,):
        for part in ("train", "validation", "test"):
            if points := history.get(f"error/{part}"):
                axes.plot(*np.transpose(points), "-" if len(points) > 1 else "o", label=part)
        axes.set(xlabel="epoch", ylabel="mean error per spectrum", yscale="log")
        # The default labels are mathtext, which `figure` turns off for the sake of users' names.
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(LogFormatter())
        axes.legend()
