"""The modules and the DataModule under a user's own Trainer."""

import copy
import logging
from collections import Counter
from pathlib import Path

import lightning as L
import numpy as np
import pytest
import torch
from astropy.table import Table
from lightning.pytorch.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger

import spectaxon
from spectaxon import SpectaxonError
from spectaxon.training.build import build
from spectaxon.training.config import compose
from spectaxon.training.modules import MLPModule, TemplateModule
from spectaxon.training.run import load_dataset

pytestmark = pytest.mark.filterwarnings("ignore:::lightning")

PAPER = ("model.hidden=[12]", "model.ramp_epochs=2")
RECIPE = ("recipe=stars", "model.hidden=[16]", "model.members=2", "augment.copies=2", "model.batch_size=64")
TEMPLATES = ("model=refined", "model.batch_size=16")
EVERY_MODEL = pytest.mark.parametrize(
    "settings", [PAPER, RECIPE, TEMPLATES], ids=["paper", "recipe", "templates"]
)


def parts(*overrides, module_class=None):
    config = compose(*overrides)
    classifier, data = build(config, load_dataset(config), torch.device("cpu"))
    module_class = module_class or (TemplateModule if config.model.name == "template" else MLPModule)
    return module_class(classifier, config.model, config.seed), data


def trainer(**arguments):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return L.Trainer(
        **quiet
        | {"accelerator": "cpu", "max_epochs": 2, "enable_checkpointing": "callbacks" in arguments}
        | arguments
    )


def weights(module):
    return [parameter.detach().clone() for parameter in module.parameters()]


class Counting(L.Callback):
    def __init__(self):
        self.calls = Counter()

    def on_train_epoch_end(self, trainer, module):
        self.calls["epoch"] += 1

    def on_after_backward(self, trainer, module):
        self.calls["backward"] += all(parameter.grad is not None for parameter in module.parameters())


def test_a_frozen_layer_stays_as_it_is(caplog):
    module, data = parts(*PAPER)
    module.classifier.model.backbone.requires_grad_(False)
    first, last = weights(module)
    with caplog.at_level(logging.INFO, "spectaxon"):
        trainer().fit(module, data)
    assert torch.equal(first, weights(module)[0]) and not torch.equal(last, weights(module)[1])
    assert "by autograd: some weights are frozen" in caplog.text


def test_a_callback_hears_every_epoch_and_every_backward_pass():
    counting = Counting()
    trainer(max_epochs=3, callbacks=[counting]).fit(*parts(*PAPER))
    assert counting.calls == {"epoch": 3, "backward": 3 * 64}


def test_a_subclass_and_a_torch_hook_hear_every_step():
    steps = []

    class Mine(MLPModule):
        def on_before_optimizer_step(self, optimizer):
            steps.append("subclass")

    trainer(max_epochs=1).fit(*parts(*PAPER, module_class=Mine))
    module, data = parts(*PAPER)
    module.classifier.model.output.weight.register_hook(lambda gradient: steps.append("hook"))
    trainer(max_epochs=1).fit(module, data)
    assert Counter(steps) == {"subclass": 64, "hook": 64}


def test_max_steps_counts_updates():
    module, data = parts(*PAPER)
    reference = copy.deepcopy(module.classifier.model)
    fit = trainer(max_epochs=-1, max_steps=5)
    fit.fit(module, data)
    assert (fit.global_step, fit.current_epoch) == (5, 1) and module.classifier.card.finished

    # The first epoch is half way up the ramp, and with constant rates torch's SGD is Eq. 6.
    sgd = torch.optim.SGD(reference.parameters(), lr=0.05, momentum=0.25)
    for _, batch in zip(range(5), parts(*PAPER)[1].train_dataloader(), strict=False):
        sgd.zero_grad()
        reference.loss(*batch).sum().backward()
        sgd.step()
    torch.testing.assert_close(weights(module), weights(reference))


def test_accumulating_is_a_larger_batch():
    accumulated, data = parts(*PAPER)
    trainer(accumulate_grad_batches=4).fit(accumulated, data)
    batched, data = parts(*PAPER, "model.batch_size=4")
    trainer().fit(batched, data)
    torch.testing.assert_close(weights(accumulated), weights(batched))


def test_clipping_bounds_the_gradient_itself():
    module, data = parts(*PAPER)
    before = weights(module)
    trainer(max_steps=1, gradient_clip_val=0.01).fit(module, data)
    moved = torch.cat([(new - old).flatten() for new, old in zip(weights(module), before, strict=True)])
    assert float(moved.norm()) == pytest.approx(0.05 * 0.01, rel=1e-2)


@EVERY_MODEL
@pytest.mark.parametrize("precision", ["64-true", "bf16-mixed", "bf16-true"])
def test_other_precisions_train_and_leave_the_wavelengths_alone(settings, precision):
    module, data = parts(*settings)
    grid, before = module.classifier.preprocess.grid.wavelength.clone(), weights(module)
    trainer(precision=precision, gradient_clip_val=1, limit_train_batches=2).fit(module, data)
    assert not torch.equal(before[-1].to(weights(module)[-1]), weights(module)[-1])
    assert torch.equal(grid, module.classifier.preprocess.grid.wavelength)
    assert np.isfinite(module.classifier.classify(data.dataset.test.spectra)["subtype"]).any()


