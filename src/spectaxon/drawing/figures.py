"""The one style of all figures."""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spectaxon.storage import atomic

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STYLE: Any = {
    "text.parse_math": False,
    "text.hinting": "none",  # it takes time, and print resolution has no need of it
    "font.size": 9,
    "legend.frameon": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # finding a title's place would lay out the whole panel
    "pdf.fonttype": 42,
}
PRINT_DPI = 300
FORMATS = ("png", "pdf")


@contextmanager
def figure(
    path: Path | None,
    title: str,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (7, 4.4),
    left: float = 0.8,
    *,
    caption: str = "",
    also_pdf: bool = False,
) -> Iterator[list["Axes"]]:
    """Yields the `new_panels` of a figure, and then saves it if there is a `path`."""
    with styled():
        panels = new_panels(rows, columns, size, left, title=title, caption=caption)
        yield panels
        canvas = panels[0].get_figure(root=True)
        if path and canvas:
            save(canvas, path)
            if also_pdf:
                save(canvas, path.with_suffix(".pdf"))


def styled() -> AbstractContextManager[None]:
    """Within which figures are made and saved."""
    from matplotlib import rc_context

    return rc_context(STYLE)


def new_panels(
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (7, 4.4),
    left: float = 0.8,
    *,
    title: str = "",
    caption: str = "",
    heights: list[int] | None = None,
) -> list["Axes"]:
    """Those of a new figure, whose first text is its title. `size` and `left` are in inches.

    With `heights` the panels lie close above each other. Margins are fixed: a layout engine would draw twice.
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    width, height = size
    layout = {
        "left": left / width,
        "right": 1 - 0.25 / width,
        "bottom": (0.75 if caption else 0.6) / height,
        "top": 1 - 0.6 / height,
        "wspace": 0.25,
        "hspace": 0.08 if heights else 0.3,
        "height_ratios": heights,
    }
    canvas = Figure(size, dpi=100)
    FigureCanvasAgg(canvas)  # it keeps its renderer, which remembers the texts that it has laid out
    canvas.suptitle("".join(filter(str.isprintable, title)), y=1 - 0.1 / height, parse_math=False)
    if caption:
        canvas.text(0.5, 0.08 / height, caption, ha="center", size=8, color="0.3")
    return list(canvas.subplots(rows, columns, squeeze=False, gridspec_kw=layout).flat)


def save(canvas: "Figure", path: Path, dpi: int = PRINT_DPI) -> None:
    """As PNG or PDF, by the path's extension."""
    kind = path.suffix[1:].lower()
    options: dict[str, Any] = (
        {"pil_kwargs": {"compress_level": 1, "compress_type": zlib.Z_RLE}} if kind == "png" else {}
    )
    with atomic(path) as draft:
        canvas.savefig(draft, format=kind, dpi=dpi, **options)


def class_style(index: int) -> dict[str, Any]:
    """A colour and a marker. The first twenty classes all differ in colour, and neighbours in shape."""
    from matplotlib import colormaps

    return {
        "color": colormaps["tab20"](2 * index % 20 + index // 10 % 2),
        "marker": "os^Dv"[(index + index // 20) % 5],
    }
