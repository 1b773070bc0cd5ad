"""Every model, recipe and command on a GPU. Without one, they run on a stand-in in a process of their own."""

import os
import subprocess
import sys
from pathlib import Path

import lightning as L
import numpy as np
import pytest
import torch
from astropy.table import Table
from helpers import metrics

import spectaxon
from spectaxon.classifier import shipped
from spectaxon.data import loaders
from spectaxon.instruments import gaia
from spectaxon.storage import bundled
from spectaxon.training.build import build
from spectaxon.training.config import compose
from spectaxon.training.kernels import rule
from spectaxon.training.modules import MLPModule
from spectaxon.training.run import load_dataset

ON_GPU = ("trainer.accelerator=cuda", "trainer.max_epochs=2")
SMALL = ("model.hidden=[12]", "model.members=2")
MODELS = {
    "mlp": ["model.hidden=[30]", "callbacks=early_stopping"],
    "robust": SMALL,
    "cnn": ["model.members=1"],
    "own": ["model._target_=own_code.Net", "model.members=1"],
    "template": [],
    "refined": [],
    "finetune": ["init=iue"],
}
RECIPES = {
    "stars": ["augment.copies=2"],
    "ultraviolet": ["data=ultraviolet", "augment.copies=1"],
    "optical": ["data=optical"],
    "asteroids": ["data=smass2"],
    "bands": ["data=smass2"],
    "infrared": ["data=demeo2009"],
    "mahlke": ["data=mahlke2022"],
    "gaia_dr3": ["data=gaia_dr3"],
    "gaia_dr3_mahlke": ["data=gaia_dr3", "taxonomy=mahlke_coarse"],
}
LAUNCHES_PER_EPOCH = 1600


@pytest.mark.parametrize("part", ["recipe", "not recipe"])
def test_all_that_needs_a_gpu_passes_on_the_stand_in(part):
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "stand_in", "-m", "cuda", "-k", part]
    without_gpus = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=Path(__file__).parents[1], env=without_gpus
    )
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout[-6000:] + done.stderr


def test_no_model_or_recipe_is_left_out():
    for group, listed in (("model", MODELS), ("recipe", RECIPES)):
        assert {path.stem for path in (bundled("conf") / group).glob("*.yaml")} == listed.keys()


@pytest.fixture
def stand_in():
    if "stand_in" not in sys.modules:
        pytest.skip("only the stand-in counts launches")
    return sys.modules["stand_in"]


@pytest.mark.cuda
def test_the_stand_in_refuses_and_counts_as_cuda_would(stand_in):
    values = torch.ones(3, device="cuda")
    for fault in (
        lambda: values + torch.ones(3),
        lambda: values.numpy(),
        lambda: torch.ones(3)[values > 0],
        lambda: torch.rand(3, device="cuda", generator=torch.Generator()),
    ):
        with pytest.raises((RuntimeError, TypeError)):
            fault()
    for slow in (
        values.tolist,
        values.sum().item,
        lambda: values[values > 0],
        lambda: values.new_tensor([1]),
    ):
        stand_in.waits.clear()
        slow()
        assert stand_in.waits.total() == 1


@pytest.mark.cuda
@pytest.mark.parametrize("model", MODELS)
def test_each_model_trains(train, model):
    epochs = ON_GPU[: 1 if model == "template" else 2]
    folder = train("run", *([] if model == "finetune" else [f"model={model}"]), *MODELS[model], *epochs)
    assert metrics(folder)["n_test"] == 163 and (folder / "figure3_correlation.png").exists()


