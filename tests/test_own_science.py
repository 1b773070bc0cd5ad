"""Users' own targets, classes, backbones, callbacks and starting points, through the real commands."""

import json
import shutil
from pathlib import Path

import numpy as np
import own_code
import pytest
import torch
from astropy.table import Table
from helpers import metrics, tensors

import spectaxon
from spectaxon import SpectaxonError
from spectaxon.data.simulated import simulate

QUICK = ("model.members=1", "model.hidden=[32]", "model.decay_epochs=120")
OWN = ("model._target_=own_code.Net", "+model.width=16")


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    """Overrides for 90 simulated stars with labels of every kind, and gaps in each."""
    folder, rng = tmp_path_factory.mktemp("mine"), np.random.default_rng(3)
    subtypes, rows = rng.integers(8, 43, 90), ["File,Class,Teff,Warmth,Half,Split"]
    for i, (subtype, star) in enumerate(zip(subtypes, simulate(subtypes, rng, scatter=0), strict=True)):
        np.savetxt(folder / f"{i}.txt", np.c_[star.wavelength, star.flux])
        labels = [
            f"{'OBAFG'[subtype // 10]}{subtype % 10}",
            f"{30_000 - 580 * subtype}",
            ["hot", "warm", "cool"][int(subtype > 18) + int(subtype > 30)],
            ["early", "Early", "late"][2 if subtype > 24 else i % 2],
        ]
        if i % 10 < 4:
            labels[i % 10] = ""
        rows.append(",".join([f"{i}.txt", *labels, "test" if i % 3 == 0 else "train"]))
    (folder / "labels.csv").write_text("\n".join(rows))
    return "data=files", f"data.train={folder}/labels.csv"


def labels_of(mine):
    return Path(mine[1].partition("=")[2])


def test_targets_of_every_kind_are_learned_together_despite_gaps(train, cli, mine):
    warmth = ("+heads.warmth.kind=ordered", "+heads.warmth.classes=[cool,warm,hot]")
    folder = train("run", *mine, "targets=[class,Teff,warmth,half]", *warmth, *QUICK)
    scores, table = metrics(folder), Table.read(folder / "predictions.ecsv")
    assert (
        scores["r"] > 0.95
        and scores["teff_r"] > 0.95
        and scores["warmth_r"] > 0.8
        and scores["half_top1"] > 0.8
    )
    assert set(table["half"]) <= {"early", "Early", "late"} and len(set(table["half"])) == 2
    assert 0.4 < scores["teff_covered"] < 0.95 and 50 < np.median(table["teff_err"]) < 2000
    assert {"teff_correlation", "warmth_confusion", "half_confusion"} <= {
        path.stem for path in folder.glob("*.png")
    }

    evaluated = json.loads(cli("evaluate", labels_of(mine), "--model", folder, "--json").out)
    for key in ("sigma", "teff_sigma", "half_top1"):
        assert evaluated[key] == pytest.approx(scores[key], rel=1e-4)
        assert evaluated["intervals"][key] == pytest.approx(scores["intervals"][key], rel=1e-4)


def test_a_number_alone_is_a_target_and_what_is_foreign_gets_none(train, cli, mine):
    folder = train("run", *mine, "targets=[teff]", *QUICK)
    assert "for having no label" in metrics(folder)["notes"][0] and metrics(folder)["teff_r"] > 0.95
    axis = np.arange(1150.0, 3200, 2)
    np.savetxt("waves.txt", np.c_[axis, 2 + np.sin(axis / 20)])
    outcome = cli(
        "classify",
        labels_of(mine).with_name("0.txt"),
        "waves.txt",
        "--model",
        folder,
        "-o",
        "out.ecsv",
        "--plot",
        "plots",
    )
    table = Table.read("out.ecsv")
    assert "1 of 2 objects" in outcome.out and "class" not in table.colnames
    assert table["teff"].mask.tolist() == [False, True] and table["flags"][1] == "unlike the training data"


def test_a_target_that_the_file_lacks_gets_one_line(cli, mine):
    assert cli("train", *mine, "targets=[class,logg]").refused("'logg'", "teff")
    assert cli("train", *mine, "targets=[warmth]", "+heads.warmth.kind=ordered").refused("order", "classes")
    assert cli("train", *mine, "targets=[teff]", "model=template").refused("model=robust")


