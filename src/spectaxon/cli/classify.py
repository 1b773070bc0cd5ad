"""`spectaxon classify`."""

import logging
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from spectaxon.classifier import shipped
from spectaxon.classifier.choice import assign, candidates, columns_with_model
from spectaxon.classifier.classifier import Classifier
from spectaxon.classifier.descriptions import described
from spectaxon.classifier.results import to_table
from spectaxon.cli.display import show
from spectaxon.colours.classify import classify_colours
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
    models = cache(partial(shipped.load, device=device))
    chosen = shipped.load(model, device=device, backbone=backbone) if model else None

    parts: list[ResultColumns] = []
    rows, failures, checksums = 0, 0, {}
    for batch in stream(files, units, merge=merge):
        failures += int((batch.problem != "").sum())
        for classifier, spectra in [(chosen, batch)] if chosen else assign(batch, models, offered):
            parts += columns_with_model(classifier, spectra, all_classes=all_classes)
            if classifier:
                checksums[classifier.name] = classifier.checksum
            if plot and classifier and rows < MAX_PLOTS:
                _plot(classifier, spectra[: MAX_PLOTS - rows], plot, rows, plot_format)
            rows += len(spectra)
    table = described(to_table(parts), checksums)
    if output:
        write_table(table, output)
    show(table, output)
    if plot and rows > MAX_PLOTS:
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


def _plot(classifier: Classifier, spectra: Spectra, folder: Path, first_row: int, suffix: str) -> None:
    from spectaxon.evaluation.plots import plot_object, plot_path

    objects: Iterator[Spectra] = progress(iter(spectra), len(spectra), "Plotting", "object")
    for row, one in enumerate(objects, first_row):
        if one.good.any():
            plot_object(classifier, one, plot_path(folder, row, one.name[0], suffix))
