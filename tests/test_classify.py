"""`classify`, `evaluate` and the Python API, with the shipped models."""

import csv
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table
from helpers import star, write_mxlo
from hypothesis import given
from hypothesis import strategies as st

import spectaxon
from spectaxon import SpectaxonError, Spectra
from spectaxon.instruments.gaia import BANDS as GAIA_DR3_BANDS

load = cache(spectaxon.load)
FLAM = u.Unit("erg/(s cm2 AA)")
MODELS = st.sampled_from(["iue", "bus", "bus-rms", "tholen-rms", "demeo-rms", "gaia-dr3"])
SEEDS = st.integers(0, 10**6)


def example(model, seed):
    """Wavelengths in Å, and values, of something that `model` classifies."""
    rng = np.random.default_rng(seed)
    if model == "iue":
        return star(rng.integers(9, 40), seed)[:2]
    axis = GAIA_DR3_BANDS if model == "gaia-dr3" else np.arange(3200.0, 24600, 25)
    knots = [3200, 4400, 5500, 7400, 9400, 12000, 24600]
    redness = rng.uniform(0, 1) * np.array([-0.4, -0.18, 0, 0.19, 0.04, 0.2, 0.4])
    return axis, np.interp(axis, knots, 1 + redness) + rng.normal(0, 0.005, len(axis))


def assert_same(one, other):
    assert one["class"] == other["class"] != "" and one["flags"] == other["flags"]
    for key in {"probability", "coverage", "subtype", "ebv", "delta"} & set(one.colnames):
        assert one[key] == pytest.approx(other[key], abs=2e-4), key


@given(MODELS, SEEDS, st.sampled_from(["AA", "nm", "um", "m"]), st.floats(-30, 30))
def test_unit_scale_and_order_do_not_matter(model, seed, unit, exponent):
    axis, flux = example(model, seed)
    order = np.random.default_rng(seed).permutation(len(axis))
    stated = "flam" if model == "iue" else ""  # without a unit, the values are a hint of F_ν
    changed = load(model).classify(
        (axis * u.AA).to(unit)[order], flux[order] * 10**exponent, flux_unit=stated
    )
    assert_same(changed[0], load(model).classify(axis, flux)[0])


@given(SEEDS, st.sampled_from(["Jy", "W/(m2 nm)", "ph/(s cm2 AA)", "mag(AB)"]))
def test_f_lambda_and_f_nu_give_one_answer(seed, unit):
    axis, flux = example("iue", seed)
    axis, flux = axis[flux > 0], flux[flux > 0]
    converted = (flux * FLAM).to(unit, u.spectral_density(axis * u.AA))
    assert_same(load("iue").classify(axis, converted)[0], load("iue").classify(axis, flux)[0])


@given(MODELS, SEEDS, st.floats())
def test_a_masked_pixel_never_matters(model, seed, junk):
    axis, flux = example(model, seed)
    mask = np.random.default_rng(seed).random(len(axis)) < 0.08
    assert_same(
        *(load(model).classify(axis, values, mask=mask)[0] for values in (flux, np.where(mask, junk, flux)))
    )


@given(MODELS, SEEDS)
def test_the_other_objects_in_a_batch_do_not_matter(model, seed):
    own = Spectra.from_arrays(*example(model, seed))
    others = [Spectra.from_arrays(*example(kind, seed + 1)) for kind in ("iue", "bus", "gaia-dr3")]
    others += [Spectra.from_arrays([2000, 5000, 6000], [value] * 3) for value in (np.nan, 1e300)]
    assert_same(load(model).classify([*others, own, *others])[5], load(model).classify(own)[0])


@pytest.mark.parametrize("model", ["iue", "bus", "gaia-dr3"])
def test_the_file_format_does_not_matter_and_the_model_follows_from_the_file(model):
    axis, flux = example(model, 0)
    if model == "bus":  # with the infrared, it would be demeo's
        axis, flux = axis[axis < 9300], flux[axis < 9300]
    for name in ("a.fits", "a.ecsv", "a.csv", "a.vot"):
        Table({"wavelength": axis, "flux": flux}).write(name, format="votable" if name == "a.vot" else None)
    np.savetxt("a.txt", np.c_[axis / 1e4, flux])
    table = spectaxon.classify(".")
    assert list(table["model"]) == [model] * 5
    for row in table:
        assert_same(row, load(model).classify(axis, flux)[0])


