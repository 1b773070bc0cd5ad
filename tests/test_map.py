"""Maps of spectra without labels."""

from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table
from helpers import star

import spectaxon
from spectaxon.data.means import class_means
from spectaxon.data.sets import load_named
from spectaxon.training.config import compose

BUS = compose("taxonomy=bus").taxonomy
VISIBLE = np.arange(4400.0, 9201, 25)


def asteroids(names, count, noise=0.01):
    rng, kinds = np.random.default_rng(0), np.arange(count) % len(names)
    means = np.array([np.interp(VISIBLE, one.wavelength, one.flux) for one in class_means(BUS.means, names)])
    slopes = 1 + rng.normal(0, 0.02, (count, 1)) * np.linspace(-1, 1, len(VISIBLE))
    return means[kinds] * slopes + noise * rng.normal(size=(count, len(VISIBLE))), kinds


def purity(clusters, labels):
    return sum(
        np.unique(labels[clusters == each], return_counts=True)[1].max() for each in set(clusters)
    ) / len(labels)


def test_kinds_are_found_despite_gaps_and_scales_and_a_seed_fixes_them():
    flux, kinds = asteroids(["C", "S", "V", "D"], 200)
    mask = np.abs(np.arange(len(VISIBLE)) - np.random.default_rng(0).integers(0, 190, (200, 1))) < 15
    first, again = (
        spectaxon.map_spectra(VISIBLE, flux * np.arange(1, 201)[:, None], mask=mask, clusters=4) for _ in "12"
    )
    assert purity(np.array(first["cluster"]), kinds) > 0.97
    assert all(np.array_equal(first[key], again[key]) for key in ("x", "y", "cluster", "outlier"))


def test_planted_objects_are_the_oddest_and_noise_is_not():
    flux, _ = asteroids(["C", "S", "X", "V", "D", "B"], 1010)
    rng = np.random.default_rng(1)
    for row, centre in enumerate(rng.uniform(4600, 9000, 5)):
        flux[row] += 1.5 * np.exp(-0.5 * ((VISIBLE - centre) / 30) ** 2)
    flux[5:10] = (VISIBLE / 5500) ** rng.uniform(-3.5, -1.5, (5, 1))
    flux[10:40] += rng.normal(0, 0.2, (30, len(VISIBLE)))
    outlier = spectaxon.map_spectra(VISIBLE, flux)["outlier"]
    assert set(np.argsort(-outlier)[:20]) >= set(range(10)) and outlier[10:40].max() < outlier[:10].min()


def test_the_command_keeps_every_row_and_can_use_a_models_features(cli):
    Path("stars").mkdir()
    for number in range(16):
        np.savetxt(f"stars/{number:02}.txt", np.c_[star([10, 35][number % 2], number)[:2]])
    np.savetxt("stars/other range.txt", np.c_[VISIBLE, asteroids(["S"], 1)[0][0]])
    for words in (["--plot", "map.pdf"], ["--model", "iue"]):
        assert cli("map", "stars", "-o", "map.csv", "--clusters", "2", *words).status == 0
        table = Table.read("map.csv")
        assert purity(np.array(table["cluster"][:16]), np.arange(16) % 2) == 1
        assert table["cluster"][16] == 0 and table["flags"][16].startswith("coverage")
    assert Path("map.pdf").read_bytes().startswith(b"%PDF")
    assert cli("map", "stars/00.txt").refused("needs 5") and cli("map", "stars", "--plot", "map.gif").refused(
        ".png"
    )


@pytest.mark.parametrize(("name", "least"), [("smass2", 0.82), ("miles", 0.65)])
def test_real_clusters_follow_the_hidden_labels(data, name, least):
    taxonomy = compose(f"data={name}").taxonomy.build()
    labelled = load_named(name, taxonomy).train
    index = taxonomy.read(labelled.labels["class"]).index
    truth = index // 10 if name == "miles" else taxonomy.complex_of[index]
    assert purity(np.array(spectaxon.map_spectra(labelled.spectra)["cluster"]), truth) > least
