"""`spectaxon evaluate`."""

import json as json_module
from pathlib import Path

from spectaxon.classifier import shipped
from spectaxon.cli.display import show
from spectaxon.errors import SpectaxonError
from spectaxon.evaluation.metrics import score, summary
from spectaxon.io.columns import ReadOptions
from spectaxon.io.writing import check_output, write_table
from spectaxon.reading.labelled import read_labelled
from spectaxon.reading.labels import read_entries


def evaluate(
    labels: Path,
    model: str,
    backbone: str | None,
    output: Path | None,
    json: bool,
    all_classes: bool,
    wavelength_unit: str,
    flux_unit: str,
    device: str,
) -> int:
    """Scores `model` on each of its targets that the `labels` file has. Returns the exit status."""
    classifier = shipped.load(model, device=device, backbone=backbone)
    targets = {name: head.classes_in() for name, head in classifier.heads.items() if head.headline}
    entries = read_entries(labels, targets, need_all=False)
    if output:
        check_output(output, dict.fromkeys([labels, *(entry.file for entry in entries)], True))
    held_out = [entry for entry in entries if entry.split == "test"]
    listed, _ = read_labelled(held_out or entries, targets, ReadOptions(wavelength_unit, flux_unit))
    if not listed.has_label.any():
        raise SpectaxonError(f"none of the test rows of {labels} has a label: fill them in")
    labelled = listed[listed.has_label]
    table = classifier.classify(labelled.spectra, all_classes=all_classes)
    scores = score(table, labelled, classifier.heads)
    for name, texts in labelled.labels.items():
        table[classifier.heads[name].key("label")] = texts
    if output:
        write_table(table, output)
    if json:
        print(json_module.dumps(scores, indent=2))
    else:
        show(table, output)
        if held_out:
            print("Only the rows whose split is test were scored.")
        if len(labelled) < len(listed):
            print(f"Left out {len(listed) - len(labelled)} objects that have no label.")
        print(summary(scores, classifier.heads))
    return int((labelled.spectra.problem != "").any())
