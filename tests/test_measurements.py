"""Slopes and bands, against synthetic spectra; and what they and stated errors do to the answers."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spectaxon
from spectaxon import Spectra
from spectaxon.classifier.measurements import measure
from spectaxon.data.means import class_means
from spectaxon.preprocess.samples import Samples
from spectaxon.training.config import compose

load = cache(spectaxon.load)
AXIS = np.arange(0.45, 2.451, 0.005)
VISIBLE = np.arange(0.435, 0.9251, 0.0025)


def band(axis, centre, depth, width):
    return 1 - depth * np.exp(-0.5 * ((axis - centre) / width) ** 2)


def measured(axis, flux, noise=1e-4):
    spectra = Spectra.from_arrays(axis, flux, wavelength_unit="um")
    return measure(Samples.of(spectra), np.full(len(spectra), noise))


def mean_of(taxonomy, name):
    """The published mean spectrum of a class: wavelengths in µm, and reflectances."""
    spectrum = class_means(compose(f"taxonomy={taxonomy}").taxonomy.means, [name])
    return spectrum.wavelength / 1e4, spectrum.flux


@given(st.floats(0.9, 1.05), st.floats(1.85, 2.05), st.floats(0.05, 0.5), st.floats(-0.1, 0.5))
def test_bands_on_a_sloping_continuum_are_recovered(first, second, depth, slope):
    flux = (
        3 * (1 + slope * (AXIS - 0.55)) * band(AXIS, first, depth, 0.07) * band(AXIS, second, depth / 2, 0.14)
    )
    found = {key: values[0] for key, values in measured(AXIS, flux).items()}
    assert (found["band1_centre"], found["band2_centre"]) == pytest.approx((first, second), abs=0.006)
    assert (found["band1_depth"], found["band2_depth"]) == pytest.approx((depth, depth / 2), rel=0.12)


def test_the_slope_is_per_micron_from_1_at_550_nm():
    slopes = measured(AXIS, [5 * (1 + each * (AXIS - 0.55)) for each in (-0.1, 0.4)])["slope"]
    np.testing.assert_allclose(slopes, [-0.1, 0.4], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "axis", "shape"),
    [
        ("band07", VISIBLE, (0.7, 0.04, 0.065)),
        ("band1", AXIS, (0.95, 0.2, 0.09)),
        ("band2", AXIS, (1.95, 0.1, 0.2)),
    ],
)
def test_errors_are_about_the_scatter_between_noisy_copies(name, axis, shape):
    found = measured(
        axis, band(axis, *shape) + np.random.default_rng(0).normal(0, 0.015, (400, len(axis))), 0.015
    )
    for what in ("centre", "depth"):
        ratio = np.nanstd(found[f"{name}_{what}"]) / np.nanmedian(found[f"{name}_{what}_err"])
        assert 0.6 < ratio < 1.6, what


def test_a_band_that_is_absent_or_not_covered_has_no_centre():
    noise = measured(AXIS, np.random.default_rng(0).normal(1, 0.02, (300, len(AXIS))), 0.02)
    assert all(np.isfinite(noise[f"{name}_centre"]).mean() < 0.1 for name in ("band07", "band1", "band2"))
    infrared = measured(AXIS[AXIS > 0.82], band(AXIS, 0.95, 0.2, 0.09)[AXIS > 0.82])
    assert np.isnan(infrared["band1_depth"][0]) and np.isfinite(infrared["band2_depth"][0])


def test_ch_needs_its_band_to_stand_out_of_the_noise():
    mean = np.interp(VISIBLE, *mean_of("bus", "Ch"))
    clean = load("bus").classify(VISIBLE, mean + np.random.default_rng(0).normal(0, 0.005, len(mean)))[0]
    assert (clean["class"], clean["complex"]) == ("Ch", "C") and clean["snr"] == pytest.approx(200, rel=0.2)
    noisy = load("bus").classify(VISIBLE, np.random.default_rng(0).normal(1, 0.06, (300, len(VISIBLE))))
    hydrated = np.isin(noisy["class"], ["Ch", "Cgh"])
    assert hydrated.mean() < 0.05 and all(
        noisy["band07_depth"][hydrated] > 2 * noisy["band07_depth_err"][hydrated]
    )


@pytest.mark.parametrize("model", ["bus", "bus-rms", "demeo", "mahlke"])
def test_larger_stated_errors_lower_the_probability(model):
    axis = AXIS if model == "demeo" else VISIBLE
    flux = np.interp(axis, *mean_of("demeo", "K")) + np.random.default_rng(0).normal(0, 0.004, len(axis))
    true, larger = (load(model).classify(axis, flux, error=error)[0] for error in (0.004, 0.2))
    assert larger["probability"] < true["probability"] - 0.05 and "noisy" in larger["flags"]
    assert larger["snr"] == pytest.approx(true["snr"] / 50, rel=0.01)


def test_a_red_slope_adds_demeos_w():
    flux = np.interp(AXIS, *mean_of("demeo", "S"))
    flat = flux / (1 + measured(AXIS, flux)["slope"][0] * (AXIS - 0.55))
    table = spectaxon.classify(AXIS, [flat * (1 + slope * (AXIS - 0.55)) for slope in (0.15, 0.35)])
    assert table["class"].tolist() == ["S", "Sw"] and set(table["model"]) == {"demeo"}
    assert set(table["complex"]) == {"S"} and set(table["taxonomy"]) == {"Bus-DeMeo"}


def test_mahlkes_x_is_split_only_by_an_albedo():
    flux = np.tile(np.interp(AXIS, *mean_of("demeo", "X")), (4, 1))
    table = spectaxon.classify(
        AXIS, flux, albedo=[np.nan, 0.045, 0.14, 0.55], taxonomy="mahlke", all_classes=True
    )
    assert table["class"].tolist() == list("XPME") and set(table["complex"]) == {"X"}
    assert table["probability_M"][0] == 0
    total = sum(table[f"probability_{name}"] for name in "EMPX")
    np.testing.assert_allclose(table["complex_probability"], total, atol=1e-5)


def test_each_range_and_taxonomy_gets_its_model(cli):
    from spectaxon.instruments import gaia

    axes = [VISIBLE, np.arange(0.4, 1.0, 0.005), AXIS, AXIS[AXIS > 0.8], gaia.BANDS / 1e4]
    spectra = [Spectra.from_arrays(axis, np.interp(axis, *mean_of("demeo", "S"))) for axis in axes]
    chosen = {
        name: spectaxon.classify(spectra, taxonomy=name)["model"].tolist() for name in (None, "Mahlke", "bus")
    }
    assert chosen[None] == ["bus", "bus", "demeo", "demeo", "gaia-dr3"]
    assert chosen["Mahlke"] == ["mahlke"] * 4 + ["gaia-dr3-mahlke"] and chosen["bus"][2:] == [
        "bus",
        "bus",
        "gaia-dr3",
    ]
    assert cli("classify", "a.txt", "--taxonomy", "linnaeus").refused("mahlke")
