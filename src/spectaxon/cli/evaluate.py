import json as json_module
from pathlib import Path

from spectaxon import shipped
from spectaxon.cli.display import show
from spectaxon.evaluation.metrics import score, summary
from spectaxon.io.columns import UnitOverrides
from spectaxon.io.writing import check_output, write_table
from spectaxon.reading.labels import read_entries, read_labelled


def evaluate(
    labels: Path,
    model: str,
    output: Path | None,
    json: bool,
    all_classes: bool,
    wavelength_unit: str,
    flux_unit: str,
    device: str,
) -> int:
    classifier = shipped.load(model, device=device)
    entries = read_entries(labels, classifier.taxonomy)
    if output:
        check_output(output, dict.fromkeys([labels, *(entry.file for entry in entries)], True))
    held_out = [entry for entry in entries if entry.split == "test"]
    labelled = read_labelled(
        held_out or entries, classifier.taxonomy, UnitOverrides(wavelength_unit, flux_unit)
    )
    table = classifier.classify(labelled.spectra, all_classes=all_classes)
    table["label"] = labelled.labels.text
    scores = score(table, labelled.labels, classifier.taxonomy)
    if output:
        write_table(table, output)
    if json:
        print(json_module.dumps(scores, indent=2))
    else:
        show(table, output)
        print("Only the rows whose split is test were scored.\n" * bool(held_out) + summary(scores))
    return int((labelled.spectra.problem != "").any())
