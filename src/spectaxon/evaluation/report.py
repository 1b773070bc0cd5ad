"""A run's `report.txt` and figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from astropy.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIMULATED = "SIMULATED spectra: these are not results on real stars."


def render(title: str, table: Table) -> str:
    """Plain text, with text on the left and numbers on the right."""
    columns = []
    for name in table.colnames:
        values = np.asarray(table[name])
        cells = [name, *(_cell(value, table[name].format) for value in values.tolist())]
        width = max(map(len, cells))
        columns.append([x.ljust(width) if values.dtype.kind in "UO" else x.rjust(width) for x in cells])
    header, *rows = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    return "\n".join([f"\n{title}"] * bool(title) + [header, "-" * len(header), *rows])


def _cell(value: object, spec: str | None) -> str:
    if isinstance(value, float):
        whole = value.is_integer() and value > 1
        return "" if np.isnan(value) else format(value, spec or (".0f" if whole else ".3f"))
    # A control character in a name would drive the terminal.
    return "".join(letter if letter.isprintable() else "?" for letter in str(value))


@contextmanager
def figure(
    path: Path, title: str, rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 4.4)
) -> Iterator[list["Axes"]]:
    """Margins are fixed: a layout engine would draw everything twice."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(
        {"text.parse_math": False, "font.size": 9, "legend.frameon": False, "axes.titlesize": 10}
    ):
        (width, height), canvas = size, Figure(size, dpi=100)
        margins = {
            "left": 0.8 / width,
            "right": 1 - 0.25 / width,
            "bottom": 0.6 / height,
            "top": 1 - 0.6 / height,
        }
        axes = canvas.subplots(
            rows, columns, squeeze=False, gridspec_kw=margins | {"wspace": 0.25, "hspace": 0.3}
        )
        canvas.suptitle(title, y=1 - 0.1 / height)
        yield list(axes.flat)
        path.parent.mkdir(parents=True, exist_ok=True)
        canvas.savefig(path, pil_kwargs={"compress_level": 2})


class Report:
    def __init__(self, folder: Path, *, simulated: bool) -> None:
        self.folder, self.simulated = folder, simulated
        self.lines = [SIMULATED] if simulated else []

    def say(self, *lines: str) -> None:
        self.lines += lines

    def table(self, title: str, table: Table) -> None:
        self.say(render(title, table))

    @contextmanager
    def figure(
        self, name: str, title: str, columns: int = 1, size: tuple[float, float] = (7, 4.4)
    ) -> Iterator[list["Axes"]]:
        with figure(
            self.folder / f"{name}.png", title + " (simulated)" * self.simulated, 1, columns, size
        ) as axes:
            yield axes

    def save(self) -> None:
        (self.folder / "report.txt").write_text("\n".join(self.lines) + "\n", "utf-8")


def error_curves(report: Report, history: dict[str, list[tuple[int, float]]], name: str) -> None:
    from matplotlib.ticker import LogFormatter

    with report.figure(name, "Error during training") as (axes,):
        for part in ("train", "test"):
            if points := history.get(f"error/{part}"):
                axes.plot(*np.transpose(points), "-" if len(points) > 1 else "o", label=part)
        axes.set(xlabel="epoch", ylabel="mean error per spectrum", yscale="log")
        # The default labels are mathtext, which `figure` turns off for the sake of users' names.
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(LogFormatter())
        axes.legend()