def test_custom_classes_come_from_the_labels_and_get_their_own_report(train, mine):
    text = labels_of(mine).read_text().replace("Class", "Type").replace("Warmth", "Class")
    path = labels_of(mine).with_name("custom.csv")
    path.write_text(text)
    folder = train("run", "data=files", f"data.train={path}", "taxonomy=custom", "model=robust", *QUICK)
    report = (folder / "report.txt").read_text()
    assert (
        spectaxon.load(folder).taxonomy.classes == ["cool", "hot", "warm"] and metrics(folder)["top1"] > 0.8
    )
    assert "recall" in report and "Compactness" not in report and "Table 1" not in report

    ordered = ("taxonomy.ordered=true", "taxonomy.classes=[cool,warm,hot]")
    folder = train(
        "ordered", "data=files", f"data.train={path}", "taxonomy=custom", *ordered, "model=template"
    )
    table = Table.read(folder / "predictions.ecsv")
    assert (
        metrics(folder)["r"] > 0.7
        and "ebv" not in table.colnames
        and "subclasses" not in (folder / "report.txt").read_text()
    )
    assert not any("trained range" in flags for flags in table["flags"].filled(""))


def test_the_convolutional_backbone_learns_and_loads(train):
    folder = train("run", "model=cnn", "model.decay_epochs=40", "model.channels=[4,8]")
    assert metrics(folder)["r"] > 0.9 and tensors(folder)[
        "model.backbone.members.0.layers.0.weight"
    ].shape == (4, 2, 7)
    assert spectaxon.load(folder).card.scores["r"] == metrics(folder)["r"]


def test_a_backbone_of_ones_own_is_loaded_only_when_it_is_named(train, cli, demo):
    folder = train("run", *OWN, "model.members=2", "model.decay_epochs=60")
    assert metrics(folder)["r"] > 0.9 and tensors(folder)["model.output.weight"].shape == (2, 16, 51)
    assert cli("classify", demo / "stars", "--model", folder).refused("--backbone own_code.Net")
    assert cli("train", f"resume={folder}").refused("model._target_", "own_code.Net")
    assert cli("classify", demo / "stars", "--model", folder, "--backbone", "own_code.Net").status == 0
    tables = [
        spectaxon.load(folder, backbone=own_code.Net).train().classify(demo / "stars") for _ in range(2)
    ]
    np.testing.assert_array_equal(tables[0]["subtype"], tables[1]["subtype"])  # no dropout


def test_a_backbone_with_dropout_resumes_bit_for_bit(train):
    whole, part = train("whole", *OWN, "trainer.max_epochs=4"), train("part", *OWN, "trainer.max_epochs=2")
    resumed = train("resumed", f"resume={part}", OWN[0], "trainer.max_epochs=4")
    torch.testing.assert_close(tensors(whole), tensors(resumed), rtol=0, atol=0, equal_nan=True)


def test_a_checkpoint_cannot_choose_a_callback(train, cli):
    saved = torch.load(train("run", "model.hidden=[4]", "trainer.max_epochs=1") / "model.ckpt")
    saved["config"]["callbacks"] = {"trap": {"_target_": "os.mkdir", "path": "sprung"}}
    torch.save(saved, "trap.ckpt")
    assert cli("train", "resume=trap.ckpt").refused("callbacks.trap._target_") and not Path("sprung").exists()


def test_fine_tuning_starts_from_the_source_and_can_freeze_its_backbone(train, mine):
    source = spectaxon.load("iue")
    folder = train(
        "run", *mine, "init=iue", "freeze=backbone", "model.decay_epochs=2", "model.batch_size=256"
    )
    tuned = spectaxon.load(folder)
    torch.testing.assert_close(
        tuned.model.backbone.state_dict(), source.model.backbone.state_dict(), rtol=0, atol=0
    )
    assert not torch.equal(tuned.model.output.weight, source.model.output.weight)
    assert metrics(folder)["sigma"] < 1.5 and "Pickles" in tuned.card.credits
    axis = np.arange(1150.0, 3200, 2)
    assert tuned.classify(axis, axis**-2.0)["flags"][0] == "unlike the training data"


