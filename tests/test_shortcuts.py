"""Every shortcut for speed gives what the plain way gives."""

import threading
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import star
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

import spectaxon
from spectaxon import Spectra, loops, masks
from spectaxon.classifier.threads import side_by_side
from spectaxon.drawing import portrait
from spectaxon.instruments import gaia
from spectaxon.instruments.registry import VOCABULARY
from spectaxon.io import text
from spectaxon.medians import median
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.filters import asinh
from spectaxon.preprocess.grids import bin_means
from spectaxon.preprocess.samples import Samples

load = cache(spectaxon.load)


def asteroids(count, axis, seed=0):
    """With bands, noise, gaps and now and then a seam."""
    rng = np.random.default_rng(seed)
    slope, depth, noise, seam = rng.uniform([-0.1, 0, 0.002, -1], [0.5, 0.3, 0.02, 0.4], (count, 4)).T[
        ..., None
    ]
    flux = 1 + slope * (axis / 1e4 - 0.55) - depth * np.exp(-0.5 * ((axis - 9500) / 900) ** 2)
    flux = flux * (1 + seam.clip(0) * (axis > 8000)) + noise * rng.normal(size=flux.shape)
    mask = rng.uniform(size=flux.shape) < 0.1 * rng.integers(2, size=(count, 1))
    return Spectra.from_arrays(axis, flux, error=noise, mask=mask)


def assert_alike(table, other, tolerance):
    assert table.colnames == other.colnames
    for name in table.colnames:
        if table[name].dtype.kind == "f":
            np.testing.assert_allclose(table[name], other[name], tolerance, tolerance, err_msg=name)
        else:
            assert table[name].tolist() == other[name].tolist(), name


AXES = {
    "bus": np.arange(4350, 9250, 50),
    "bus-rms": np.arange(4350, 9250, 20),
    "demeo": np.arange(4500, 24_500, 100),
    "gaia-dr3": gaia.BANDS,
}


@pytest.mark.parametrize("model", AXES)
def test_compiled_loops_give_the_same_bits_as_python(model, monkeypatch):
    spectra, tables = asteroids(30, AXES[model]), []
    for most in (np.inf, 0):
        monkeypatch.setattr(loops, "MOST_INTERPRETED", most)
        tables.append(load(model).classify(spectra))
    assert_alike(*tables, tolerance=0)
    assert (tables[0]["class"] != "").mean() > 0.5


