"""Labels and labels files."""

from pathlib import Path

import numpy as np
import pytest

from spectaxon import SpectaxonError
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


def test_labels_that_name_several_classes():
    labels = DEMEO.read(["S,Sr", "X_comp", "Q=0.7,Sq=0.3"])
    accepted = [[DEMEO.classes[i] for i in np.flatnonzero(row)] for row in labels.accepts]
    assert accepted == [["S", "Sr"], ["X", "Xc", "Xe", "Xk"], ["Q"]]
    assert [row[row > 0].tolist() for row in labels.shares] == [[0.5] * 2, [0.25] * 4, [0.7, 0.3]]


def test_albedo_splits_x_only():
    classes = THOLEN.split_by_albedo(np.array(list("XXXXS")), np.array([0.04, 0.15, 0.5, np.nan, 0.5]))
    assert classes.tolist() == list("PMEXS")


def test_a_list_of_mk_types_need_not_start_at_o0_or_be_complete():
    taxonomy = compose("taxonomy.classes=[B0,B5,A5]").taxonomy.build()
    position = taxonomy.read(["B0V", "B2.5", "A0"]).position
    assert position.tolist() == [0, 0.5, 1.5] and taxonomy.value_at(position).tolist() == [10, 12.5, 20]


def test_numbers_are_read_however_they_are_spelled_and_gaps_stay_gaps():
    Path("labels.csv").write_text("File;Teff;Lines\na;5770,5;none\nb;;weak\nc;-999;n/a\nd;NaN;\ne;1,2e4;-\n")
    entries = read_entries(Path("labels.csv"), {"teff": None, "lines": None})
    assert [entry.labels["teff"] for entry in entries] == ["5770.5", "", "", "", "12000"]
    assert [entry.labels["lines"] for entry in entries] == ["none", "weak", "", "", ""]


def test_a_slip_among_numbers_does_not_turn_them_into_classes():
    Path("labels.csv").write_text("file,teff\na,5770\nb,6000K\nc,7000\n")
    with pytest.raises(SpectaxonError, match="line 3: '6000K' is not a number"):
        read_entries(Path("labels.csv"), {"teff": None})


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
    (entry,) = read_entries(Path("labels.csv"), {"class": MK})
    assert (entry.file.name, entry.labels["class"], entry.name) == ("é 1.txt", "B3V", "β")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("file,type\na,B3\n", "'file' and 'class'"),
        ("file,class\na,B3\nb,blue\n", "line 3: the label 'blue'"),
        ("file,class\na,\n", "no labels"),
        ("file,class\n,B3\n", "line 2"),
        ("file,class,split\na,B3,maybe\n", "train or test"),
        ("file,class\n", "no rows"),
    ],
)
def test_a_bad_labels_file_is_refused_with_the_cause(contents, message):
    Path("labels.csv").write_text(contents)
    with pytest.raises(SpectaxonError, match=message):
        read_entries(Path("labels.csv"), {"class": MK})
