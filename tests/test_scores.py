"""Scores, their intervals and their calibration; and keeping an object's copies on one side."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from astropy.table import Table
from helpers import metrics
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from torchmetrics.functional.classification import binary_calibration_error

from spectaxon import Spectra
from spectaxon.evaluation.comparison import Contender, tied_with_best
from spectaxon.evaluation.metrics import resampled_scores, score
from spectaxon.models.heads import statistics
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.numeric import Numeric
from spectaxon.models.heads.ordered import Ordered
from spectaxon.reading.copies import name_key, same_object
from spectaxon.reading.labelled import Labelled
from spectaxon.training.config import compose

MK = Ordered(name="class", taxonomy=compose().taxonomy.build())
THOLEN = Categorical(name="class", taxonomy=compose("taxonomy=tholen").taxonomy.build())


def results(classes, **columns):
    blank = [""] * len(classes)
    return Table(
        {
            "file": blank,
            "class": classes,
            "complex": classes,
            "class_2": blank,
            "class_3": blank,
            "probability": [0.9] * len(classes),
        }
        | columns
    )


def labelled(texts, groups=None):
    return Labelled(None, {"class": np.array(texts)}, np.arange(len(texts)) if groups is None else groups)


def test_scores_of_ordered_classes():
    table = results(["O9", "B0", "B5", ""], class_2=["B0", "O9", "B3", ""])
    table["subtype"], table["subtype_err"] = [9, 10, 15, np.nan], [1, 1, 1, np.nan]
    scores = score(table, labelled(["O9.5", "O9.5", "B3", "A0"]), {"class": MK})
    assert (scores["n_test"], scores["n_declined"], scores["top1"], scores["top3"]) == (4, 1, 0.5, 0.75)
    assert (scores["bias"], scores["covered"]) == pytest.approx((2 / 3, 2 / 3))
    assert scores["sigma"] == pytest.approx(np.std([-0.5, 0.5, 2]))


def test_scores_of_unordered_classes():
    scores = score(results(list("CCCFM"), complex=list("CCCCX")), labelled(list("CCSBP")), {"class": THOLEN})
    assert (scores["top1"], scores["balanced"], scores["complex"]) == (0.6, 0.5, 0.8)


@given(st.integers(0, 10**6))
def test_weighted_statistics_are_the_libraries_on_the_resample(seed):
    rng = np.random.default_rng(seed)
    value, label, confidence = rng.normal(5000, 1, 30), rng.normal(5000, 1, 30), rng.random(30)
    value[:3] = np.nan
    drawn = rng.integers(30, size=30)
    counts, known, right = np.bincount(drawn, minlength=30)[None], drawn[drawn >= 3], rng.random(30) < 0.5
    miss, ours = (value - label)[known], statistics.misses(value, np.ones(30), label, counts)
    expected = [
        miss.std(),
        miss.mean(),
        np.corrcoef(value[known], label[known])[0, 1],
        np.quantile(abs(miss), 0.68),
    ]
    np.testing.assert_allclose(
        [ours[key][0] for key in ("sigma", "bias", "r", "within68")], expected, atol=1e-9
    )
    theirs = binary_calibration_error(torch.tensor(confidence[drawn]), torch.tensor(right[drawn]).long(), 10)
    assert statistics.calibration_error(confidence, right, counts)[0] == pytest.approx(float(theirs))


def test_a_shares_interval_is_the_binomial_one_and_copies_do_not_narrow_it():
    classes = ["C"] * 70 + ["S"] * 30
    once = score(results(classes), labelled(["C"] * 100), {"class": THOLEN})
    copied = score(results(classes * 5), labelled(["C"] * 500, np.arange(500) % 100), {"class": THOLEN})
    for scores in (once, copied):
        assert scores["intervals"]["top1"] == pytest.approx(
            np.array(binom.interval(0.95, 100, 0.7)) / 100, abs=0.011
        )


def test_pairing_tells_apart_runs_whose_own_intervals_overlap():
    def contender(right):
        table = results(np.where(right, "C", "S").tolist())
        return Contender("", resampled_scores(table, labelled(["C"] * 200), {"class": THOLEN})["top1"])

    rows = np.arange(200)
    best, always_worse, differently_wrong = (
        contender(rows < 120),
        contender(rows < 110),
        contender(rows >= 90),
    )
    assert tied_with_best([always_worse, best, differently_wrong], higher_is_better=True) == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize("temperature", [0.5, 1.0, 2.0])
def test_calibration_finds_the_temperature_that_the_labels_were_drawn_at(temperature):
    generator = torch.Generator().manual_seed(0)
    logits = 3 * torch.randn(4000, THOLEN.size, generator=generator)
    drawn = torch.multinomial((logits / temperature).softmax(1), 1, generator=generator)[:, 0]
    head = Categorical(name="class", taxonomy=THOLEN.taxonomy)
    head.calibrate(logits.softmax(1)[None], np.array(head.taxonomy.classes)[drawn])
    assert head.temperature == pytest.approx(temperature, rel=0.1)


def test_calibration_makes_a_numbers_error_one_sigma():
    rng = np.random.default_rng(0)
    sigma = rng.uniform(10, 100, 4000)
    members = torch.tensor(np.stack([sigma * rng.normal(size=4000), sigma / 3], 1))[None]
    head = Numeric(name="teff")
    head.calibrate(members, np.full(4000, "0"))
    np.testing.assert_allclose(head.columns(members, None)["teff_err"], sigma, rtol=0.05)


def test_a_calibrated_run_keeps_its_temperature(train):
    saved = torch.load(train("run", "model=template", "model.calibrate=true") / "model.ckpt")
    assert saved["heads"][0]["options"]["temperature"] != 1


def test_spellings_of_one_name_and_no_others_are_one_object():
    assert len({name_key(name) for name in ("HD 3", "hd3", "HD_000003", "HD-3", " Hd  3")}) == 1
    assert len({name_key(name) for name in ("HD 3", "HD 30", "BD+10 3", "BD-10 3", "BD+1 03", "HD 3 B")}) == 6


def test_a_copy_is_known_when_rescaled_and_rounded():
    flux = np.random.default_rng(0).normal(1, 0.01, (50, 40))
    rounded = np.char.mod("%.4g", 3.7e-13 * flux[:10]).astype(float)
    spectra = Spectra.from_arrays(np.arange(4400, 8400, 100), np.vstack([flux, rounded]))
    assert same_object(spectra, [[]] * 60).tolist() == [*range(50), *range(10)]


def test_a_file_under_five_names_is_never_scored_by_its_own_copies(train, demo):
    rows = [line.split(",") for line in (demo / "stars/labels.csv").read_text().splitlines()[1:]]
    lines = [f"{demo}/stars/{file},{label},{label} {alias}" for alias in "abcde" for file, label in rows]
    Path("labels.csv").write_text("\n".join(["file,class,name", *lines]))
    scores = metrics(
        train("run", "data=files", "data.train=labels.csv", "model=template", "data.validation=0.2")
    )
    # Each type occurs once, so a nearest template that had seen the object would be exactly right.
    assert scores["top1"] == 0 and scores["n_validation"] == 20 and scores["validation_error"] >= 2


@pytest.mark.parametrize("row", ["simulated_B2.csv,B2,hd3", "copy.csv,B0,other", "simulated_B2.csv,B2,HD 3"])
def test_an_object_in_both_sets_is_refused(cli, demo, row):
    shutil.copytree(demo / "stars", ".", dirs_exist_ok=True)
    shutil.copy("simulated_B0.csv", "copy.csv")
    Path("train.csv").write_text("file,class,name\nsimulated_B0.csv,B0,HD 3\nsimulated_A0.csv,A0,HD 4\n")
    Path("test.csv").write_text(f"file,class,name\n{row}\n")
    assert cli("train", "data=files", "data.train=train.csv", "data.test=test.csv").refused("both")


def test_a_report_has_one_exact_figure_and_one_member_no_spread(train):
    folder = train("run", "recipe=stars", "model.members=1", "model.hidden=[16]", "model.decay_epochs=5")
    scores, lines = metrics(folder), (folder / "report.txt").read_text().splitlines()
    rows = [line for line in lines if line.startswith(("16 ", "network vs. label"))]
    assert [row.split()[-1] for row in rows] == [f"{scores['top1']:.1%}"] * 2
    assert scores["members"] == 1 and "sigma_spread" not in scores
