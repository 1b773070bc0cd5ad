"""`spectaxon evaluate`."""

import json as json_module
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectaxon.classifier import shipped
from spectaxon.cli.display import show
from spectaxon.errors import SpectaxonError
from spectaxon.evaluation.metrics import score, summary
from spectaxon.io.columns import ReadOptions
from spectaxon.io.outputs import check_output
from spectaxon.io.writing import write_table
from spectaxon.reading.labelled import read_labelled
from spectaxon.reading.labels import read_entries
from spectaxon.taxonomy import Taxonomy

UNSCORED = "not scored: no label, or none in the model's taxonomy"


def evaluate(
    labels: Path,
    model: str,
    backbone: str | None,
    output: Path | None,
    json: bool,
    all_classes: bool,
    wavelength_unit: str,
    flux_unit: str,
    columns: str,
    device: str,
) -> int:
    """Scores `model` on each of its targets that the `labels` file has. Returns the exit status."""
    classifier = shipped.load(model, device=device, backbone=backbone)
    targets = {
        name: head.classes_in() for name, head in classifier.heads.items() if head.headline and head.is_shown
    }
    entries = read_entries(labels, targets, strict=False)
    if output:
        check_output(output, dict.fromkeys([labels, *(entry.file for entry in entries)], True))
    held_out = [entry for entry in entries if entry.split == "test"]
    listed, _ = read_labelled(held_out or entries, targets, ReadOptions(wavelength_unit, flux_unit, columns))
    known = {name: _known(texts, targets[name]) for name, texts in listed.labels.items()}
    labelled = replace(listed, labels=known)
    scored = labelled.has_label
    if not scored.any():
        raise SpectaxonError(f"none of the rows to score in {labels} has a label that the model knows")
    table = classifier.classify(listed.spectra, all_classes=all_classes)
    scores = score(table[scored], labelled[scored], classifier.heads) | {"n_unscored": int((~scored).sum())}
    for name, texts in listed.labels.items():
        table[classifier.heads[name].key("label")] = texts
    flags = np.asarray(table["flags"], object)
    flags[~scored] = ["; ".join(filter(None, [flag, UNSCORED])) for flag in flags[~scored]]
    table["flags"] = flags.astype(str)
    if output:
        write_table(table, output)
    if json:
        print(json_module.dumps(scores, indent=2))
    else:
        show(table, output)
        if held_out:
            print("Only the rows whose split is test were scored.")
        if scores["n_unscored"]:
            print(f"{scores['n_unscored']} objects were {UNSCORED}.")
        print(summary(scores, classifier.heads))
    return int((labelled.spectra.problem != "").any())


def _known(texts: np.ndarray, taxonomy: Taxonomy | None) -> np.ndarray:
    """With a gap for each label that is not in the taxonomy, such as Am."""
    return np.array([text if not taxonomy or taxonomy.knows(text) else "" for text in texts])
