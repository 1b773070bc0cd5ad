"""The two Lightning modules."""

import torch
from torch import Tensor

from spectaxon.classifier.classifier import Classifier
from spectaxon.data.examples import Minibatch
from spectaxon.errors import SpectaxonError
from spectaxon.models.heads.registry import head_class
from spectaxon.models.network import Network
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.pipeline import Options
from spectaxon.training import progress
from spectaxon.training.compiled import CompiledPath
from spectaxon.training.schedule import PaperSGD
from spectaxon.training.settings import NetworkConfig, TemplateConfig
from spectaxon.training.task import TRAINING_ERROR, Task


class MLPModule(Task):
    """Trains a network of any backbone: `Trainer().fit(MLPModule(classifier, config.model, seed), data)`.

    Where nobody could tell the difference, a compiled kernel does the steps of the stellar paper's rule.
    """

    settings_class = NetworkConfig
    settings: NetworkConfig

    def __init__(self, classifier: Classifier, settings: NetworkConfig, seed: int = 0) -> None:
        if not isinstance(classifier.model, Network):
            raise SpectaxonError("MLPModule trains networks: for templates use TemplateModule")
        super().__init__(classifier, settings, seed)
        self.compiled = CompiledPath(stock_module=MLPModule)

    def new_optimizer(self) -> tuple[torch.optim.Optimizer, float | None]:
        settings, weights = self.settings, self.parameters()
        if settings.optimizer == "sgd":
            return PaperSGD(
                weights, settings.learning_rate, settings.momentum, settings.weight_decay
            ), settings.momentum
        # Under mixed precision Lightning cannot clip for a fused optimiser.
        fused = not self.trainer.gradient_clip_val
        betas = (settings.momentum, 0.99)
        return torch.optim.AdamW(
            weights, settings.learning_rate, betas, weight_decay=settings.weight_decay, fused=fused
        ), None

    def training_step(self, batch: Minibatch, batch_idx: int) -> Tensor | None:
        if batch_idx == 0 or not self.trained_by:
            obstacle = (
                self.compiled.obstacle(self, self.settings)
                if batch_idx == 0
                else "it resumes within an epoch"
            )
            if not obstacle:
                self._compiled_step()
                return None
            self.announce("autograd", obstacle)
        return super().training_step(batch, batch_idx)

    def _compiled_step(self) -> None:
        """Trains until anyone next looks, and leaves the last epoch for the ordinary hooks to end."""
        self.announce(self.compiled.name(self.device), "nothing watches the steps between two events")
        epochs, last_error = self.compiled.train(self)
        assert self.schedule
        self.log(TRAINING_ERROR, last_error.float(), on_step=False, on_epoch=True, logger=False, batch_size=1)
        self.schedule.go_to(epochs[-1])
        progress.skip_ahead(self.trainer, len(epochs))
        self.epochs_done = epochs.stop

    def on_save_checkpoint(self, contents: Options) -> None:
        super().on_save_checkpoint(contents)
        contents["rule"] = self.compiled.state

    def on_load_checkpoint(self, contents: Options) -> None:
        super().on_load_checkpoint(contents)
        self.compiled.state = contents.get("rule") or {}
        self.adopt_heads(contents)

    def adopt_heads(self, contents: Options) -> None:
        """A resumed network keeps the outputs that it has in a checkpoint's `contents`, and their scales."""
        network, heads = self.classifier.model, {}
        assert isinstance(network, Network)
        for entry in contents["heads"]:
            stored = head_class(entry["kind"]).from_options(entry["options"])
            # The heads of classes hold only settings and their calibration, which is done anew.
            heads[stored.name] = (
                self.classifier.heads.get(stored.name, stored) if stored.classes_in() else stored
            )
        self.classifier.heads, network.heads = heads, list(heads.values())
        for name, weights in network.output.named_parameters():
            trained = contents["tensors"][f"model.output.{name}"]
            if trained.shape != weights.shape:
                weights.data = trained.to(weights, copy=True)


class TemplateModule(Task):
    """Refines a template classifier: its templates, a weight per band and the sharpness."""

    settings_class = TemplateConfig

    def new_optimizer(self) -> tuple[torch.optim.Optimizer, float | None]:
        model = self.classifier.model
        if not isinstance(model, TemplateClassifier):
            raise SpectaxonError("TemplateModule trains templates: for a network use MLPModule")
        # A template's steps are in units of the spread between templates, whatever their normalisation.
        spread = float(model.templates.detach().std(0).mean())
        templates: Options = {"params": [model.templates], "share": spread}
        logarithms: Options = {"params": [model.log_weights, model.log_sharpness]}
        return torch.optim.Adam([templates, logarithms]), None
