import numpy as np
import pytest
import torch
from helpers import pipeline, star
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from spectaxon import Spectra
from spectaxon.instruments import ecas
from spectaxon.preprocess.filters import low_pass
from spectaxon.preprocess.grids import Resample
from spectaxon.preprocess.passbands import Passbands
from spectaxon.preprocess.reddening import bump_index, redden, seaton
from spectaxon.preprocess.samples import Samples
from spectaxon.preprocess.splines import interpolate

PAPER = pipeline()
GRID = Resample(start=1200, stop=1400, step=2, max_gap=30)


def on(grid, wavelength, flux, **options):
    return grid(Samples.of(Spectra.from_arrays(wavelength, flux, wavelength_unit="AA", **options)))


def test_seaton_matches_pyneb():
    law = seaton(torch.tensor([1250.0, 1600, 2175, 2400, 3200]))
    np.testing.assert_allclose(law, [9.6100, 7.9264, 9.7959, 7.9825, 5.2463], atol=2e-4)


def test_seaton_is_continuous():
    assert seaton(torch.arange(1150, 9000, 0.1, dtype=torch.float64)).diff().abs().max() < 0.03


def test_finer_data_is_averaged_not_sampled():
    axis = np.arange(1100, 1500, 0.01)
    batch = on(GRID, axis, 2 + np.cos(np.pi * axis))  # a peak at the centre of every bin
    np.testing.assert_allclose(batch.flux, 2, atol=1e-6)


@given(st.integers(0, 10**6))
def test_a_straight_line_survives_any_sampling(seed):
    axis = 1100 + np.cumsum(np.random.default_rng(seed).uniform(0.1, 20, 100))
    batch = on(GRID, axis, 3 * axis)
    np.testing.assert_allclose(batch.flux[0], 3 * batch.wavelength)


def test_short_gaps_are_bridged_and_long_ones_masked():
    axis = np.arange(1100.0, 1380)
    batch = on(GRID, axis, axis, mask=((axis > 1220) & (axis < 1240)) | ((axis > 1280) & (axis < 1340)))
    grid = batch.wavelength
    assert torch.equal(~batch.good[0], ((grid > 1280) & (grid < 1340)) | (grid >= 1380))


def test_low_pass_is_a_gaussian_filter_that_does_not_wrap():
    values = np.random.default_rng(0).normal(size=300) + np.linspace(0, 100, 300)
    ours = low_pass(torch.from_numpy(values)[None], torch.ones(1, 300, dtype=torch.bool), 5.0)[0]
    total, weight = (gaussian_filter1d(x, 5, mode="constant", truncate=8) for x in (values, np.ones(300)))
    np.testing.assert_allclose(ours, total / weight, atol=1e-6)


def test_equation_1_recovers_added_reddening():
    batch = PAPER.on_grid(Spectra.from_arrays(*star(10)[:2]))
    recovered = bump_index(redden(batch, torch.tensor([0.5]))) - bump_index(batch)
    assert float(recovered) == pytest.approx(0.5, rel=0.05)


def test_the_papers_744_inputs_have_zero_mean_and_unit_sum(device):
    steps = pipeline().to(device)
    batch = steps(steps.on_grid(Spectra.from_arrays(*star()[:2])))
    assert batch.flux.shape == (1, 744)
    assert batch.flux.is_cpu == (device == "cpu")
    assert float(batch.flux.sum()) == pytest.approx(0, abs=1e-12)
    assert float(batch.flux.abs().sum()) == pytest.approx(1)


def test_a_spectrum_without_one_of_equation_1s_wavelengths_is_declined():
    axis, flux, _ = star()
    batch = PAPER(PAPER.on_grid(Spectra.from_arrays(axis, flux, mask=np.abs(axis - 2175) < 60)))
    assert [reason for reason, which in batch.declined.items() if which[0]] == [
        "coverage: Eq. 1 needs flux at 1600, 2175 and 2400 Å"
    ]
    assert batch.flux.isfinite().all()


@given(st.integers(0, 10**6), st.integers(4, 12))
def test_interpolation_is_the_mean_of_scipys_pchip_and_spline(seed, knots):
    rng = np.random.default_rng(seed)
    x, y = np.cumsum(rng.uniform(0.2, 2, knots)), rng.normal(size=knots).round(1)
    at = np.linspace(x[0] - 0.3, x[-1] + 0.3, 50)
    ours = interpolate(torch.from_numpy(x)[None], torch.from_numpy(y)[None], torch.from_numpy(at))[0]
    np.testing.assert_allclose(ours, (PchipInterpolator(x, y)(at) + CubicSpline(x, y)(at)) / 2, atol=1e-8)


def test_bands_take_medians_and_are_masked_without_data():
    axis = np.arange(4350.0, 8000, 25)
    flux = np.random.default_rng(0).uniform(0.5, 1.5, len(axis))
    bands = {"even": [458, 478], "odd": [500, 520], "between": [600.5, 602], "beyond": [850, 900]}
    batch = on(Passbands(bands=bands), axis, flux)
    expected = [
        np.median(flux[(axis >= 10 * a) & (axis <= 10 * b)]) for a, b in (bands["even"], bands["odd"])
    ]
    np.testing.assert_allclose(batch.flux[0, :2], expected)
    assert batch.good[0].tolist() == [True, True, False, False]


def test_a_span_cuts_objects_and_templates_alike():
    bands = Passbands(bands={"blue": [380, 482], "red": [620, 690]}, span=[435, 925])
    short, long = (on(bands, axis, axis).flux for axis in (np.arange(4350.0, 9250), np.arange(3000.0, 9900)))
    assert torch.equal(short, long)


def test_colours_are_interpolated_in_magnitudes_and_zero_at_550_nm():
    steps = pipeline("taxonomy=tholen")
    magnitude = 1e-4 * (ecas.BANDS - 5500)
    batch = steps(steps.on_grid(Spectra.from_arrays(ecas.BANDS, 7 * 10 ** (-0.4 * magnitude))))
    assert batch.good.all() and batch.flux.shape == (1, 14)
    np.testing.assert_allclose(batch.flux[0], 1e-4 * (batch.wavelength - 5500), atol=1e-4)
