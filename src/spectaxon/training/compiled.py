"""The fast path: many epochs of the stellar paper's rule in one step, where nobody could tell."""

from collections.abc import Iterator
from itertools import pairwise

import lightning as L
import torch
from lightning.pytorch import callbacks as stock
from lightning.pytorch.profilers import PassThroughProfiler
from torch import Tensor

from spectaxon.data.loaders import TrainingLoader
from spectaxon.data.module import SpectraDataModule
from spectaxon.data.order import shuffled
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.mlp import MemberLinear, PaperMLP
from spectaxon.models.network import Network
from spectaxon.training.callbacks import EpochBar, LatestCheckpoint, Periodic, TestCurve
from spectaxon.training.kernels.rule import BACKENDS, CompiledRule, find_kernel, missing_tool
from spectaxon.training.schedule import PaperSGD
from spectaxon.training.settings import NetworkConfig
from spectaxon.training.task import Task

UPDATES_PER_STEP = 100_000  # few enough that the progress bar moves, and Ctrl-C is heard

SKIPPED_HOOKS = (
    "on_train_epoch_start",
    "on_train_epoch_end",
    "on_train_batch_start",
    "on_train_batch_end",
    "on_before_zero_grad",
    "on_before_backward",
    "on_after_backward",
    "on_before_optimizer_step",
)
BATCH_HOOKS = ("on_before_batch_transfer", "transfer_batch_to_device", "on_after_batch_transfer")
STEP_METHODS = (
    "forward",
    "training_step",
    "backward",
    "optimizer_step",
    "optimizer_zero_grad",
    "lr_scheduler_step",
    "configure_optimizers",
    "configure_gradient_clipping",
)
# These only show progress, or act at intervals at which a step ends.
UNDERSTOOD = (
    L.Callback,
    stock.TQDMProgressBar,
    stock.RichProgressBar,
    stock.ModelCheckpoint,
    stock.EarlyStopping,
    EpochBar,
    LatestCheckpoint,
    TestCurve,
)


