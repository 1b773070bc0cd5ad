"""The papers' methods on real data, against results from independent NumPy and scikit-learn scripts."""

import json
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table
from helpers import metrics

import spectaxon

pytestmark = pytest.mark.usefixtures("data")


def test_the_stellar_sweep_on_real_spectra(cli):
    outcome = cli("train", "-m", "experiment=iue_sweep", "data=iue", "hydra.sweep.dir=s")
    table = Table.read("s/summary.csv")
    assert "Left out 34 of 55 test objects" in outcome.out and "SIMULATED" not in outcome.out
    assert set(table["n_test"]) == {21} and all("Numba" in path for path in table["trained_by"])
    assert table["sigma"].min() <= 2.3
    assert metrics(Path("s") / table["folder"][0])["metric_distance"]["sigma"] == pytest.approx(2.2, abs=0.1)


def test_a_network_trained_on_simulated_spectra_types_real_stars(train, cli, data):
    outcome = cli("evaluate", data / "uv_stars/labels.csv", "--model", train("run") / "model.ckpt", "--json")
    scores = json.loads(outcome.out)
    assert scores["n_test"] - scores["n_declined"] == 21 and scores["sigma"] <= 2.5


def test_gaia_bus(train):
    folder = train("run", "experiment=gaia_bus")
    scores, table = metrics(folder), Table.read(folder / "predictions.ecsv")
    assert scores["n_test"] >= 1330 and 0.60 <= scores["top1"] <= 0.66 and 0.92 <= scores["top3"] <= 0.95
    assert (scores["c_mean"], scores["c_sd"]) == pytest.approx((1.000, 0.012), abs=0.001)
    assert (table["class"] == "Q").sum() == 9
    assert table[table["name"] == "4 Vesta"]["ranking"][0] == "O67 Q27 Sq15"
    assert scores["compactness_assigned"] < scores["compactness_labelled"]
    assert len(Table.read(folder / "class_distances.csv")) == 26 * 25 / 2
    assert {path.stem for path in folder.glob("*.png")} == {
        "confusion",
        "figure1_assigned",
        "figure2_labelled",
        "noise",
    }


def test_vestas_fourth_class_is_v(data):
    from spectaxon.data.surveys import smass2

    classifier = spectaxon.load("bus-rms")
    vesta = classifier.classify(smass2(data, classifier.taxonomy).train.spectra[3], all_classes=True)[0]
    ranked = sorted(classifier.taxonomy.classes, key=lambda name: vesta[f"delta_{name}"])
    assert ranked[:4] == ["O", "Q", "Sq", "V"] and vesta["p_V"] == pytest.approx(0.12, abs=0.005)


def test_gaia_tholen(train):
    folder = train("run", "experiment=gaia_tholen")
    scores, table = metrics(folder), Table.read(folder / "predictions.ecsv")
    assert 0.80 <= scores["top1"] <= 0.88 and scores["top3"] >= 0.97
    assert table[table["name"] == "4 Vesta"]["ranking"][0].startswith("V100")
    named = dict(zip(table["name"], table["class"], strict=True))
    assert [named[name] for name in ("44 Nysa", "16 Psyche", "87 Sylvia")] == ["E", "M", "P"]


def test_the_photometric_systems_sweep(cli):
    assert (
        cli("train", "-m", "data=ecas", "model=template", "bands=c1b,c1m,ecas", "hydra.sweep.dir=s").status
        == 0
    )
    top1 = Table.read("s/summary.csv")["top1"]
    assert len(set(top1)) == 3 and np.all(top1 > 0.7)


@pytest.mark.parametrize(("name", "count", "least"), [("smass2", 1333, 0.80), ("demeo2009", 372, 0.78)])
def test_refined_templates_cross_validated(train, name, count, least):
    scores = metrics(train("run", f"data={name}", "model=refined"))
    assert scores["cross_validated"] and scores["n_test"] == count and scores["top1"] >= least


def test_the_papers_network_trains_on_asteroids_by_configuration(train):
    scores = metrics(train("run", "data=smass2", "model.hidden=[30]", "trainer.max_epochs=300"))
    assert scores["cross_validated"] and scores["top1"] > 0.72


def test_published_means_never_meet_gaia_dr3(cli):
    assert cli("train", "data=gaia_dr3", "model=template", "model.templates=published").refused("scale")
