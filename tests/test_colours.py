"""Asteroids from colours: the photometry against speclite, and tables as people write them."""

from pathlib import Path

import numpy as np
import pytest
import speclite.filters
import torch
from astropy.table import Table
from helpers import metrics
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_t

import spectaxon
from spectaxon import SpectaxonError, Spectra, classify_colours
from spectaxon.colours.population import FREEDOM, log_density
from spectaxon.data.colour_surveys import colour_surveys
from spectaxon.data.means import class_means
from spectaxon.photometry.filters import Filter, find_filters, sunlight
from spectaxon.preprocess.curves import Curves, synthetic_photometry, to_curves
from spectaxon.preprocess.samples import Samples
from spectaxon.training.config import compose
from spectaxon.training.population import fit_population

# Typical of the C, S and V types in SDSS (Ivezić et al. 2001).
COLOURS = np.array([[0.48, 0.12, 0.03], [0.64, 0.21, -0.04], [0.66, 0.17, -0.33]])
CLEAN = {"name": ["c", "s", "v"]} | dict(zip(["g-r", "r-i", "i-z"], COLOURS.T, strict=True))
MAGNITUDES = 18 - np.c_[np.zeros(3), COLOURS.cumsum(1)]
AXIS = np.arange(2600.0, 26_000, 10)


def write(header, rows, separator=",", name="t.csv"):
    lines = [
        separator.join([label, *(f"{x:.4f}" for x in row)]) for label, row in zip("csv", rows, strict=True)
    ]
    Path(name).write_text("\n".join([header, *lines]), "utf-8")
    return name


def assert_same(table, expected):
    assert table["complex"].tolist() == expected["complex"].tolist()
    np.testing.assert_allclose(table["complex_probability"], expected["complex_probability"], atol=0.02)


@pytest.mark.parametrize(
    ("system", "theirs"), [("sdss", "sdss2010"), ("lsst", "lsst2023"), ("2mass", "twomass")]
)
def test_synthetic_photometry_is_speclites(system, theirs):
    reflectance = 1 + 0.3 * np.sin(AXIS / 900)
    grid = Curves(bands=to_curves({each.band: f"{system}.{each.band}" for each in find_filters(system)}))
    ours = grid(Samples.of(Spectra.from_arrays(AXIS, reflectance, wavelength_unit="AA"))).flux[0]
    curves = [speclite.filters.load_filter(f"{theirs}-{each.band}") for each in find_filters(system)]
    sun = sunlight(AXIS)
    expected = [
        each.get_ab_maggies(sun * reflectance, AXIS) / each.get_ab_maggies(sun, AXIS) for each in curves
    ]
    np.testing.assert_allclose(ours, expected, rtol=1e-3)


