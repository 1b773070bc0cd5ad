"""The one style of all figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spectaxon.storage import atomic

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9,
    "legend.frameon": False,
    "axes.titlesize": 10,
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
    heights: list[int] | None = None,
    dpi: int = PRINT_DPI,
    also_pdf: bool = False,
) -> Iterator[list["Axes"]]:
    """Yields the panels of a figure, and then saves it if there is a `path`. `size` and `left` are in inches.

    With `heights` the panels lie close above each other. Margins are fixed: a layout engine would draw twice.
    """
    from matplotlib import rc_context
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
    with rc_context(STYLE):
        canvas = Figure(size, dpi=100)
        axes = canvas.subplots(rows, columns, squeeze=False, gridspec_kw=layout)
        canvas.suptitle("".join(filter(str.isprintable, title)), y=1 - 0.1 / height, parse_math=False)
        if caption:
            canvas.text(0.5, 0.08 / height, caption, ha="center", size=8, color="0.3")
        yield list(axes.flat)
        paths = [path, path.with_suffix(".pdf")][: 1 + also_pdf] if path else []
        for each in paths:
            kind = each.suffix[1:].lower()
            options: dict[str, Any] = {"pil_kwargs": {"compress_level": 1}} if kind == "png" else {}
            with atomic(each) as draft:
                canvas.savefig(draft, format=kind, dpi=dpi, **options)


def class_style(index: int) -> dict[str, Any]:
    """A colour and a marker. The first twenty classes all differ in colour, and neighbours in shape."""
    from matplotlib import colormaps

    return {
        "color": colormaps["tab20"](2 * index % 20 + index // 10 % 2),
        "marker": "os^Dv"[(index + index // 20) % 5],
    }
