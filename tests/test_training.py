import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import lightning as L
import numpy as np
import pytest
import torch
from astropy.table import Table
from helpers import metrics, tensors
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

import spectaxon

SMALL = ("model.hidden=[30,30]", "model.ramp_epochs=4")
TINY_RECIPE = ("recipe=stars", "model.hidden=[16]", "model.members=2", "augment.copies=2")


def assert_same_weights(one, other, tolerance=0.0):
    torch.testing.assert_close(tensors(one), tensors(other), rtol=0, atol=tolerance, equal_nan=True)


def test_a_default_run_learns_and_writes_everything(train):
    folder = train("run", "model.hidden=[60]", "model.members=2")
    scores = metrics(folder)
    assert scores["simulated"] and "Numba" in scores["trained_by"]
    assert scores["n_test"] == 163 and scores["sigma"] < 1.5 and scores["sigma_spread"] > 0
    table = Table.read(folder / "predictions.ecsv")
    assert all("simulated" in flags for flags in table["flags"])
    assert len(list(folder.glob("figure*.png"))) == 5
    report = (folder / "report.txt").read_text()
    assert all(
        part in report for part in ("SIMULATED", "Table 1", "Table 2", "Table 3", "Eq. 7", "subclasses off")
    )

    events = EventAccumulator(str(folder)).Reload()
    assert [event.step for event in events.Scalars("error/train")] == list(range(1, 2001))
    assert [event.step for event in events.Scalars("score/sigma")] == list(range(50, 2001, 50))
    assert len(events.Scalars("error/test")) == 40
    for name, top in (("learning_rate", 0.1), ("momentum", 0.5)):
        values = [event.value for event in events.Scalars(f"schedule/{name}")]
        np.testing.assert_allclose(values, top * np.minimum(np.arange(1, 2001) / 100, 1), rtol=1e-6)
    content = events.PluginTagToContent("hparams")[metadata.EXPERIMENT_TAG]
    shown = {info.name.tag for info in metadata.parse_experiment_plugin_data(content).metric_infos}
    assert "final/sigma" in shown and "hp_metric" not in shown
    assert events.Scalars("final/sigma")[0].value == pytest.approx(scores["sigma"])


def test_the_kernel_and_autograd_train_the_same_network(train, device):
    common = (*SMALL, "model.members=2", "trainer.max_epochs=6", f"trainer.accelerator={device}")
    compiled, plain = train("a", *common), train("b", *common, "model.kernel=false")
    assert "kernel" in metrics(compiled)["trained_by"] and metrics(plain)["trained_by"] == "autograd"
    assert_same_weights(compiled, plain, 1e-4)


def test_what_a_kernel_cannot_take_trains_by_autograd(cli):
    assert "by autograd" in cli("train", *SMALL, "trainer.max_epochs=2", "model.batch_size=8").out


def test_seed_zero_is_a_seed(train):
    first, again, other = (
        train(name, *SMALL, "trainer.max_epochs=3", f"seed={seed}")
        for name, seed in zip("abc", (0, 0, 1), strict=True)
    )
    assert_same_weights(first, again)
    assert not torch.equal(tensors(first)["model.output.weight"], tensors(other)["model.output.weight"])


@pytest.mark.parametrize(
    "settings",
    [SMALL, (*SMALL, "model.kernel=false"), TINY_RECIPE, ("model=refined", "model.calibrate=false")],
    ids=["kernel", "autograd", "recipe", "templates"],
)
def test_a_resumed_run_equals_an_unbroken_one(train, settings):
    whole, part = (
        train("whole", *settings, "trainer.max_epochs=9"),
        train("part, 1", *settings, "trainer.max_epochs=4"),
    )
    resumed = train("resumed", f"resume={part}/model.ckpt", "trainer.max_epochs=9")
    assert_same_weights(whole, resumed)
    assert_same_weights(whole, train("finished", f"resume={resumed}/model.ckpt"))


def test_resuming_refuses_other_settings(train, cli):
    train("a", *SMALL, "trainer.max_epochs=5")
    assert cli("train", "resume=a/model.ckpt", "model.hidden=[60]").refused("model.hidden=[30, 30]")
    assert cli("train", "resume=a/model.ckpt", "trainer.max_epochs=3").refused("5 epochs")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_a_stopped_run_leaves_a_checkpoint_that_resumes_to_the_same_weights(train, stop):
    settings = ("model.hidden=[30]", "trainer.checkpoint_every_n_epochs=50")
    command = [
        sys.executable,
        "-m",
        "spectaxon",
        "train",
        *settings,
        "hydra.run.dir=cut",
        "trainer.max_epochs=1000000",
    ]
    listen = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731 (CI may ignore it)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        path = Path("cut/model.ckpt")
        while process.poll() is None and not (path.exists() and torch.load(path)["epochs_done"] >= 100):
            time.sleep(0.02)
        process.send_signal(stop)
        said = process.stderr.read()
    assert process.returncode != 0 and "Traceback" not in said
    assert stop == signal.SIGKILL or "resume=" in said
    assert not spectaxon.load(path).card.finished
    epochs = f"trainer.max_epochs={torch.load(path)['epochs_done'] + 70}"
    assert_same_weights(train("resumed", f"resume={path}", epochs), train("whole", *settings, epochs))