def test_synthetic_photometry_has_gradients():
    weights = torch.from_numpy(np.stack([each.weights(AXIS[::100]) for each in find_filters("sdss")]))
    reflectance = torch.rand(2, weights.shape[1], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(synthetic_photometry, (reflectance, weights))


@pytest.mark.parametrize("name", ["sdss.g", "sdss.r", "sdss.z", "lsst.i", "lsst.y", "panstarrs.r"])
def test_the_suns_computed_magnitudes_are_near_the_published(name):
    (each,) = find_filters(name)
    assert Filter("", "", each.wavelength, each.response).solar_magnitude() == pytest.approx(
        each.sun, abs=0.05
    )


@given(st.integers(1, 6), st.integers(0, 1000))
def test_the_density_is_scipys(size, seed):
    rng = np.random.default_rng(seed)
    roots, residual = rng.normal(size=(2, size, size + 2)), rng.normal(size=(2, size))
    covariance = roots @ roots.transpose(0, 2, 1)
    ours, _ = log_density(torch.tensor(residual.T[:, None]), torch.tensor(covariance.T[:, :, None]), size)
    theirs = [multivariate_t(None, c, FREEDOM).logpdf(r) for c, r in zip(covariance, residual, strict=True)]
    assert float(ours[0, 0] - ours[0, 1]) == pytest.approx(theirs[0] - theirs[1])


def test_the_command_on_each_device(cli, device):
    write("name,g-r,r-i,i-z", COLOURS)
    assert cli("classify", "t.csv", "--filters", "sdss", "-o", "out.csv", "--device", device).status == 0
    table = Table.read("out.csv")
    assert table.colnames[:4] == ["name", "file", "complex", "complex_probability"]
    assert table["complex"].tolist() == ["C", "S", "V"] and set(table["taxonomy"]) == {"Mahlke"}
    assert_same(table, classify_colours(CLEAN, "sdss"))
    assert (
        cli("classify", "t.csv", "--filters", "sdss", "-o", "out.csv").status == 0
    )  # its own earlier result


@pytest.mark.parametrize(
    ("header", "rows", "separator"),
    [
        ("My colours, in g-r and so on\n\nName;G-R;R-I;I-Z", COLOURS, ";"),
        ("# id (g-r) (r-i) (i-z)", COLOURS, " "),
        ("\ufeffobject\tg_r\tr_i\ti_z", COLOURS, "\t"),
        ("name,g−r (mag),r−i (mag),i−z (mag)", COLOURS, ","),
        ("name,r-g,g-i,z-r", COLOURS @ [[-1, 1, 0], [0, 1, -1], [0, 0, -1]], ","),
        ("name,g-r,r-i,i-z,g-i", np.c_[COLOURS, COLOURS[:, :2].sum(1)], ","),
        ("name,a,e,i,H,g-r,r-i,i-z", np.c_[np.full((3, 4), 2.5), COLOURS], ","),
        ("name,u-g,g-r,r-i,i-z", np.c_[np.full(3, 99.99), COLOURS], ","),
        ("name,g,r,i,z", MAGNITUDES, ","),
        ("name,gmag,rmag,imag,zmag", MAGNITUDES + np.array([[0], [5], [-9]]), ","),
        ("name,psfMag_g,psfMag_r,psfMag_i,psfMag_z", MAGNITUDES, ","),
    ],
)
def test_a_table_as_people_write_it(header, rows, separator):
    table = classify_colours(write(header, rows, separator), "sdss")
    assert_same(table, classify_colours(CLEAN, "sdss"))
    assert table["name"].tolist() == ["c", "s", "v"]


@pytest.mark.parametrize("name", ["t.fits", "t.ecsv", "t.vot"])
def test_other_formats(name):
    Table(CLEAN).write(name, format="votable" if name == "t.vot" else None)
    assert_same(classify_colours(name, "sdss"), classify_colours(CLEAN, "sdss"))


@pytest.mark.parametrize("spelling", ["e_{}", "{}_err", "{}Err", "err_{}", "sigma_{}", "e({})", "{} error"])
@pytest.mark.parametrize("columns", [["g-r", "r-i", "i-z"], list("griz")])
def test_large_errors_give_low_probabilities(spelling, columns):
    errors = {spelling.format(column): np.full(3, 0.5) for column in columns}
    assert classify_colours(CLEAN | errors, "sdss")["complex_probability"].max() < 0.55
    assert classify_colours(CLEAN, "sdss")["complex_probability"].min() > 0.6


def test_any_band_may_be_missing_and_every_row_is_kept():
    Path("t.csv").write_text(
        "name,g-r,r-i,i-z\nfirst,,0.17,\n\n,,,\nblank,,,\n4 Vesta,0.66,NaN,-0.33\nlast,0.48,,\n"
    )
    table = classify_colours("t.csv", "sdss")
    assert table["name"].tolist() == ["first", "blank", "4 Vesta", "last"]
    assert table["complex"][1] == "" and table["flags"][1].startswith("coverage")
    assert_same(table[2:3], classify_colours({"g-r": 0.66, "i-z": -0.33}, "sdss"))


def test_headings_settle_the_system_or_ask_for_it(cli):
    for header in ("name,g-r,r-i,i-z", "name,gmag,rmag,imag"):
        outcome = cli("classify", write(header, COLOURS))
        assert outcome.status == 1 and "--filters" in outcome.err and outcome.err.count("\n") == 1
    assert "--filters" in spectaxon.read("t.csv").problem[0]
    write("name,B-V,V-R,R-I", [[0.69, 0.36, 0.34], [0.86, 0.48, 0.42], [0.86, 0.48, 0.25]])
    assert cli("classify", "t.csv", "-o", "out.csv").status == 0
    assert Table.read("out.csv")["complex"].tolist()[:2] == ["C", "S"]
    assert_same(
        classify_colours(write("name,sdss_g-r,sdss_r-i,sdss_i-z", COLOURS)), classify_colours(CLEAN, "sdss")
    )
    with pytest.raises(SpectaxonError, match="sdss and lsst"):
        classify_colours(CLEAN, "sdss,lsst")


def test_each_systems_magnitudes_have_a_brightness_of_their_own():
    table = dict(zip("griz", MAGNITUDES.T, strict=True))
    near, far = (classify_colours(table | {"J": j, "Ks": j - 0.48}, "sdss,2mass") for j in (16.0, 13.0))
    assert_same(near, far)
    assert near["complex"].tolist()[1:] == ["S", "V"]


def test_own_curves_solar_colours_and_a_band_beyond_the_range(cli):
    for each in find_filters("sdss")[1:]:
        np.savetxt(f"F{each.band}.txt", np.c_[each.wavelength / 10, each.response])
    np.savetxt("far.txt", [[3.0, 0], [3.4, 1], [3.8, 0]])
    write("name,Fg-Fr,Fr-Fi,Fi-Fz,Fz-L", np.c_[COLOURS + 0.2, np.ones(3)])
    sun = "Fg-Fr=0.65,Fr-Fi=0.32,Fi-Fz=0.24"
    words = ["--filters", "Fg.txt,Fr.txt,Fi.txt,Fz.txt,L=far.txt", "--solar-colours", sun, "-o", "out.csv"]
    assert cli("classify", "t.csv", *words).status == 0
    assert_same(Table.read("out.csv"), classify_colours(CLEAN, "sdss"))
    assert "Fz-L was left out" in Table.read("out.csv")["flags"][0]


def test_an_albedo_splits_x():
    table = classify_colours(
        {"g-r": 0.51, "r-i": 0.17, "i-z": 0.09, "pV": [np.nan, 0.04, 0.14, 0.55]}, "sdss"
    )
    assert table["class"].tolist() == ["X", "P", "M", "E"]


@pytest.mark.parametrize(
    "colours", [(1.4, 0.9, 0.5), (-0.2, -0.2, -0.1), (0.19, 0.09, -0.08), (0.03, 0, 0), (0.3, 0.9, -0.6)]
)
def test_stars_and_colours_without_the_suns_get_no_class(colours):
    (row,) = classify_colours(dict(zip(["g-r", "r-i", "i-z"], colours, strict=True)), "sdss")
    assert row["complex"] == row["class"] == "" and "unlike" in row["flags"]


def test_sdss_zero_points():
    """a* and i−z part the C, S and V types as Ivezić et al. 2001 found."""
    means = class_means(compose("taxonomy=demeo").taxonomy.means, ["C", "S", "V"])
    filters = find_filters("sdss")[1:]
    axis = np.arange(3800.0, 11_000, 50)
    weights = np.stack([each.weights(axis) for each in filters])
    curves = np.array([np.interp(axis, one.wavelength, one.flux) for one in means])
    g_r, r_i, i_z = -np.diff([each.sun for each in filters] - 2.5 * np.log10(curves @ weights.T)).T
    a_star = 0.89 * g_r + 0.45 * r_i - 0.57
    assert a_star[0] < 0 < a_star[1] and i_z[2] < -0.15 < i_z[1]


@pytest.mark.parametrize("taxonomy", ["mahlke", "bus", "demeo", "tholen"])
def test_each_taxonomy(taxonomy):
    table = classify_colours(CLEAN, "sdss", taxonomy=taxonomy, all_classes=True)
    total = sum(table[name] for name in table.colnames if name.startswith("probability_"))
    assert table["complex"].tolist() == ["C", "S", "V"] and np.allclose(total, 1, atol=1e-4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--filters", "sloan2"], "no filter"),
        (["--filters", "2mass"], "check --filters"),
        (["--filters", "sdss", "--model", "bus"], "for spectra"),
        (["--filters", "sdss", "--solar-colours", "red"], "g-r=0.44"),
        (["--filters", "sdss", "--taxonomy", "mk"], "choose from"),
        (["--filters", "sdss", "-o", "t.csv"], "one of the inputs"),
    ],
)
def test_a_mistake_gets_one_line(cli, words, message):
    outcome = cli("classify", write("name,g-r,r-i,i-z", COLOURS), *words)
    assert outcome.status == 1 and message in outcome.err and outcome.err.count("\n") == 1