def test_a_run_is_fine_tuned_to_a_new_target_and_that_resumes(train, mine):
    source = train("source", "model=robust", *QUICK)
    folder = train(
        "run", *mine, f"init={source}", "targets=[half]", "model.learning_rate=0.01", "model.decay_epochs=30"
    )
    assert metrics(folder)["half_top1"] > 0.8
    shutil.rmtree(source)
    assert metrics(train("resumed", f"resume={folder}", "trainer.max_epochs=32"))["half_top1"] > 0.8


def test_published_templates_are_fine_tuned(train, demo):
    own = ("data=files", f"data.train={demo}/asteroids/labels.csv", "trainer.max_epochs=3")
    before, after = (
        spectaxon.load("bus-rms").model.templates,
        tensors(train("run", *own, "init=bus-rms"))["model.templates"],
    )
    assert 0 < (after - before).abs().max() < 0.05
    assert metrics(Path("run"))["n_declined"] <= 1  # though each class has only one object


def test_early_stopping_keeps_the_best_weights_by_the_validation_set_alone(train):
    stopping = ("callbacks=early_stopping", "callbacks.early_stopping.patience=3", "model.learning_rate=0.02")
    folder = train("run", "model=robust", *QUICK[:2], "data.validation=0.25", *stopping)
    saved = torch.load(folder / "model.ckpt")
    curve = saved["history"]["error/validation"]
    best_epoch = int(curve[curve[:, 1].argmin(), 0])
    assert saved["epochs_done"] == best_epoch + 30 < 300 and saved["card"]["finished"]
    assert (metrics(folder)["n_validation"], metrics(folder)["n_test"]) == (16, 163)
    until_best = train(
        "best",
        "model=robust",
        *QUICK[:2],
        "data.validation=0.25",
        stopping[2],
        f"trainer.max_epochs={best_epoch}",
    )
    torch.testing.assert_close(tensors(folder), tensors(until_best), rtol=0, atol=0, equal_nan=True)


def test_any_trainer_argument_callback_and_logger_can_be_set(train):
    folder = train(
        "run",
        "model.hidden=[8]",
        "++trainer.max_steps=70",
        "++trainer.precision=64-true",
        "+trainer.profiler._target_=lightning.pytorch.profilers.SimpleProfiler",
        "+trainer.profiler.filename=profile",
        "+callbacks.keep._target_=lightning.pytorch.callbacks.ModelCheckpoint",
        "+callbacks.keep.every_n_train_steps=70",
        "logger=csv",
    )
    assert [path.name for path in folder.glob("checkpoints/*")] == ["epoch=1-step=70.ckpt"]
    assert "final/sigma" in Table.read(folder / "csv/metrics.csv").colnames and not any(
        folder.glob("events.*")
    )
    assert any(folder.rglob("fit-profile.txt")) and spectaxon.load(folder).card.finished


@pytest.mark.parametrize("stop", [64, 70])
def test_a_run_that_a_step_limit_stopped_resumes_bit_for_bit(train, stop):
    whole, part = (train(f"until-{n}", "model.hidden=[8]", f"++trainer.max_steps={n}") for n in (140, stop))
    resumed = train("resumed", f"resume={part}", "++trainer.max_steps=140")
    torch.testing.assert_close(tensors(whole), tensors(resumed), rtol=0, atol=0, equal_nan=True)


def test_training_saving_and_gradients_in_python(demo):
    classifier = spectaxon.train(
        "model.hidden=[30]", "trainer.max_epochs=300", "trainer.enable_progress_bar=false"
    )
    classifier.save("my models/a.ckpt")
    table = spectaxon.load("my models/a.ckpt").classify(demo / "stars")
    batch = classifier.prepare(spectaxon.read(demo / "stars"))
    batch.flux.requires_grad_()
    probability = classifier(batch)["class"]
    probability.amax(1).sum().backward()
    np.testing.assert_allclose(probability.amax(1).detach(), table["probability"], atol=1e-6)
    assert batch.flux.grad.abs().sum() > 0 and len(list(Path("outputs").glob("*/report.txt"))) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda: spectaxon.train(epochs=3),
        lambda: spectaxon.load("iue", epochs=3),
        lambda: spectaxon.classify("a.txt", epochs=3),
        lambda: spectaxon.load("iue").classify([1200, 1300], [1, 1], epochs=3),
        lambda: spectaxon.train("epochs=3"),
    ],
)
def test_an_unknown_keyword_is_a_spectaxon_error(call):
    with pytest.raises(SpectaxonError, match="epochs"):
        call()