@EVERY_MODEL
def test_test_predict_and_loading_agree_with_classify(settings):
    module, data = parts(*settings)
    fit = trainer(max_epochs=12)  # until it tells most stars from impostors
    fit.fit(module, data)
    fit.save_checkpoint("mine.ckpt")
    loaded = type(module).load_from_checkpoint("mine.ckpt")
    table = spectaxon.load("mine.ckpt").classify(data.dataset.test.spectra)
    answered = np.asarray(table["class"] != "")

    (predicted,) = trainer().predict(loaded, data)
    assert answered.mean() > 0.5 and "not finished" not in table["flags"][answered][0]
    np.testing.assert_allclose(
        predicted["class"].amax(1)[answered], table["probability"][answered], atol=1e-5
    )
    (scores,) = trainer().test(loaded, data, verbose=False)
    best = np.array(loaded.classifier.taxonomy.classes)[predicted["class"].argmax(1)]
    assert scores["score/top1"] == pytest.approx(np.mean(best == data.dataset.test.labels["class"]))


def test_a_checkpoint_of_another_kind_gets_one_line():
    folder = Path(__file__).with_name("format1")
    assert MLPModule.load_from_checkpoint(folder / "paper.ckpt").settings.hidden == [8]
    with pytest.raises(SpectaxonError, match="another kind of model"):
        MLPModule.load_from_checkpoint(folder / "refined.ckpt")


def test_the_kernel_leaves_the_trainer_as_autograd_does():
    """Under the default progress bar, with checkpoints and validations at intervals."""
    seen = []
    for kernel in ("true", "false"):
        module, data = parts(*PAPER, f"model.kernel={kernel}", "data.validation=0.2")
        keep = ModelCheckpoint(kernel, every_n_epochs=3, save_top_k=-1, save_on_train_epoch_end=True)
        logger = CSVLogger(kernel)
        fit = trainer(
            max_epochs=7, check_val_every_n_epoch=4, callbacks=[keep], logger=logger, enable_progress_bar=True
        )
        fit.fit(module, data)
        assert ("kernel" in module.trained_by) == (kernel == "true")
        names = sorted(path.name for path in Path(kernel).glob("*.ckpt"))
        curves = Table.read(Path(logger.log_dir, "metrics.csv"))
        seen.append(((fit.current_epoch, fit.global_step, names, curves.colnames), curves, weights(module)))
    (counts, curves, trained), (plain_counts, plain_curves, plain_trained) = seen
    assert counts == plain_counts and counts[:3] == (
        7,
        7 * 51,
        ["epoch=2-step=153.ckpt", "epoch=5-step=306.ckpt"],
    )
    for name in curves.colnames:
        np.testing.assert_allclose(
            *(np.ma.filled(each[name], -1) for each in (curves, plain_curves)), rtol=1e-3
        )
    torch.testing.assert_close(trained, plain_trained, atol=1e-4, rtol=0)
    assert "not finished" in spectaxon.load("true/epoch=2-step=153.ckpt").card.cautions[-1]


def test_the_kernel_notices_weights_that_were_changed_between_its_steps():
    class Reset(L.Callback):
        def on_validation_end(self, trainer, module):
            module.classifier.model.backbone.layers[0].weight.data.mul_(0.5)

    trained = []
    for kernel in ("true", "false"):
        module, data = parts(*PAPER, f"model.kernel={kernel}", "data.validation=0.2")
        trainer(max_epochs=3, check_val_every_n_epoch=2, callbacks=[Reset()]).fit(module, data)
        trained.append(weights(module))
    torch.testing.assert_close(*trained, atol=1e-4, rtol=0)


def test_early_stopping_keeps_the_kernel_and_gives_a_finished_model():
    module, data = parts(*PAPER, "data.validation=0.2")
    best = ModelCheckpoint(".", monitor="error/validation")
    stop = EarlyStopping("error/validation", min_delta=0.01, patience=2)
    fit = trainer(max_epochs=5000, check_val_every_n_epoch=20, callbacks=[stop, best])
    fit.fit(module, data)
    assert "kernel" in module.trained_by and fit.current_epoch < 5000 and fit.current_epoch % 20 == 0
    assert module.classifier.card.finished and spectaxon.load(best.best_model_path).card.finished


def test_a_trainer_cannot_choose_by_the_test_set():
    module, data = parts(*PAPER)
    fit = trainer()
    fit.fit(module, data)
    assert list(fit.callback_metrics) == ["error/train"] and data.val_dataloader() == []


def test_lightnings_own_monitor_sees_the_true_learning_rate():
    monitor = LearningRateMonitor("epoch")
    trainer(max_epochs=3, callbacks=[monitor], logger=CSVLogger(".")).fit(
        *parts(*PAPER, "model.batch_size=32")
    )
    assert monitor.lrs == {"lr-PaperSGD": pytest.approx([0.05, 0.1, 0.1])}


def test_a_users_own_module_learns_from_the_datamodule():
    class Linear(L.LightningModule):
        def __init__(self, n_inputs, n_classes):
            super().__init__()
            self.layer, self.losses = torch.nn.Linear(n_inputs, n_classes), []

        def training_step(self, batch, _):
            values, _good, targets = batch
            loss = torch.nn.functional.cross_entropy(self.layer(150 * values), targets["class"])
            self.losses.append(loss.item())
            return loss

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), 0.01)

    _, data = parts("model.batch_size=16")
    mine = Linear(data.n_inputs, data.heads["class"].size)
    trainer(max_epochs=20).fit(mine, data)
    assert len(mine.losses) == 20 * 4 and np.mean(mine.losses[-4:]) < 0.5 * np.mean(mine.losses[:4])


def test_a_users_trainer_resumes_a_checkpoint_of_format_1():
    settings = (
        "recipe=stars",
        "model.hidden=[8]",
        "model.members=1",
        "augment.copies=4",
        "model.decay_epochs=60",
    )
    module, data = parts(*settings)
    fit = trainer(max_epochs=42)
    fit.fit(module, data, ckpt_path=Path(__file__).with_name("format1") / "recipe.ckpt")
    (*_, (_, before), _, (last, after)) = module.history["error/train"]
    assert last == 42 and after == pytest.approx(before, rel=0.1)