@pytest.mark.cuda
def test_without_a_c_compiler_autograd_trains_and_one_line_says_what_to_install(cli, monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setitem(rule.BACKENDS, torch.zeros(1, device="cuda").device.type, "triton")
    monkeypatch.setenv("CC", "no-such-compiler")
    outcome = cli("train", "model.hidden=[30]", *ON_GPU)
    assert (
        outcome.status == 0
        and outcome.out.count("install a C compiler") == outcome.out.count("by autograd") == 1
    )


@pytest.mark.cuda
def test_epochs_that_are_augmented_together_differ_and_do_not_depend_on_where_a_run_began():
    config = compose("recipe=stars", "augment.copies=3", "model.batch_size=50")
    _, data = build(config, load_dataset(config), torch.zeros(1, device="cuda").device)
    loader, resumed = data.train_dataloader(), data.train_dataloader()
    epochs = [list(loader) for _ in range(loader.epochs_at_once + 2)]
    values = [torch.cat([batch.values for batch in epoch]).cpu() for epoch in epochs]
    assert loader.epochs_at_once > 1 and {len(epoch) for epoch in epochs} == {len(loader)}
    sums = torch.cat(values).double().sum(1)
    assert len(sums[sums != 0].unique()) == len(sums[sums != 0]) > 0.9 * len(sums)
    for epoch in epochs:
        impostors = torch.cat([batch.targets["no_class"] for batch in epoch]).nanmean()
        assert float(impostors) == pytest.approx(0.2, abs=0.04)
    for resumed.passes in (len(epochs) - 1, 3):
        expected = values[resumed.passes]
        assert torch.equal(torch.cat([batch.values for batch in resumed]).cpu(), expected)


@pytest.mark.cuda
@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_trains_without_waiting_for_the_device(request, monkeypatch, recipe):
    monkeypatch.setattr(loaders, "MOST_EPOCHS_AT_ONCE", 2)  # so that the third epoch augments again
    if recipe != "stars":
        request.getfixturevalue("data")
    stand_in, counts = sys.modules.get("stand_in"), []

    class Counts(L.Callback):
        def on_train_epoch_start(self, trainer, module):
            if stand_in:
                stand_in.waits.clear()

        def on_train_batch_end(self, trainer, module, *_):
            if stand_in and trainer.current_epoch:  # the first brings the constants there
                counts.append(dict(stand_in.waits))

    config = compose(f"recipe={recipe}", *RECIPES[recipe], *SMALL, "model.batch_size=2000")
    module = fit(config, 3, Counts())
    first, *_, last = (error for _, error in module.history["error/train"])
    assert np.isfinite(first) and last != first and not any(counts)


def fit(config, epochs, *callbacks):
    device = torch.zeros(1, device="cuda").device
    classifier, data = build(config, load_dataset(config), device)
    module = MLPModule(classifier, config.model)
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    L.Trainer(accelerator=device.type, devices=1, max_epochs=epochs, callbacks=list(callbacks), **quiet).fit(
        module, data
    )
    return module


@pytest.mark.cuda
def test_a_recipes_epoch_takes_few_launches(stand_in):
    launched = []

    class Counts(L.Callback):
        def on_train_epoch_start(self, trainer, module):
            launched.append(stand_in.launches.copy())

    fit(compose("recipe=stars", "model.hidden=[12,12]"), 18, Counts())
    assert (launched[17] - launched[1]).total() / 16 <= LAUNCHES_PER_EPOCH


@pytest.mark.cuda
@pytest.mark.parametrize("experiment", ["gaia_bus", "rubin_bands"])
def test_the_asteroid_papers_reports_are_written(data, train, experiment):
    assert metrics(train("run", f"experiment={experiment}", "trainer.accelerator=cuda"))["top1"] > 0.4


@pytest.mark.cuda
def test_a_sweep_cross_validates_and_a_run_resumes(cli, train):
    tiny = ("recipe=stars", "augment.copies=1", *SMALL, *ON_GPU)
    assert cli("train", "-m", *tiny, "model.calibrate=true,false", "hydra.sweep.dir=s").status == 0
    resumed = train("on", f"resume={next(Path('s').glob('1-*'))}/model.ckpt", "trainer.max_epochs=3")
    assert metrics(resumed)["trained_by"] == "autograd" and len(Table.read("s/summary.csv")) == 2


@pytest.mark.cuda
@pytest.mark.parametrize("model", shipped.names())
def test_each_shipped_model_answers_as_on_the_cpu(cli, demo, model):
    axis = gaia.BANDS if "gaia" in model else np.arange(3600, 24_500, 20)
    flux = 1 + axis / 1e5 - 0.15 * np.exp(-(((axis - 9500) / 1200) ** 2))
    np.savetxt("rock.txt", np.c_[axis, flux, 0.02 * flux])
    files = ("rock.txt", demo / "stars/simulated_B0.csv", "--model", model, "--all-classes")
    assert cli("classify", *files, "-o", "cpu.ecsv").status == 0
    assert cli("classify", *files, "-o", "gpu.ecsv", "--device", "cuda", "--plot", "plots").status == 0
    ours, theirs = Table.read("gpu.ecsv"), Table.read("cpu.ecsv")
    assert (
        ours["class"].tolist() == theirs["class"].tolist()
        and ours["flags"].tolist() == theirs["flags"].tolist()
    )
    np.testing.assert_allclose(ours["probability"], theirs["probability"], atol=1e-3)


@pytest.mark.cuda
def test_evaluating_embedding_and_mapping(cli, demo):
    outcomes = [
        cli("evaluate", demo / "stars/labels.csv", "--model", "iue", "--device", each)
        for each in ("cpu", "cuda")
    ]
    assert outcomes[0].status == 0 and outcomes[0].out == outcomes[1].out
    models = [spectaxon.load("iue", device=each) for each in ("cpu", "cuda")]
    np.testing.assert_allclose(*(model.embed(demo / "stars") for model in models), atol=1e-3)
    assert len(spectaxon.map_spectra(demo / "stars", model=models[1], clusters=2)) > 10