def test_fitted_classes_tell_unseen_asteroids_from_real_photometry(data, monkeypatch):
    taxonomy = compose("taxonomy=mahlke").taxonomy.build()
    surveys = colour_surveys(data, taxonomy, taxonomy)
    population = fit_population(
        {name: each[each.number % 2 == 0] for name, each in surveys.items()}, taxonomy, steps=400
    )
    monkeypatch.setattr("spectaxon.colours.classify.shipped_population", lambda _: population)
    unseen = surveys["ecas"][surveys["ecas"].number % 2 == 1]
    table = classify_colours(dict(zip("subvwxpz", 10 + unseen.magnitudes.T, strict=True)), "ecas")
    assert np.mean(table["complex"] == taxonomy.complex_of[taxonomy.read(unseen.label).index]) > 0.68


def test_real_curves_train_and_are_compared(train, data):
    np.savetxt("own.txt", [[9000, 0], [9500, 1], [10_000, 0]])
    folder = train("run", "experiment=rubin_bands", "bands=lsst", "~bands.u", "+bands.own=own.txt")
    scores = metrics(folder)
    assert set(scores["class_distance"]) == {"gri", "griz", "grizy"}
    assert scores["class_distance"]["grizy"] > scores["class_distance"]["gri"]
    Path("own.txt").unlink()  # the checkpoint holds the curves
    vesta = class_means(compose("taxonomy=demeo").taxonomy.means, ["V"])
    assert spectaxon.load(folder).classify(vesta)["class"][0] == "V"
