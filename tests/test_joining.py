"""An asteroid's parts and repeat observations give one answer, on one scale."""

from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import spectaxon
from spectaxon.data.means import class_means
from spectaxon.training.config import compose

MEANS = compose("taxonomy=demeo").taxonomy.means
VISIBLE, INFRARED = np.arange(0.45, 0.921, 0.0025), np.arange(0.801, 2.45, 0.005)


def observed(name, axis, scale=1.0, seed=0):
    mean = class_means(MEANS, [name])
    flux = np.interp(axis, mean.wavelength / 1e4, mean.flux) + np.random.default_rng(seed).normal(
        0, 0.004, len(axis)
    )
    return np.c_[axis, scale * flux]


def assert_is_vesta(row):
    whole = spectaxon.classify(*observed("V", np.arange(0.45, 2.45, 0.005)).T)[0]
    assert (row["class"], row["model"]) == ("V", "demeo")
    assert (row["slope"], row["band1_depth"]) == pytest.approx(
        (whole["slope"], whole["band1_depth"]), abs=0.015
    )


@pytest.mark.parametrize("scale", [0.6, 1.0, 1.25, 40])
def test_a_list_joins_the_parts_of_one_name_and_gives_albedos(cli, scale):
    for name in "VX":
        np.savetxt(f"{name} visible.txt", observed(name, VISIBLE))
        np.savetxt(f"{name} infrared.txt", observed(name, INFRARED, scale))
    rows = [
        "File;Name;Albedo (%)",
        "V visible.txt;4 Vesta;",
        "X visible.txt;87;4,5",
        "V infrared.txt;4 Vesta;42",
        "X infrared.txt;87;",
    ]
    Path("list.csv").write_text("\n".join(rows))
    assert cli("classify", "list.csv", "V visible.txt", "-o", "out.ecsv").status == 0
    table = Table.read("out.ecsv")
    assert table["name"].tolist() == ["4 Vesta", "87"] and table["flags"].mask.all()
    assert_is_vesta(table[0])
    assert spectaxon.classify("list.csv", taxonomy="mahlke")["class"].tolist() == ["V", "P"]
    assert len(spectaxon.classify("list.csv", merge=False)) == 4


def test_repeats_are_flagged_only_where_they_disagree_and_parts_must_overlap():
    files = {
        "a": observed("S", VISIBLE),
        "b": observed("S", VISIBLE, 2, 1),
        "c": observed("C", VISIBLE),
        "d": observed("S", INFRARED[60:]),
    }
    for name, columns in files.items():
        np.savetxt(f"{name}.txt", columns)
    rows = zip("abacad", ["same", "same", "other", "other", "apart", "apart"], strict=True)
    Path("list.csv").write_text("file,name\n" + "".join(f"{file}.txt,{name}\n" for file, name in rows))
    same, other, apart = spectaxon.classify("list.csv")
    assert (same["complex"], same["flags"]) == ("S", "") and "disagree" in other["flags"]
    assert apart["class"] == "" and "do not overlap" in apart["flags"]


@pytest.mark.parametrize("scale", [0.6, 0.85, 1.3])
@pytest.mark.parametrize("overlap", [False, True])
def test_parts_concatenated_on_different_scales_are_rescaled(scale, overlap):
    parts = observed("V", VISIBLE), observed("V", INFRARED if overlap else INFRARED[INFRARED > 0.922], scale)
    np.savetxt("both.txt", np.vstack(parts))
    (row,) = spectaxon.classify("both.txt")
    assert "scale" in row["flags"]
    assert_is_vesta(row)


@pytest.mark.parametrize("scale", [0.7, 1.3])
def test_overlapping_parts_that_were_sorted_together_are_declined(scale):
    rows = np.vstack([observed("V", VISIBLE), observed("V", INFRARED, scale)])
    (row,) = spectaxon.classify(*rows[rows[:, 0].argsort()].T)
    assert row["class"] == "" and "different scales" in row["flags"]


def test_a_steep_band_in_coarse_samples_is_no_seam():
    means = class_means(MEANS, ["A", "O", "Q", "R", "S", "Sa", "Sr", "V"])
    assert set(spectaxon.classify(means)["flags"]) == {""}


def test_few_real_spectra_are_taken_for_ill_joined_or_foreign(data):
    flags = np.asarray(spectaxon.classify([data / "mithneos", data / "primass"])["flags"])
    for words, most in (("at the jump", 0.01), ("unlike the training", 0.01)):
        assert np.mean(np.char.find(flags, words) >= 0) <= most, words


@pytest.mark.parametrize(
    ("pattern", "name", "centres"),
    [("a000004.*", "V", (0.935, 1.96)), ("a000433.*", "Sw", (0.97, 1.97))],
    ids=["Vesta", "Eros"],
)
def test_band_centres_are_the_published_ones(data, pattern, name, centres):
    """Papers differ by about 0.01 µm on the first band, and 0.03 on the second."""
    row = spectaxon.classify(sorted((data / "mithneos").glob(pattern)))[0]
    assert row["class"] == name and row["band1_centre"] == pytest.approx(centres[0], abs=0.02)
    assert row["band2_centre"] == pytest.approx(centres[1], abs=0.04)


def test_the_prototypes_of_q_and_v_get_their_classes(data):
    files = [next((data / "mithneos").glob(f"a00{number}.*")) for number in (1862, 1459)]
    assert [name[0] for name in spectaxon.classify(files)["class"]] == ["Q", "V"]
    assert spectaxon.load("bus").classify(files[1])["class"][0] == "V"
