"""What a model cannot judge is flagged or declined, with the cause; and what it can is not."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from helpers import star
from scipy.ndimage import median_filter

import spectaxon
from spectaxon import Spectra
from spectaxon.classifier.noise import noise_levels
from spectaxon.data.stars import iue
from spectaxon.instruments import ecas, gaia
from spectaxon.preprocess.reddening import seaton
from spectaxon.preprocess.samples import Samples

load = cache(spectaxon.load)
VISIBLE = np.arange(4400.0, 9201, 100)


@pytest.fixture(scope="module")
def stars(data):
    return iue(data, load("iue").taxonomy).test.spectra


def test_noise_is_measured_on_any_sampling_and_slope():
    rng = np.random.default_rng(0)
    axis = np.sort(rng.uniform(4000, 9000, 3000))
    spectra = Spectra.from_arrays(axis, 7 * (axis / 6500 + [[0.01], [0.1]] * rng.normal(size=(2, 3000))))
    np.testing.assert_allclose(noise_levels(Samples.of(spectra), 0, 1e4)[0], [0.01, 0.1], rtol=0.08)


@pytest.mark.parametrize(
    ("model", "axis"),
    [
        ("bus-rms", VISIBLE),
        ("bus-rms", VISIBLE[::5]),
        ("tholen-rms", ecas.BANDS),
        ("gaia-dr3", gaia.BANDS),
        ("bus", VISIBLE),
    ],
)
def test_noise_on_a_flat_spectrum_is_seldom_a_confident_class(model, axis):
    table = load(model).classify(axis, np.random.default_rng(0).normal(1, 0.2, (1000, len(axis))))
    assert np.mean((table["probability"] > 0.5) & (table["flags"] == "")) <= 0.05


def test_a_supergiants_wind_lines_are_not_noise(stars):
    assert load("iue").classify(stars[stars.name == "HD 104565"])["subtype"][0] == pytest.approx(9.7, abs=3)


@pytest.mark.parametrize("to_unit", [3.34e4, 3.34e-19], ids=["Jy", "cgs"])
def test_f_nu_without_a_unit_is_seldom_silently_wrong(stars, to_unit):
    own = load("iue").classify(stars)["subtype"]
    table = load("iue").classify(
        replace(stars, flux=to_unit * stars.flux * stars.wavelength**2).with_(kind="")
    )
    assert np.mean((np.abs(table["subtype"] - own) > 2) & (table["flags"] == "")) <= 0.1


def test_values_in_cgs_units_settle_the_unit():
    axis, flux, _ = star(15)
    stated = load("iue").classify(axis, flux, flux_unit="flam")[0]
    per_wavelength, per_frequency = (load("iue").classify(axis, x)[0] for x in (flux, flux * axis**2 / 3e18))
    assert (per_wavelength["flags"], per_frequency["flags"]) == ("", "no flux unit: taken as F_ν")
    assert per_frequency["subtype"] == pytest.approx(stated["subtype"], abs=0.01)


@pytest.mark.parametrize("ebv", [2.2, 3, 5])
@pytest.mark.parametrize("subtype", [10, 23, 38])
def test_heavy_reddening_is_named(subtype, ebv):
    axis, flux, _ = star(subtype)
    row = load("iue").classify(axis, flux * 10 ** (-0.4 * ebv * seaton(torch.from_numpy(axis)).numpy()))[0]
    assert row["class"] == "" and "reddening" in row["flags"]


def test_cool_stars_get_their_type_or_a_flag(data):
    """These composites are in the training set, so this is of the range, and not of accuracy."""
    for row in load("iue").classify(data / "pickles_cool", flux_unit="flam"):
        if row["name"][0] in "km":
            assert row["flags"] or (row["name"][0] == "k" and row["subtype"] > 47), row["name"]


@pytest.mark.parametrize("model", ["bus", "bus-rms", "tholen-rms"])
def test_normalised_optical_starlight_is_no_asteroid(stars, model):
    axis, normalised = np.arange(3500.0, 9500, 4), []
    for one in stars:
        if one.wavelength[one.good][-1] > 9000:
            flux = np.interp(axis, one.wavelength[one.good], one.flux[one.good])
            normalised.append(flux / median_filter(flux, 75))
    assert len(normalised) > 30 and not any(load(model).classify(axis, np.array(normalised))["class"])


def test_balmer_lines_alone_give_a_star_away():
    axis = np.arange(4000.0, 9200, 5)
    lines = sum(np.exp(-0.5 * ((axis - centre) / 12) ** 2) for centre in (4102, 4341, 4861, 6563))
    flags = load("bus-rms").classify(axis, [1 - 0.4 * lines, 1 - 0.02 * lines])["flags"]
    assert "absorption lines" in flags[0] and flags[1] == ""