class CompiledPath:
    """Decides whether a kernel may train a module of the class `stock_module`, and runs it.

    `state` is the first layer in the basis of the training spectra, which a checkpoint keeps.
    """

    def __init__(self, stock_module: type[Task]) -> None:
        self.stock_module = stock_module
        self.state: dict[str, Tensor] = {}

    @staticmethod
    def name(device: torch.device) -> str:
        """For the log."""
        return f"the compiled {BACKENDS[device.type].title()} kernel"

    def obstacle(self, module: Task, settings: NetworkConfig) -> str:
        """Why this epoch needs autograd, or nothing."""
        return next(self._obstacles(module, settings), "")

    def train(self, module: Task) -> tuple[range, Tensor]:
        """Trains up to the next event. Records all but the last epoch; returns all, and its mean error."""
        trainer, network, head = module.trainer, module.classifier.model, module.classifier.main_head
        loader, optimizer = trainer.train_dataloader, trainer.optimizers[0]
        assert isinstance(network, Network) and isinstance(head, Categorical)
        assert isinstance(loader, TrainingLoader) and isinstance(optimizer, PaperSGD) and module.schedule
        examples, layers = loader.fixed, _weights(network)
        kernel = find_kernel(module.device.type, _widths(network), loader.count)
        assert kernel

        side_by_side = network.members if module.device.type == "cuda" else 1
        most = max(UPDATES_PER_STEP * side_by_side // (loader.count * network.members), 1)
        epochs = range(trainer.current_epoch, min(_next_events(trainer, most)))
        inputs = network.scale_inputs(examples.values, examples.good)
        # The velocities are the optimiser's own, so either path can go on from the other.
        rule = CompiledRule(
            kernel,
            [layer.detach() for layer in layers],
            [optimizer.velocity(layer) for layer in layers],
            inputs,
            head.wanted(examples.targets[head.name]),
            self._state_for(inputs, layers[0].detach()),
        )
        order = shuffled(loader.seed, network.members, epochs, loader.count, module.device)
        rates = module.schedule.curves(epochs)
        curves = [each for each in trainer.callbacks if isinstance(each, TestCurve)]  # type: ignore[attr-defined]
        pauses = [done for done in epochs[1:] if any(done % curve.every_n_epochs == 0 for curve in curves)]
        for start, stop in pairwise([epochs.start, *pauses, epochs.stop]):
            part = slice(start - epochs.start, stop - epochs.start)
            errors = rule(order[:, part], rates["learning_rate"][part], rates["momentum"][part]).mean(0)
            self.state = rule.state
            if stop == epochs.stop:
                module.record_training(range(start, stop - 1), errors[:-1])
            else:
                module.record_training(range(start, stop), errors)
                for curve in curves:
                    curve.after(stop, module)
        return epochs, errors[-1]

    def _state_for(self, inputs: Tensor, weights: Tensor) -> dict[str, Tensor]:
        """`state`, unless the spectra or the first layer have changed since it was made."""
        state = {key: value.to(inputs.device) for key, value in self.state.items()}
        if not state or state["basis"].shape != inputs.T.shape:
            return {}
        same_inputs = torch.allclose(inputs @ state["basis"], state["inputs"], atol=1e-4)
        same_weights = torch.allclose(
            state["outside"] + state["basis"] @ state["weights"], weights, atol=1e-6
        )
        return state if same_inputs and same_weights else {}

    def _obstacles(self, module: Task, settings: NetworkConfig) -> Iterator[str]:
        """Each is looked for only if there was none before it."""
        network, head, trainer = module.classifier.model, module.classifier.main_head, module.trainer
        loader = trainer.train_dataloader
        assert isinstance(network, Network)
        if not settings.kernel:
            yield "model.kernel is false"
        is_papers_network = type(network.backbone) is PaperMLP and len(network.heads) == 1
        if not (is_papers_network and isinstance(head, Categorical) and head.outputs == "sigmoid"):
            yield "the kernel is for the stellar paper's network"
        own_hook = _overridden(getattr(trainer, "datamodule", None), BATCH_HOOKS, (SpectraDataModule,))
        if own_hook or not isinstance(loader, TrainingLoader):
            yield "the batches are your own"
            return
        if settings.optimizer != "sgd" or settings.weight_decay or head.weight != 1:
            yield "the kernel is for the stellar paper's rule"
        if loader.batch_size != 1 or loader.augment or loader.orders != network.members:
            yield "the kernel takes one unchanged spectrum at a time"
        if not all(weights.requires_grad for weights in network.parameters()):
            yield "some weights are frozen"
        yield from _trainer_obstacles(trainer, loader)
        if name := _overridden(module, SKIPPED_HOOKS + BATCH_HOOKS + STEP_METHODS, (self.stock_module,)):
            yield f"{type(module).__name__} has its own {name}"
        if _has_torch_hooks(module) or not module.schedule or type(trainer.optimizers[0]) is not PaperSGD:
            yield "the network has hooks, or another optimiser"
        if tool := missing_tool(module.device.type):
            yield f"for the compiled kernel, which is far faster, install {tool}"
        if not find_kernel(module.device.type, _widths(network), loader.count):
            yield "there is no kernel for this shape on this device"


def _trainer_obstacles(trainer: L.Trainer, loader: TrainingLoader) -> Iterator[str]:
    if trainer.precision != "32-true" or next(trainer.lightning_module.parameters()).dtype != torch.float32:
        yield "the precision is not float32"
    if trainer.world_size > 1:
        yield "there are several devices"
    if trainer.max_steps != -1 or trainer.min_steps or trainer.num_training_batches != len(loader):
        yield "the steps are limited"
    if trainer.gradient_clip_val or trainer.accumulate_grad_batches != 1:
        yield "gradients are clipped or accumulated"
    validates_by_epoch = trainer.check_val_every_n_epoch and trainer.val_check_batch == len(loader)
    if not validates_by_epoch or trainer.reload_dataloaders_every_n_epochs:  # type: ignore[attr-defined]
        yield "validation or reloading may fall between the kernel's steps"
    if not isinstance(trainer.profiler, PassThroughProfiler) or torch.is_anomaly_enabled():  # type: ignore[attr-defined]
        yield "the steps are profiled or checked"
    for callback in trainer.callbacks:  # type: ignore[attr-defined]
        if name := _overridden(callback, SKIPPED_HOOKS, UNDERSTOOD):
            yield f"{type(callback).__name__} listens to {name}"
        if isinstance(callback, stock.ModelCheckpoint) and not callback.every_n_epochs:
            yield "checkpoints are saved by steps or by time"


def _next_events(trainer: L.Trainer, most: int) -> Iterator[int]:
    """The numbers of epochs after which something may look at the model."""
    now = trainer.current_epoch
    intervals = []
    if trainer.enable_validation and sum(trainer.num_val_batches):  # type: ignore[arg-type]
        intervals.append(trainer.check_val_every_n_epoch or 1)
    for callback in trainer.callbacks:  # type: ignore[attr-defined]
        if isinstance(callback, Periodic):
            intervals.append(callback.every_n_epochs)
        elif isinstance(callback, stock.ModelCheckpoint) and callback._should_save_on_train_epoch_end(
            trainer
        ):
            intervals.append(callback.every_n_epochs or 1)
        elif isinstance(callback, stock.EarlyStopping) and callback._check_on_train_epoch_end:
            intervals.append(1)
    yield now + most
    for interval in intervals:
        yield now + interval - now % interval
    for limit in (trainer.min_epochs, trainer.max_epochs):
        if limit and limit > now:
            yield limit


def _overridden(instance: object, names: tuple[str, ...], known: tuple[type, ...]) -> str:
    """The first of the methods `names` in which `instance` differs from all of the `known` classes."""
    for name in names:
        method = getattr(instance, name, None)
        if method and all(getattr(method, "__func__", method) is not getattr(kind, name) for kind in known):
            return name
    return ""


def _has_torch_hooks(module: torch.nn.Module) -> bool:
    for part in module.modules():
        if part._forward_hooks or part._forward_pre_hooks or part._backward_hooks:
            return True
    return any(
        weights._backward_hooks or weights._post_accumulate_grad_hooks for weights in module.parameters()
    )


def _weights(network: Network) -> list[Tensor]:
    return [layer.weight for layer in network.modules() if isinstance(layer, MemberLinear)]


def _widths(network: Network) -> list[int]:
    return [len(network.gain), *(layer.shape[2] for layer in _weights(network))]
