"""Labels, labels files, and the scores against them."""

from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

from spectaxon import SpectaxonError
from spectaxon.evaluation.metrics import calibration_error, score
from spectaxon.reading.labels import read_entries
from spectaxon.training.config import compose

MK, THOLEN, DEMEO = (compose(f"taxonomy={name}").taxonomy.build() for name in ("mk", "tholen", "demeo"))


@pytest.mark.parametrize(
    ("label", "position"),
    {"O0": 0, "b3v": 13, "G5 V": 45, "B0.5V": 10.5, "B0,5": 10.5, "B5-7 V": 16, "A2/3": 22.5, "B9/A0": 19.5,
     "ON9.2V": 9.2, "O9.5V+B0.2V": 9.5, "B2III-IV": 12, "B5IIIp_sh": 15, "gG2": 42, "K0": 50}.items(),
)  # fmt: skip
def test_mk_labels(label, position):
    assert MK.parse(label)[0] == pytest.approx(position)


@pytest.mark.parametrize("label", ["K5", "M2V", "DA2", "sdB5", "B", "B12", "WN6", ""])
def test_labels_outside_the_sequence_are_refused(label):
    with pytest.raises(SpectaxonError, match="not in the MK taxonomy"):
        MK.parse(label)


def test_compound_and_aliased_labels():
    accepted = [[THOLEN.classes[i] for i in THOLEN.parse(label)[1]] for label in ("CX", "FBCU::", "M", "PD")]
    assert accepted == [["C", "X"], ["F", "B", "C"], ["X"], ["X", "D"]]
    assert DEMEO.classes[DEMEO.parse("Sqw")[1][0]] == "Sq"


def test_albedo_splits_x_only():
    classes = THOLEN.split_by_albedo(np.array(list("XXXXS")), np.array([0.04, 0.15, 0.5, np.nan, 0.5]))
    assert classes.tolist() == list("PMEXS")


def test_scores_of_ordered_classes():
    table = Table({"class": ["O9", "B0", "B5", ""], "class_2": ["B0", "O9", "B3", ""]})
    table["subtype"], table["subtype_err"] = [9, 10, 15, np.nan], [1, 1, 1, np.nan]
    scores = score(table, MK.read(["O9.5", "O9.5", "B3", "A0"]), MK)
    assert (scores["n_test"], scores["n_declined"], scores["top1"], scores["top3"]) == (4, 1, 0.5, 0.75)
    assert scores["bias"] == pytest.approx(2 / 3)
    assert scores["sigma"] == pytest.approx(np.std([-0.5, 0.5, 2]))
    assert scores["covered"] == pytest.approx(2 / 3)


def test_scores_of_unordered_classes():
    table = Table({"class": list("CCCFM"), "probability": [0.9] * 5})
    scores = score(table, THOLEN.read(["C", "C", "S", "B", "P"]), THOLEN)
    assert (scores["top1"], scores["balanced"], scores["complex"]) == (0.6, 0.5, 0.8)
    assert calibration_error(np.array([0.95, 0.95, 0.25, 0.25]), np.array([1, 0, 0, 0])) == pytest.approx(
        0.35
    )


@pytest.mark.parametrize(
    "contents",
    [
        "file,class,name\né 1.txt,B3V,β\n".encode(),
        "\ufeffFile;Class;Name;Notes\r\n;;;\r\né 1.txt;B3V;β;a, b\r\n\r\n".encode(),
        'My stars, 2026\n\n# typed by eye\n"name","class","file"\n" β ", B3V ,"é 1.txt"\n'.encode(),
        "FILE\tCLASS\tNAME\né 1.txt\tB3V\tβ\n".encode("utf-16"),
    ],
)
def test_labels_files_as_people_save_them(contents):
    Path("labels.csv").write_bytes(contents)
    (entry,) = read_entries(Path("labels.csv"), MK)
    assert (entry.file.name, entry.label, entry.name) == ("é 1.txt", "B3V", "β")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("file,type\na,B3\n", "'file' and 'class'"),
        ("file,class\na,B3\nb,blue\n", "line 3: the label 'blue'"),
        ("file,class\na,\n", "line 2"),
        ("file,class,split\na,B3,maybe\n", "train or test"),
        ("file,class\n", "no rows"),
    ],
)
def test_a_bad_labels_file_is_refused_with_the_cause(contents, message):
    Path("labels.csv").write_text(contents)
    with pytest.raises(SpectaxonError, match=message):
        read_entries(Path("labels.csv"), MK)
