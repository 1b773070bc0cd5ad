"""The two Lightning modules."""

from functools import cached_property

import torch
from torch import Tensor

from spectaxon.classifier import Classifier
from spectaxon.data.examples import Examples
from spectaxon.data.module import Epochs
from spectaxon.models.mlp import MLP, gaussian_targets
from spectaxon.models.template import TemplateClassifier
from spectaxon.training import schedule
from spectaxon.training.config import MLPConfig, Options, TemplateConfig
from spectaxon.training.kernels.rule import BACKENDS, CompiledRule, find_kernel
from spectaxon.training.learner import Curves, Learner

KERNEL_UPDATES_PER_STEP = 100_000  # few enough that the progress bar moves, and Ctrl-C is heard


class MLPModule(Learner):
    settings: MLPConfig

    def __init__(self, classifier: Classifier, settings: MLPConfig, seed: int) -> None:
        super().__init__(classifier, settings, seed)
        self.rule: CompiledRule | None = None
        self.resumed_rule: dict[str, Tensor] | None = None

    @cached_property
    def mlp(self) -> MLP:
        assert isinstance(self.classifier.model, MLP)
        return self.classifier.model

    def targets(self, examples: Examples, rows: Tensor | slice) -> Tensor:
        share = examples.share[rows]
        if not self.classifier.taxonomy.ordered:
            return share
        position = share @ torch.arange(share.shape[-1], device=share.device, dtype=share.dtype)
        return gaussian_targets(position, share.shape[-1], self.settings.target_width) * share.sum(
            -1, keepdim=True
        )

    def errors(self, examples: Examples, rows: Tensor | slice) -> Tensor:
        sums = self.mlp(examples.batch.flux[rows], examples.batch.good[rows])
        return self.mlp.loss(sums, self.targets(examples, rows), examples.ebv[rows])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        weights, decay = self.mlp.parameters(), self.settings.weight_decay
        if self.settings.optimizer == "adamw":
            return torch.optim.AdamW(
                weights, betas=(self.settings.momentum, 0.99), weight_decay=decay, fused=True
            )
        return torch.optim.SGD(weights, lr=1.0, momentum=self.settings.momentum, weight_decay=decay)

    def schedule(self, epochs: range) -> Curves:
        momentum = self.settings.momentum * schedule.ramp(epochs, self.settings.ramp_epochs)
        return super().schedule(epochs) | ({"momentum": momentum} if self.settings.optimizer == "sgd" else {})

    def set_rates(self, optimizer: torch.optim.Optimizer, rates: dict[str, float]) -> float:
        if "momentum" not in rates:
            return super().set_rates(optimizer, rates)
        # Eq. 6 has η inside the velocity and torch has it outside, so η scales the loss, and lr stays 1.
        optimizer.param_groups[0]["momentum"] = rates["momentum"]
        optimizer.param_groups[0]["weight_decay"] = rates["learning_rate"] * self.settings.weight_decay
        return rates["learning_rate"]

    def batches(self, examples: Examples, epoch: int) -> tuple[Tensor, ...]:
        if not self.mlp.paper:  # one batch for all members is cheaper, and augmentation varies it anyway
            return super().batches(examples, epoch)
        order = schedule.shuffled(
            self.seed, self.mlp.members, range(epoch, epoch + 1), len(examples), self.device
        )
        return order[:, 0].split(self.settings.batch_size, 1)

    def epochs_per_step(self, data: Epochs) -> int:
        if not self.path:
            self.rule = self._compile(data)
        if self.rule is None:
            return super().epochs_per_step(data)
        side_by_side = self.mlp.members if self.device.type == "cuda" else 1
        return max(KERNEL_UPDATES_PER_STEP * side_by_side // (len(self.rule.inputs) * self.mlp.members), 1)

    def train_epochs(self, data: Epochs, epochs: range, curves: Curves) -> Tensor:
        if self.rule is None:
            return super().train_epochs(data, epochs, curves)
        self.announce(f"the compiled {BACKENDS[self.device.type].title()} kernel")
        order = schedule.shuffled(self.seed, self.mlp.members, epochs, len(self.rule.inputs), self.device)
        return self.rule(order, curves["learning_rate"], curves["momentum"]).mean(0)

    def on_fit_start(self) -> None:
        self.path = ""

    def on_save_checkpoint(self, contents: Options) -> None:
        super().on_save_checkpoint(contents)
        contents["rule"] = self.rule.state if self.rule else None if self.path else self.resumed_rule

    def on_load_checkpoint(self, contents: Options) -> None:
        super().on_load_checkpoint(contents)
        self.resumed_rule = contents["rule"]

    def _compile(self, data: Epochs) -> CompiledRule | None:
        settings = self.settings
        papers_rule = settings.optimizer == "sgd" and settings.batch_size == 1 and not settings.weight_decay
        if not (settings.kernel and self.mlp.paper and papers_rule and data.fixed):
            return None
        examples = data.draw(0)
        kernel = find_kernel(self.device.type, self.mlp.widths, len(examples))
        if kernel is None or self.mlp.gain.dtype != torch.float32:
            return None
        # The velocities are the optimiser's own, so either path can resume the other's checkpoint.
        state = self.trainer.optimizers[0].state
        velocities = [state[x].setdefault("momentum_buffer", torch.zeros_like(x)) for x in self.mlp.weights]
        weights = [layer.detach() for layer in self.mlp.weights]
        inputs = self.mlp.scale_inputs(examples.batch.flux, examples.batch.good)
        return CompiledRule(
            kernel, weights, velocities, inputs, self.targets(examples, slice(None)), self.resumed_rule
        )


class TemplateModule(Learner):
    """Refines the templates, a weight per band and the sharpness."""

    settings: TemplateConfig

    @cached_property
    def matcher(self) -> TemplateClassifier:
        assert isinstance(self.classifier.model, TemplateClassifier)
        return self.classifier.model

    def errors(self, examples: Examples, rows: Tensor | slice) -> Tensor:
        logits = self.matcher.logits(examples.batch.flux[rows], examples.batch.good[rows])
        return self.matcher.loss(logits, examples.share[rows])[None]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # A template's steps are in units of the spread between templates, whatever their normalisation.
        spread = float(self.matcher.templates.detach().std(0).mean())
        templates: Options = {"params": [self.matcher.templates], "share": spread}
        logarithms: Options = {"params": [self.matcher.log_weights, self.matcher.log_sharpness]}
        return torch.optim.Adam([templates, logarithms])