@pytest.mark.parametrize("model", AXES)
def test_an_object_gets_the_same_alone_as_in_a_crowd_on_several_threads(model):
    spectra, threads = asteroids(600_000 // len(AXES[model]), AXES[model]), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        crowd = load(model).classify(spectra)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    for row in range(0, len(spectra), len(spectra) // 20):
        alone = load(model).classify(spectra[row])
        assert_alike(alone, crowd[alone.colnames][row : row + 1], tolerance=2e-4)


def test_threads_keep_the_order_take_few_items_ahead_and_pass_errors_on(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    taken, seen = [], set()

    def work(item):
        seen.add(threading.get_ident())
        return 60 // (30 - item)

    results = side_by_side(work, (taken.append(item) or item for item in range(100)))
    assert [next(results) for _ in range(20)] == [60 // (30 - item) for item in range(20)] and len(taken) < 25
    with pytest.raises(ZeroDivisionError):
        list(results)
    assert threading.get_ident() not in seen


@given(st.integers(1, 60), st.integers(1, 50))
def test_the_median_is_numpys(count, levels):
    values = np.random.default_rng(count).integers(levels, size=count + 3).astype(float)
    assert median(values.copy(), count) == np.median(values[:count])


@given(st.integers(0, 10**6))
def test_bin_means_are_those_of_a_finely_drawn_line(seed):
    rng = np.random.default_rng(seed)
    axis = 1000 + np.cumsum(rng.choice([0, 0.5, 3, 12, 40], 40, p=[0.05, 0.3, 0.3, 0.25, 0.1]))
    spectra = Spectra.from_arrays(axis, rng.uniform(1, 2, 40))
    means, good = bin_means(Samples.of(spectra), 1025, 10, 30, max_gap=20)
    fine = 1020 + (np.arange(30_000).reshape(30, -1) + 0.5) / 100
    gap_at = np.diff(axis, prepend=-np.inf, append=np.inf)[axis.searchsorted(fine)]
    line = np.ma.array(np.interp(fine, spectra.wavelength, spectra.flux), mask=gap_at > 20)
    assert good[0].tolist() == (line.count(1) > 450).tolist()
    np.testing.assert_allclose(means[good], line.mean(1)[good[0]], rtol=1e-6)


def test_the_quick_asinh_and_masks_are_torchs():
    values = torch.randn(50, 7, generator=torch.Generator().manual_seed(0)) * torch.logspace(-6, 9, 7)
    torch.testing.assert_close(asinh(values), values.asinh(), rtol=1e-6, atol=2e-7)
    middle_differs = (torch.arange(50) != 20)[:, None] | (values > 0)
    for good in (values > 0, values < torch.inf, (values[:1] > 0).repeat(50, 1), middle_differs):
        assert torch.equal(masks.shared(good).expand_as(good), good)
        assert torch.equal(masks.masked(values, good), values * good)
        assert masks.count(good)[:, 0].tolist() == good.sum(1).tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["bus", "bus-rms"])
def test_torchs_transforms_and_tracer_see_the_mask_as_an_input(model):
    classifier = load(model)
    batch = classifier.prepare(asteroids(6, AXES[model]))
    whole, gappy = torch.ones_like(batch.good), torch.arange(batch.good.numel()).view_as(batch.good) % 5 > 0

    def first_class(flux, good):
        return classifier(batch.with_flux(flux, good))["class"][:, 0]

    flux = batch.flux.clone().requires_grad_()
    expected = first_class(flux, gappy)
    expected.sum().backward()
    torch.testing.assert_close(
        torch.func.grad(lambda *given: first_class(*given).sum())(batch.flux, gappy),
        flux.grad,
        atol=1e-5,
        rtol=1e-3,
    )
    traced = torch.jit.trace(first_class, (batch.flux, whole), check_trace=False)
    torch.testing.assert_close(traced(batch.flux, gappy), expected, atol=1e-5, rtol=1e-3)
    assert not torch.allclose(expected, first_class(flux, whole))


def test_classes_that_are_all_but_impossible_keep_their_order():
    model = TemplateClassifier(torch.tensor([[1e-4], [5.0], [3.0], [4.0]]), sharpness=80)
    shares = model.predict(torch.zeros(1, 1), torch.ones(1, 1, dtype=torch.bool))["class"].members[0, 0]
    assert shares.argsort(descending=True, stable=True).tolist() == [0, 2, 3, 1]


@given(
    st.sampled_from([" ", "\t", ",", " ; ", "|"]),
    st.sampled_from(["{:.3f}", "{:g}", "{:+.2E}", "{:9.0f}."]),
    st.integers(0, 99),
)
def test_numpys_parser_reads_plain_rows_as_ours_does(separator, style, seed):
    rng = np.random.default_rng(seed)
    rows = np.c_[np.arange(400, 900, 10), rng.normal(50, 30, 50), rng.choice([1, 2, 10**17], 50)]
    lines = [separator.join(map(style.format, row)).replace("nan.", "nan") for row in rows]
    lines.insert(seed % 50, ["", "# a note", "second night", lines[0]][seed % 4])
    whole = "\n".join([["", "wave flux id", "wave flux name"][seed % 3].replace(" ", separator), *lines])
    quick = text.read_text(whole, VOCABULARY)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_plain_columns", lambda *_: [])
        np.testing.assert_equal(quick.values, text.read_text(whole, VOCABULARY).values)


@pytest.mark.parametrize("for_workers", [99, 2])
def test_a_plot_shows_nothing_of_those_drawn_before_it(cli, monkeypatch, for_workers):
    monkeypatch.setattr(portrait, "FOR_WORKERS", for_workers)
    rock = asteroids(1, AXES["bus"], seed=3)
    np.savetxt("a.txt", np.c_[star(42)])
    np.savetxt("b.txt", np.c_[rock.wavelength, rock.flux])
    np.savetxt("c.txt", np.c_[star(5)][:300, :2])
    assert cli("classify", "a.txt", "b.txt", "c.txt", "--plot", "together").status == 0
    for number, name in enumerate("abc", 1):
        assert cli("classify", f"{name}.txt", "--plot", "alone").status == 0
        together, alone = imread(f"together/000{number}_{name}.png"), imread(f"alone/0001_{name}.png")
        assert np.array_equal(together, alone) and alone.std() > 0.05
    assert len(list(Path("together").iterdir())) == 3