@given(MODELS, SEEDS, st.floats(0, 1), st.floats(0, 1))
def test_any_part_of_a_spectrum_is_matched_or_declined_but_never_nan(model, seed, first, last):
    axis, flux = example(model, seed)
    part = slice(int(first * len(axis)), int(last * len(axis)))
    row = load(model).classify(axis[part], flux[part], wavelength_unit="AA")[0]
    assert 0 <= row["coverage"] <= 1
    assert 0 < row["probability"] <= 1 if row["class"] else row["flags"]


@pytest.mark.parametrize("model", ["iue", "bus", "bus-rms", "gaia-dr3"])
def test_probabilities_sum_to_one_on_each_device(model, device):
    classifier = spectaxon.load(model, device=device)
    row = classifier.classify(*example(model, 1), all_classes=True)[0]
    assert sum(row[f"probability_{name}"] for name in classifier.taxonomy.classes) == pytest.approx(
        1, abs=1e-5
    )
    assert_same(row, load(model).classify(*example(model, 1))[0])


def test_a_large_array_is_classified_in_slices_with_its_names(monkeypatch):
    monkeypatch.setattr("spectaxon.reading.sources.SAMPLES_AT_ONCE", 50)
    flux = np.stack([example("gaia-dr3", seed)[1] for seed in range(10)])
    table = load("gaia-dr3").classify(GAIA_DR3_BANDS, flux, name=list("abcdefghij"), error=0.01)
    assert "".join(table["name"]) == "abcdefghij"
    assert_same(table[9], load("gaia-dr3").classify(GAIA_DR3_BANDS, flux[9], error=0.01)[0])
    with pytest.raises(SpectaxonError, match="give Spectra"):
        load("bus").classify(flux)


@pytest.mark.parametrize("model", ["bus", "bus-rms", "tholen-rms", "demeo-rms"])
def test_ground_based_models_and_gaia_dr3_never_meet(model):
    assert "gaia-dr3" in load(model).classify(*example("gaia-dr3", 0))["flags"][0]
    assert "not Gaia DR3" in load("gaia-dr3").classify(*example(model, 0))["flags"][0]


def test_the_examples_get_about_their_classes(cli, demo):
    outcome = cli("classify", demo, "-o", "out.ecsv")
    table = Table.read("out.ecsv")
    assert outcome.status == 0 and "24 of 24 objects classified" in outcome.out
    stars, asteroids = (table[table["model"] == name] for name in ("iue", "bus"))
    truth = [10 * "OBAFG".index(name[-2]) + int(name[-1]) for name in stars["name"]]
    assert np.std(stars["subtype"] - truth) < 1.5
    assert [f"simulated_{name}" for name in asteroids["class"]] == list(asteroids["name"])


def test_bad_files_keep_their_rows_and_the_batch_goes_on(cli, demo):
    folder, axis = Path("in"), np.arange(1200.0, 3000, 2)
    folder.mkdir()
    shutil.copy(demo / "stars/simulated_B0.csv", folder / "good.csv")
    for name, values in {
        "zero": np.c_[axis, 0 * axis],
        "nan": np.c_[axis, np.nan * axis],
        "far": np.c_[axis * 100, axis],
    }.items():
        np.savetxt(folder / f"{name}.txt", values)
    declined = cli("classify", folder, "--model", "iue", "-o", "out.csv")
    assert declined.status == 0 and "1 of 4" in declined.out

    (folder / "empty.fits").touch()
    (folder / "page.fits").write_text("<html>Not found</html>")
    outcome = cli("classify", folder, "absent.txt", "--model", "iue", "-o", "out.csv", "--plot", "plots")
    flags = {row["name"]: row["flags"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())}
    expected = {
        "zero": "no usable",
        "nan": "no usable",
        "far": "coverage",
        "empty": "empty",
        "page": "HTML",
        "absent": "No such",
    }
    assert outcome.status == 1 and not flags.pop("good")
    assert {name: word for name, word in expected.items() if word in flags[name]} == expected
    assert any("good" in path.name for path in Path("plots").iterdir())


def test_a_file_that_leaves_the_model_open_names_the_option(cli):
    axis = np.arange(1200.0, 2400, 5)
    np.savetxt("either.txt", np.c_[axis, 1 + 0 * axis])
    np.savetxt("infrared.txt", np.c_[10 * axis, 1e-13 + 0 * axis])
    outcome = cli("classify", ".")
    assert outcome.status == 0 and outcome.out.count("give --model") == 2


