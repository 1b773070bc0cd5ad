"""`spectaxon classify`. It imports torch only once the files are being read."""

from pathlib import Path

from spectaxon.cli.process import importing_quickly
from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import ReadOptions
from spectaxon.io.outputs import check_output
from spectaxon.photometry.tables import are_colour_tables
from spectaxon.reading.folders import find_files
from spectaxon.reading.stream import started_stream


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
    if filters or are_colour_tables(paths):
        for_spectra = {"model": model, "backbone": backbone, "plot": plot, "no-merge": not merge}
        for_spectra |= {"columns": columns, "wavelength-unit": wavelength_unit, "flux-unit": flux_unit}
        for option in filter(for_spectra.get, for_spectra):
            raise SpectaxonError(f"--{option} is for spectra, and these are colours: leave it out")
        if output:
            check_output(output, dict.fromkeys(paths, True))
        with importing_quickly():
            from spectaxon.cli.answering import answer_colours
        return answer_colours(paths, filters, solar_colours, taxonomy, output, all_classes, device)

    if solar_colours:
        raise SpectaxonError("--solar-colours is for tables of colours: give --filters")
    if taxonomy and model:
        raise SpectaxonError("--model has its own taxonomy: leave out either it or --taxonomy")
    if backbone and not model:
        raise SpectaxonError("--backbone has no effect without --model: name the checkpoint that needs it")
    stated, files = ReadOptions(wavelength_unit, flux_unit, columns), find_files(paths)
    if output:
        check_output(output, files)
    with started_stream(files, stated, merge=merge) as batches:
        with importing_quickly():
            from spectaxon.cli.answering import answer_spectra
        return answer_spectra(
            batches, model, taxonomy, backbone, output, plot, plot_format, all_classes, device
        )
