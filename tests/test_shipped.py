"""What the trained models promise: on real files, and on spectra that they should not answer."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from astropy.modeling.physical_models import BlackBody
from astropy.table import Table
from astropy.units import AA, K
from helpers import metrics, star
from scipy.ndimage import median_filter

import spectaxon
from spectaxon.data.means import class_means
from spectaxon.data.stars import iue
from spectaxon.evaluation.metrics import score
from spectaxon.instruments.gaia import BANDS as GAIA_DR3_BANDS
from spectaxon.preprocess.reddening import seaton
from spectaxon.training.config import compose

load = cache(spectaxon.load)
ULTRAVIOLET, VISIBLE = np.arange(1150.0, 3201, 2), np.arange(4350.0, 9250, 25)
BUS = compose("taxonomy=bus").taxonomy


@pytest.fixture(scope="module")
def stars(data):
    return iue(data, load("iue").taxonomy).test


def noise(size, level):
    return np.random.default_rng(0).normal(0, level, size)


def black_body(axis, kelvin):
    return BlackBody(kelvin * K)(axis * AA).value / axis**2


def line(axis, centre, width):
    return np.exp(-0.5 * ((axis - centre) / width) ** 2)


def by_name(table):
    return {row["name"]: row for row in table}


def test_the_stars_scores_and_error_bars(stars):
    table = load("iue").classify(stars.spectra)
    scores, full = score(table, stars, load("iue").heads), np.array(table["coverage"] > 0.95)
    assert scores["n_declined"] <= 0.05 * 55 and 0.58 <= scores["covered"] <= 0.80
    assert scores["sigma"] == pytest.approx(load("iue").card.scores["sigma"], abs=1e-3)
    miss = np.abs(table["subtype"] - load("iue").main_head.label_values(stars.labels["class"]))
    assert (
        full.sum() == 21 and np.percentile(miss[full], 68) < 1.6 and np.nanpercentile(miss[~full], 68) < 1.6
    )
    rows = by_name(table)
    assert all(
        abs(rows[name]["ebv"]) < 0.05 for name in ("SIRIUS", "ETA UMA", "HD 103287 (gamma UMa)", "18 SCO")
    )


def test_added_reddening_is_measured_and_leaves_the_type(stars):
    spectra, added = stars.spectra, np.random.default_rng(0).uniform(0, 1, len(stars))
    extinction = (
        np.repeat(added, spectra.length) * seaton(torch.from_numpy(spectra.wavelength.clip(1000))).numpy()
    )
    before, after = (
        load("iue").classify(replace(spectra, flux=spectra.flux * 10**x)) for x in (0, -0.4 * extinction)
    )
    assert np.nanmean((after["ebv"] - before["ebv"] - added) ** 2) < 0.07**2
    assert np.nanmean((after["subtype"] - before["subtype"]) ** 2) < 1


def test_the_archives_files(data):
    table = spectaxon.classify(data / "formats/iue")
    rows = by_name(table)
    assert len(table) == len(rows) == 6
    for name, subtype in {"HD 163296": 21, "HD 58715": 18, "HD 37490": 13}.items():  # β CMi and ω Ori
        assert rows[name]["subtype"] == pytest.approx(subtype, abs=2)
    assert rows["HD 163296"]["class"].startswith("A")
    assert (rows["NGC 6523 HGLS-S"]["class"], rows["NGC 6523 HGLS-S"]["flags"]) == (
        "",
        "unlike the training data",
    )


@pytest.mark.parametrize("model", ["bus", "bus-rms"])
def test_other_telescopes_asteroids(data, model):
    table = load(model).classify(data / "formats/asteroids")
    rows = by_name(table)
    assert rows["a000001.sp41"]["class"] == "C" and rows["00003_juno"]["class"][0] in "KS"
    assert [flags[:8] for flags in table["flags"] if flags] == ["coverage"] * 2


def test_all_of_gaia_dr3(cli, data):
    assert cli("classify", data / "gaia_dr3", "-o", "out.ecsv").status == 0
    table = Table.read("out.ecsv")
    assert len(table) == 60_518 and set(table["model"]) == {"gaia-dr3"}
    assert table["class"].mask.mean() < 0.01 and {"Q", "O"} <= set(table["class"].filled(""))
    faint = np.array([int(name.split()[0]) > 50_000 for name in table["name"]])
    assert np.nanmean(table["probability"][faint]) < np.nanmean(table["probability"][~faint])


def test_the_asteroid_recipe_beats_the_published_means_by_cross_validation(train, data):
    scores = metrics(
        train("run", "data=smass2", "recipe=asteroids", "model.members=1", "model.decay_epochs=30")
    )
    assert scores["cross_validated"] and scores["top1"] > 0.8 and scores["ece"] <= 0.05


def test_each_published_mean_gets_its_class_and_the_rare_ones_are_possible():
    """On an axis that is not SMASS II's, a narrow class such as Sk may go to its commoner neighbour."""
    table = load("bus").classify(class_means(BUS.means, BUS.classes))
    assert [name[0] for name in table["class"]] == [name[0] for name in table["name"]]
    assert {"O", "Q"} <= set(table["class"]) and (table["class"] == table["name"]).sum() >= 20


