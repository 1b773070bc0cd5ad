"""`spectaxon classify`."""

import logging
from collections.abc import Iterator
from pathlib import Path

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
from spectaxon.io.columns import ReadOptions
from spectaxon.io.writing import check_output, write_table
from spectaxon.models.heads.head import ResultColumns
from spectaxon.photometry.tables import are_colour_tables
from spectaxon.reading.folders import find_files
from spectaxon.reading.progress import progress
from spectaxon.reading.stream import stream
from spectaxon.spectrum import Spectra

log = logging.getLogger(__name__)

MAX_PLOTS = 2000


def classify(
    paths: list[Path],
    model: str | None,
    taxonomy: str | None,
    backbone: str | None,
    output: Path | None,
    plot: Path | None,
    plot_format: str,
    filters: str | None,
    solar_colours: str | None,
    merge: bool,
    all_classes: bool,
    wavelength_unit: str,
    flux_unit: str,
    columns: str,
    device: str,
) -> int:
    """Prints, and perhaps writes and plots, the result table of `paths`. Returns the exit status."""
    shipped.check_device(device)
    if filters or are_colour_tables(paths):
        for_spectra = {
            "model": model,
            "backbone": backbone,
            "plot": plot,
            "no-merge": not merge,
            "columns": columns,
        }
        for_spectra |= {"wavelength-unit": wavelength_unit, "flux-unit": flux_unit}
        for option in filter(for_spectra.get, for_spectra):
            raise SpectaxonError(f"--{option} is for spectra, and these are colours: leave it out")
        return _classify_colours(paths, filters, solar_colours, taxonomy, output, all_classes, device)
    if solar_colours:
        raise SpectaxonError("--solar-colours is for tables of colours: give --filters")
    if taxonomy and model:
        raise SpectaxonError("--model has its own taxonomy: leave out either it or --taxonomy")
    offered = {} if model else candidates(taxonomy)
    if backbone and not model:
        raise SpectaxonError("--backbone has no effect without --model: name the checkpoint that needs it")
    units, files = ReadOptions(wavelength_unit, flux_unit, columns), find_files(paths)
    if output:
        check_output(output, files)
    if plot:
        plot.mkdir(parents=True, exist_ok=True)
    chosen = shipped.load(model, device=device, backbone=backbone) if model else None
    failures = 0

    def batches() -> Iterator[Spectra]:
        nonlocal failures
        for batch in stream(files, units, merge=merge):
            failures += int((batch.problem != "").sum())
            yield batch

    runs = ((chosen, batch) for batch in batches()) if chosen else assign(batches(), offered, device)
    to_draw: list[tuple[Portrait, Path]] = []

    def portray(
        classifier: Classifier, prediction: Prediction, result: ResultColumns, first_row: int
    ) -> None:
        if plot and first_row < MAX_PLOTS:
            for row, portrait in portraits(classifier, prediction, result, MAX_PLOTS - first_row).items():
                to_draw.append(
                    (portrait, portrait_path(plot, first_row + row, result["name"][row], plot_format))
                )

    table = results_of(runs, all_classes=all_classes, watcher=portray)
    if output:
        write_table(table, output)
    show(table, output)
    for _ in progress(save_all(to_draw), len(to_draw), "Plotting", "object"):
        pass
    if plot and len(table) > MAX_PLOTS:
        log.warning("Only the first %d objects were plotted.", MAX_PLOTS)
    return int(failures > 0)


def _classify_colours(
    paths: list[Path],
    filters: str | None,
    solar_colours: str | None,
    taxonomy: str | None,
    output: Path | None,
    all_classes: bool,
    device: str,
) -> int:
    try:
        pairs = (item.split("=") for item in solar_colours.split(",")) if solar_colours else ()
        sun = {colour: float(value) for colour, value in pairs}
    except ValueError:
        raise SpectaxonError("write --solar-colours as g-r=0.44,r-i=0.11") from None
    if output:
        check_output(output, dict.fromkeys(paths, True))
    table = classify_colours(
        paths, filters, solar_colours=sun, taxonomy=taxonomy, all_classes=all_classes, device=device
    )
    if output:
        write_table(table, output)
    show(table, output)
    return 0