def test_a_run_takes_one_device_on_a_host_with_many(train, monkeypatch):
    seen, original = [], L.Trainer.fit
    monkeypatch.setattr(
        L.Trainer, "fit", lambda self, *a, **k: (seen.append(self.world_size), original(self, *a, **k))
    )
    for name, value in {"SLURM_NTASKS": "4", "SLURM_PROCID": "1", "SLURM_JOB_NAME": "sweep"}.items():
        monkeypatch.setenv(name, value)
    train("a", *SMALL, "trainer.max_epochs=1", "trainer.accelerator=auto")
    assert seen == [1]


def test_runs_in_the_same_second_get_their_own_folders(cli):
    assert [cli("train", "model=template").status for _ in range(3)] == [0, 0, 0]
    assert len({path.name.rpartition("_")[2] for path in Path("outputs").iterdir()}) == 3


def test_a_cache_that_cannot_be_written_does_not_stop_training(shell):
    unusable = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": os.devnull + "/cache",
    }
    outcome = shell("train", *SMALL, "trainer.max_epochs=2", "trainer.enable_progress_bar=false", **unusable)
    assert (outcome.status, outcome.err) == (0, "") and "Numba" in outcome.out


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["model.hidden=[0]"], ["model.hidden=0", "greater"]),
        (["model.learning_rate=fast"], ["model.learning_rate=fast", "number"]),
        (["model.hiden=[3]"], ["model.hiden"]),
        (["model.hidden=[3"], ["cannot read"]),
        (["model.members=4000", "model.hidden=[9000]"], ["lower model.members"]),
        (["seed=1,2"], ["-m"]),
        (["data=nothing"], ["nothing", "smass2"]),
        (["data=files"], ["data.train"]),
        (["data=files", "data.train=absent.csv"], ["absent.csv"]),
        (["data=iue"], ["spectaxon fetch iue", "SPECTAXON_DATA"]),
        (["experiment=gaia_tholen"], ["spectaxon fetch ecas"]),
        (["preprocess.grid.step=0"], ["preprocess.grid"]),
        (["preprocess.grid.start=4000", "preprocess.grid.stop=5000"], ["preprocess=plain"]),
        (["taxonomy=bus"], ["holds stars"]),
        (["recipe=stars", "augment.steps.noise.level=loud"], ["noise"]),
        (["resume=absent.ckpt"], ["absent.ckpt"]),
        ([*TINY_RECIPE, "model.optimizer=sgd", "model.learning_rate=1e30"], ["diverged", "learning_rate"]),
        (["model.learning_rate=1e300"], ["diverged"]),
        (["+data.train=mine.csv"], ["data.train has no effect", "data=files"]),
        (["bands=c1b"], ["bands has no effect"]),
        (["model=template", "model.learning_rate=0.1"], ["no effect", "model=refined"]),
        (["taxonomy=custom", "model.target_width=2"], ["no effect", "without an order"]),
        (["launcher=joblib"], ["no effect", "-m"]),
        (["freeze=backbone"], ["no effect", "init="]),
        (["init=iue", "model.hidden=[5]"], ["model.hidden has no effect"]),
        (["+heads.teff.kind=numeric"], ["heads.teff has no effect"]),
        (["+model.dropout=0.1"], ["model.dropout", "no such setting"]),
        (["init=absent.ckpt"], ["absent.ckpt"]),
        (["init=bus-rms", "model=cnn"], ["holds templates", "model=refined"]),
        (["targets=[teff]"], ["no labels for the target teff"]),
        (["targets=[flags]"], ["'flags'", "rename"]),
        (["model._target_=no.such.Net"], ["cannot import 'no.such.Net'"]),
        (["model._target_=torch.nn.Linear"], ["backbone Linear", "n_inputs"]),
        (["model=cnn", "model.kernel_size=4"], ["odd kernel_size"]),
        (["trainer.gradient_clip_val=1"], ["++"]),
        (["++trainer.colour=red"], ["trainer.colour", "no such argument"]),
        (["++trainer.precision=12"], ["precision", "12"]),
        (["++trainer.max_steps=-5"], ["max_steps"]),
        (["++trainer.limit_train_batches=0.0001"], ["limit_train_batches"]),
        (["+callbacks.mine._target_=torch.nn.ReLU"], ["callbacks.mine", "not a Lightning Callback"]),
        (
            ["+callbacks.mine._target_=lightning.pytorch.callbacks.EarlyStopping"],
            ["callbacks.mine", "monitor"],
        ),
        (["callbacks=early_stopping", "callbacks.early_stopping.monitor=error/test"], ["test set"]),
        (["callbacks=early_stopping", "data.validation=0"], ["nothing to choose by"]),
        (["data.validation=0.999"], ["too few"]),
    ],
    ids=lambda value: value[-1],
)
def test_a_bad_setting_gets_one_line(cli, monkeypatch, overrides, words):
    monkeypatch.setenv("SPECTAXON_DATA", "nowhere")
    assert cli("train", "trainer.enable_progress_bar=false", *overrides).refused(*words)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_gets_one_line(cli, demo):
    assert cli("train", "trainer.accelerator=cuda").refused("GPU", "trainer.accelerator=cpu")
    assert cli("classify", demo, "--device", "cuda").refused("GPU", "cpu")