def not_stars():
    axis, flux, _ = star(22)
    lines = sum(line(axis, centre, 3) for centre in (1549, 1640, 1909, 2326, 2800))
    young, old = star(11)[1], star(42)[1]
    galaxy = np.interp(axis / 1.03, axis, young / young.mean() + old / old.mean())
    return {
        "noise": noise(len(axis), 1),
        "positive noise": 1 + noise(len(axis), 1),
        "flat": np.ones(len(axis)),
        "flat with noise": 1 + noise(len(axis), 0.03),
        "continuum-normalised": flux / median_filter(flux, 101),
        "white dwarf": black_body(axis, 40_000) * (1 - line(axis, 1216, 12)) * (1 + noise(len(axis), 0.02)),
        "planetary nebula": 1 + 30 * lines + noise(len(axis), 0.2),
        "galaxy": galaxy,
        "quasar": (axis / 2000) ** -1.5 * (1 + 3 * line(axis, 1410, 20) + 2 * line(axis, 1795, 25)),
    }


@pytest.mark.parametrize("kind", not_stars())
def test_what_is_no_star_gets_no_type(kind):
    row = load("iue").classify(ULTRAVIOLET, not_stars()[kind])[0]
    assert row["class"] == "" and row["flags"] and np.isnan(row["subtype"])


@pytest.mark.parametrize("model", ["bus", "bus-rms", "gaia-dr3"])
@pytest.mark.parametrize("kelvin", [0, 5800, 9500, 20_000])
def test_noise_and_starlight_get_no_asteroid_class(model, kelvin):
    axis = GAIA_DR3_BANDS if model == "gaia-dr3" else VISIBLE
    balmer = 1 - 0.25 * (line(axis, 4862, 15) + line(axis, 6564, 15))
    flux = black_body(axis, kelvin) * balmer if kelvin else 0.3 + noise(len(axis), 1)
    assert load(model).classify(axis, flux)["class"][0] == ""


def test_the_hot_end_of_the_trained_range_is_flagged():
    flagged = [
        "trained range" in load("iue").classify(*star(subtype)[:2])["flags"][0] for subtype in (3, 20, 44)
    ]
    assert flagged == [True, False, False]


def test_error_bars_widen_as_data_gets_noisier_or_goes_missing():
    axis, flux = ULTRAVIOLET, np.stack([star(subtype)[1] for subtype in range(10, 40, 2)])
    noisy = flux + flux.mean(1, keepdims=True) * noise(flux.shape, 0.5)
    cases = [(flux, False), (noisy, False), (flux, axis < 2300)]
    clean, *worse = (np.nanmean(load("iue").classify(axis, x, mask=mask)["subtype_err"]) for x, mask in cases)
    assert min(worse) > 1.05 * clean


@pytest.mark.parametrize("model", ["bus", "bus-rms"])
def test_probabilities_fall_as_data_gets_noisier_or_goes_missing(model):
    means = class_means(BUS.means, BUS.classes)
    cases = [(0.005, 0), (0.08, 0), (0.005, 5100)]
    clean, *worse = (
        np.nanmean(
            load(model).classify(
                replace(means, flux=means.flux + noise(len(means.flux), level), good=means.wavelength > start)
            )["probability"]
        )
        for level, start in cases
    )
    assert max(worse) < clean