@pytest.mark.parametrize("suffix", ["csv", "ecsv", "fits", "vot"])
def test_each_output_format_holds_the_table(cli, demo, suffix):
    shutil.copy(demo / "asteroids/simulated_V.csv", 'β "V", #1 $x^$.csv')
    assert (
        cli("classify", 'β "V", #1 $x^$.csv', "absent", "-o", f"new/out.{suffix}", "--plot", "plots").status
        == 1
    )
    table = Table.read(f"new/out.{suffix}")
    assert table["class"][0] == "V" and table["name"][0].endswith('"V", #1 $x^$') and len(table) == 2
    assert [path.name for path in Path("new").iterdir()] == [f"out.{suffix}"]
    assert len(list(Path("plots").iterdir())) == 1


@pytest.mark.parametrize("name", ["=1+1", "+cmd", "-2", "@SUM(A1)"])
def test_a_name_stays_text_in_a_spreadsheet(cli, name):
    axis, flux, error = star()
    write_mxlo("a.mxlo", {"LARGE": (flux, error, 0)}, name=name, start=axis[0])
    cli("classify", "a.mxlo", "-o", "out.csv")
    assert next(csv.DictReader(Path("out.csv").read_text().splitlines()))["name"] == f"'{name}"


def test_output_never_replaces_an_input_but_may_replace_an_earlier_result(cli, demo):
    shutil.copytree(demo / "asteroids", "in")
    Path("link.csv").symlink_to("in/simulated_S.csv")
    before = {path: path.read_bytes() for path in Path("in").iterdir()}
    for output in ("in/simulated_S.csv", "in/../in/labels.csv", "link.csv"):
        assert cli("classify", "in", "-o", output).refused("inputs")
        assert cli("evaluate", "in/labels.csv", "--model", "bus", "-o", output).refused("inputs")
    assert cli("examples", "in").refused("not empty")
    assert before == {path: path.read_bytes() for path in Path("in").iterdir()}
    for output in ("in/out.csv", "in/out.csv", "in/out.fits", "in/out.fits"):
        assert "6 of 6" in cli("classify", "in", "-o", output).out


def test_a_failed_write_leaves_the_earlier_output(cli, demo, monkeypatch):
    def disk_full(self, path, **_):
        Path(path).write_text("half")
        raise OSError(28, "No space left on device")

    cli("classify", demo / "asteroids/simulated_V.csv", "-o", "out.fits")
    earlier = Path("out.fits").read_bytes()
    monkeypatch.setattr("astropy.io.fits.BinTableHDU.writeto", disk_full)
    assert cli("classify", demo / "asteroids/simulated_S.csv", "-o", "out.fits").refused("No space")
    assert [(path.name, path.read_bytes()) for path in Path().iterdir()] == [("out.fits", earlier)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "nope"], "bus-rms"),
        (["-o", "a.xlsx"], ".ecsv"),
        (["--device", "tpu"], "cpu or cuda"),
        (["--wavelength-unit", "parsnip"], "parsnip"),
        (["--flux-unit", "parsnip"], "parsnip"),
        (["--nope"], "--help"),
    ],
)
def test_a_bad_option_gets_one_line(cli, demo, words, message):
    assert cli("classify", demo, *words).refused(message)


def test_evaluate_merges_the_rows_of_one_name(cli):
    axis, flux, _ = star(15)
    np.savetxt("short.txt", np.c_[axis, flux][axis < 1980])
    np.savetxt("long.txt", np.c_[axis, flux][axis > 1850])
    Path("labels.csv").write_text("file,class,name\nshort.txt,B5V,one\nlong.txt,B5V,one\n")
    assert cli("evaluate", "labels.csv", "--model", "iue", "-o", "out.ecsv").status == 0
    (row,) = Table.read("out.ecsv")
    assert row["subtype"] == pytest.approx(load("iue").classify(axis, flux)["subtype"][0], abs=0.01)


@pytest.mark.parametrize(
    ("words", "banned"),
    [
        (["--help"], "torch"),
        (["train", "--help"], "torch"),
        (["--version"], "torch"),
        (["classify", "asteroids", "stars/simulated_B0.csv"], "lightning hydra matplotlib numba"),
    ],
)
def test_commands_import_only_what_they_need(demo, words, banned):
    command = [sys.executable, "-X", "importtime", "-m", "spectaxon", *words]
    done = subprocess.run(command, capture_output=True, text=True, cwd=demo)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "argparse" in imported and not imported & set(banned.split())


def test_a_refusal_while_workers_are_reading_is_still_one_line(shell):
    Path("many").mkdir()
    for number in range(6000):
        Path(f"many/{number}.txt").write_text("440 0.9\n550 1.0\n700 1.1\n900 1.0\n")
    assert shell("classify", "many", "--model", "absent").refused("no model")