def write_optical_stars(folder, count, split=lambda i: ""):
    """Black bodies with Balmer lines, far outside IUE's range."""
    rng, axis, lines = np.random.default_rng(0), np.arange(380.0, 700), ["file,class,split"]
    folder.mkdir()
    for i, subtype in enumerate(np.linspace(10, 44, count).round().astype(int)):
        planck = axis**-5 / np.expm1(1.44e7 / axis / (30_000 * 0.952 ** (subtype - 10)))
        flux = planck * (1 - 0.4 * np.exp(-(((axis - 486) / 3) ** 2))) * rng.normal(1, 0.005, len(axis))
        np.savetxt(folder / f"{i}.txt", np.c_[axis, flux])
        lines.append(f"{i}.txt,{'OBAFG'[subtype // 10]}{subtype % 10},{split(i)}")
    (folder / "labels.csv").write_text("\n".join(lines))


@pytest.mark.parametrize(
    "settings",
    [
        ("model.hidden=[30]", "trainer.max_epochs=600"),
        ("model=template",),
        ("recipe=stars", "model.decay_epochs=40", "augment.copies=8"),
    ],
    ids=["mlp", "template", "recipe"],
)
def test_own_spectra_train_on_another_range_by_configuration(train, cli, settings):
    write_optical_stars(Path("my stars, [é]"), 48, lambda i: "test" if i % 4 == 2 else "train")
    folder = train("run", "data=files", "data.train=my stars, [é]/labels.csv", "preprocess=plain", *settings)
    scores = metrics(folder)
    assert scores["n_test"] == 12 and scores["r"] > 0.9
    outcome = cli("evaluate", "my stars, [é]/labels.csv", "--model", folder / "model.ckpt")
    assert f"σ {scores['sigma']:.2f}" in outcome.out


def test_without_a_test_set_every_object_is_scored_by_a_model_that_never_saw_it(train, demo):
    folder = train("run", "data=files", f"data.train={demo}/stars/labels.csv", "model=template")
    scores = metrics(folder)
    # Each type occurs once, so a nearest template that had seen the object would be exactly right.
    assert scores["cross_validated"] and scores["n_test"] == 18 and scores["top1"] == 0


def test_the_stellar_recipe_takes_unordered_classes(train, demo):
    names = sorted(path.name for path in demo.glob("stars/simulated*"))
    rows = [f"{demo}/stars/{name},{'hot' if name[10] in 'OB' else 'cool'}" for name in names]
    Path("labels.csv").write_text("\n".join(["file,class", *rows]))
    own = ("data=files", "data.train=labels.csv", "taxonomy=custom", "taxonomy.classes=[hot,cool]")
    folder = train("run", *own, "recipe=stars", "model.members=1", "model.decay_epochs=15")
    assert metrics(folder)["balanced"] > 0.75


def test_a_user_defines_a_photometric_system_in_a_file(train, demo):
    Path("mine/bands").mkdir(parents=True)
    Path("mine/bands/griz.yaml").write_text("g: [445, 540]\nr: [555, 690]\ni: [700, 820]\nz: [840, 910]\n")
    settings = ("data=files", f"data.train={demo}/asteroids/labels.csv", "taxonomy=bus", "model=template")
    folder = train("run", "--config-dir", "mine", "bands=griz", *settings)
    assert tensors(folder)["model.templates"].shape == (26, 4) and metrics(folder)["top3"] == 1
