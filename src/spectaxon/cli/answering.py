"""The part of `spectaxon classify` that needs the models. Each function returns the exit status."""

import logging
from collections.abc import Iterator
from pathlib import Path

from astropy.table import Table

from spectaxon.classifier import shipped
from spectaxon.classifier.choice import assign, candidates
from spectaxon.classifier.classifier import Classifier
from spectaxon.classifier.portraits import portraits
from spectaxon.classifier.prediction import Prediction
from spectaxon.classifier.runs import results_of
from spectaxon.cli.display import show
from spectaxon.colours.classify import classify_colours
from spectaxon.drawing.portrait import Portrait, portrait_path, save_all
from spectaxon.errors import SpectaxonError
from spectaxon.io.writing import write_table
from spectaxon.models.heads.head import ResultColumns
from spectaxon.reading.progress import progress
from spectaxon.spectrum import Spectra

log = logging.getLogger(__name__)

MAX_PLOTS = 2000


def answer_spectra(
    batches: Iterator[Spectra],
    model: str | None,
    taxonomy: str | None,
    backbone: str | None,
    output: Path | None,
    plot: Path | None,
    plot_format: str,
    all_classes: bool,
    device: str,
) -> int:
    """Classifies `batches`. The status is 1 if any file could not be read."""
    shipped.check_device(device)
    chosen = shipped.load(model, device=device, backbone=backbone) if model else None
    offered = {} if model else candidates(taxonomy)
    if plot:
        plot.mkdir(parents=True, exist_ok=True)
    failures = 0
    to_draw: list[tuple[Portrait, Path]] = []

    def counted() -> Iterator[Spectra]:
        nonlocal failures
        for batch in batches:
            failures += int((batch.problem != "").sum())
            yield batch

    def portray(
        classifier: Classifier, prediction: Prediction, result: ResultColumns, first_row: int
    ) -> None:
        if plot and first_row < MAX_PLOTS:
            for row, portrait in portraits(classifier, prediction, result, MAX_PLOTS - first_row).items():
                to_draw.append(
                    (portrait, portrait_path(plot, first_row + row, result["name"][row], plot_format))
                )

    runs = ((chosen, batch) for batch in counted()) if chosen else assign(counted(), offered, device)
    table = results_of(runs, all_classes=all_classes, watcher=portray)
    _deliver(table, output)
    for _ in progress(save_all(to_draw), len(to_draw), "Plotting", "object"):
        pass
    if plot and len(table) > MAX_PLOTS:
        log.warning("Only the first %d objects were plotted.", MAX_PLOTS)
    return int(failures > 0)


def answer_colours(
    paths: list[Path],
    filters: str | None,
    solar_colours: str | None,
    taxonomy: str | None,
    output: Path | None,
    all_classes: bool,
    device: str,
) -> int:
    """Classifies the tables of colours at `paths`."""
    shipped.check_device(device)
    try:
        pairs = (item.split("=") for item in solar_colours.split(",")) if solar_colours else ()
        sun = {colour: float(value) for colour, value in pairs}
    except ValueError:
        raise SpectaxonError("write --solar-colours as g-r=0.44,r-i=0.11") from None
    table = classify_colours(
        paths, filters, solar_colours=sun, taxonomy=taxonomy, all_classes=all_classes, device=device
    )
    _deliver(table, output)
    return 0


def _deliver(table: Table, output: Path | None) -> None:
    if output:
        write_table(table, output)
    show(table, output)
