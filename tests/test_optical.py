"""Full MK types and parameters: the optical model on another library's stars, and its training's parts."""

import json
from functools import cache

import numpy as np
import pytest
import torch
from astropy.table import Table
from astropy.units import AA
from dust_extinction.parameter_averages import CCM89
from helpers import metrics, star
from scipy.ndimage import gaussian_filter1d, percentile_filter

import spectaxon
from spectaxon.classifier.emission import has_emission
from spectaxon.data.optical import optical
from spectaxon.preprocess.batch import Batch
from spectaxon.taxonomy import luminosity_number, mk_number

load = cache(spectaxon.load)
AXIS = np.arange(3700.0, 7300, 2)


def line(centre, width):
    return np.exp(-0.5 * ((AXIS - centre) / width) ** 2)


@pytest.fixture(scope="module")
def dataset(data):
    return optical(data, load("optical").taxonomy)


@pytest.fixture(scope="module")
def stelib(dataset):
    """On one axis, with their types. None was trained on."""
    whole = [
        i
        for i, one in enumerate(dataset.test.spectra)
        if one.good[(one.wavelength > 3690) & (one.wavelength < 7310)].mean() > 0.97
    ]
    stars = dataset.test[np.array(whole)]
    flux = np.array([np.interp(AXIS, one.wavelength[one.good], one.flux[one.good]) for one in stars.spectra])
    return flux / flux.mean(1, keepdims=True), np.array([mk_number(text) for text in stars.labels["class"]])


def test_no_test_star_is_trained_on(dataset):
    def numbers(stars):
        return {
            int(name[2:]) for name in stars.spectra.name if name[:2] == "HD" and name[2:].strip().isdigit()
        }

    assert len(numbers(dataset.test)) > 80 and not numbers(dataset.test) & numbers(dataset.train)


def test_types_and_luminosity_classes_of_another_library(dataset):
    table = spectaxon.classify(dataset.test.spectra, all_classes=True)
    assert set(table["model"]) == {"optical"} and np.mean(table["class"] == "") < 0.08
    miss = np.abs(table["subtype"] - [mk_number(text) for text in dataset.test.labels["class"]])
    assert np.nanpercentile(miss, 68) < 1.8
    truth = np.array([luminosity_number(text) for text in dataset.test.labels["class"]])
    best = 1 + 2 * np.argmax([table[f"luminosity_probability_{name}"] for name in ("I", "III", "V")], 0)
    assert np.mean((best == truth)[np.isin(truth, [1, 3, 5])]) > 0.75


CHANGES = {
    "reddened": lambda flux: (AXIS, flux * CCM89(Rv=3.1).extinguish(AXIS * AA, Ebv=0.8)),
    "uncalibrated": lambda flux: (AXIS, 4000 * flux * (0.1 + line(5600, 900))),
    "normalised": lambda flux: (AXIS, flux / gaussian_filter1d(percentile_filter(flux, 85, (1, 151)), 50)),
    "blurred to 35 Å": lambda flux: (AXIS[::6], gaussian_filter1d(flux, 35 / 2.355 / 2)[:, ::6]),
    "approaching": lambda flux: (AXIS * (1 - 450 / 3e5), flux),
    "the blue only": lambda flux: (AXIS[50:700], flux[:, 50:700]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_type_survives(stelib, change):
    flux, truth = stelib
    table = spectaxon.classify(*CHANGES[change](flux))
    assert np.mean((table["model"] == "optical") & (table["class"] != "")) > 0.8
    assert np.nanpercentile(np.abs(table["subtype"] - truth), 68) < 2.5


def test_reflectances_are_not_taken_for_stars(data):
    assert "optical" not in set(spectaxon.classify(data / "primass")["model"][:300].tolist()[::10])
    table = load("optical").classify(spectaxon.read(data / "primass").with_(kind=""))
    assert np.mean(table["class"] != "") < 0.05


@pytest.mark.parametrize(
    "flux",
    [
        np.ones(len(AXIS)),
        (AXIS / 5000) ** -1.5 * (1 + 2 * line(4300, 40) + line(5300, 50)),
        0.1 + 10 * (line(4861, 3) + 3 * line(5007, 3) + line(4959, 3) + 3 * line(6563, 3)),
        (AXIS / 5000) ** -3.5
        * (1 - 0.45 * sum(1 / (1 + ((AXIS - at) / 40) ** 2) for at in (4102, 4341, 4862, 6563))),
    ],
    ids=["featureless", "quasar", "nebula", "white dwarf"],
)
def test_what_is_no_star_gets_no_type(flux):
    noisy = flux * np.random.default_rng(0).normal(1, 0.01, len(AXIS))
    (row,) = load("optical").classify(AXIS, noisy, flux_unit="flam")
    assert row["class"] == row["type"] == "" and row["flags"] and np.isnan(row["teff"])


def test_a_be_star_is_flagged_and_keeps_its_type(stelib):
    flux, truth = stelib
    flux = flux[(truth > 10) & (truth < 20)]
    plain, emitting = (
        load("optical").classify(AXIS, flux * (1 + x * (line(6563, 4) + 0.2 * line(4861, 4)))) for x in (0, 3)
    )
    answered = emitting["class"] != ""
    assert answered.mean() > 0.8 and all("emission" in flags for flags in emitting["flags"][answered])
    assert np.nanmedian(np.abs(emitting["subtype"] - plain["subtype"])) < 1


def test_emission_must_stand_out_of_the_noise():
    noise = np.random.default_rng(0).normal(1, 0.1, (200, len(AXIS)))
    found = [
        has_emission(Batch(torch.tensor(AXIS), torch.tensor(flux), torch.tensor(flux > -9))).mean()
        for flux in (noise, noise + 1.5 * line(6570, 5))
    ]
    assert found[0] < 0.03 and found[1] > 0.97


def test_the_type_is_written_as_astronomers_do():
    (row,) = spectaxon.classify(*star(12.5)[:2])
    number, luminosity = row["type"].split()
    assert mk_number(number) == pytest.approx(row["subtype"], abs=0.25) and luminosity == row["luminosity"]
    assert 15_000 < row["teff"] < 25_000 and 0 < row["teff_err"] < 4000


def test_evaluate_scores_every_target_in_the_file(cli, data):
    listed = Table.read(data / "miles" / "labels.csv")[100:140]
    listed["file"] = [str(data / "miles" / name) for name in listed["file"]]
    listed.write("labels.csv")
    scores = json.loads(cli("evaluate", "labels.csv", "--model", "optical", "--json").out)
    assert {"sigma", "luminosity_top1", "teff_relative68", "logg_sigma", "feh_sigma"} <= scores.keys()
    assert scores["teff_relative68"] < 0.04 and scores["luminosity_top1"] > 0.6


def test_the_papers_network_trains_on_observed_stars_by_the_kernel(train, data):
    scores = metrics(train("run", "data=miles", "model.hidden=[30]", "trainer.max_epochs=150"))
    assert scores["n_test"] > 200 and scores["r"] > 0.9 and "autograd" not in scores["trained_by"]


def test_the_recipe_learns(train, data):
    settings = (
        "model.members=1",
        "model.decay_epochs=12",
        "model.calibrate=false",
        "targets=[class]",
        "~heads",
    )
    assert metrics(train("run", "data=optical", "recipe=optical", *settings))["r"] > 0.9
