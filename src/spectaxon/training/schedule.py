"""The stellar paper's update rule, and the rates of each epoch."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from spectaxon.training.settings import LearningConfig

FINAL_RATE = 0.01  # of the full one, where a decay ends

Curves = dict[str, Tensor]  # name -> a value per epoch


class PaperSGD(Optimizer):
    """Eq.

    6: velocity = α velocity + η gradient. torch's SGD has η outside, which differs while it changes.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, momentum: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})
        self.weight_decay = weight_decay

    def velocity(self, weights: Tensor) -> Tensor:
        """The last step of `weights`, with its sign reversed."""
        state = self.state[weights]
        if state.get("momentum_buffer") is None:
            state["momentum_buffer"] = torch.zeros_like(weights)
        return state["momentum_buffer"]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates each parameter that has a gradient. Returns what `closure` does."""
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                rate = torch.tensor(group["lr"]).item()  # one that overflows must show as a divergence
                for weights in group["params"]:
                    if weights.grad is not None:
                        velocity = (
                            self.velocity(weights).mul_(group["momentum"]).add_(weights.grad, alpha=rate)
                        )
                        if self.weight_decay:
                            velocity.add_(weights, alpha=rate * self.weight_decay)
                        weights.sub_(velocity)
        return loss


class Schedule(LRScheduler):
    """A linear ramp, then half a cosine. With `momentum`, that is ramped too, as in the stellar paper.

    A parameter group's `share` scales its rate. Everything follows from the epoch's number.
    """

    def __init__(self, optimizer: Optimizer, settings: LearningConfig, momentum: float | None) -> None:
        self.settings, self.momentum = settings, momentum
        super().__init__(optimizer)

    def curves(self, epochs: range) -> Curves:
        """The `learning_rate` in each of `epochs`, and the `momentum` if that is scheduled."""
        rise = ramp(epochs, self.settings.ramp_epochs)
        curves = {
            "learning_rate": self.settings.learning_rate * (rise * decay(epochs, self.settings.decay_epochs))
        }
        if self.momentum is not None:
            curves["momentum"] = self.momentum * rise
        return curves

    def get_lr(self) -> list[float | Tensor]:
        """Each group's rate in the current epoch. Sets the momentum too, as torch's cyclic schedules do."""
        now = self.curves(range(self.last_epoch, self.last_epoch + 1))
        groups = self.optimizer.param_groups
        if "momentum" in now:
            for group in groups:
                group["momentum"] = float(now["momentum"])
        return [float(now["learning_rate"]) * group.get("share", 1) for group in groups]

    def go_to(self, epoch: int) -> None:
        """Sets the optimiser's rates to those of `epoch`, counted from 0."""
        self.last_epoch = epoch
        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):
            group["lr"] = rate

    def state_dict(self) -> dict[str, Any]:
        """Only the epoch, so that a checkpoint stays primitive."""
        return {"last_epoch": self.last_epoch}


def ramp(epochs: range, length: int) -> Tensor:
    """Rises linearly, reaching 1 in epoch number `length`, counted from 1."""
    return ((_numbers(epochs) + 1) / max(length, 1)).clamp(max=1)


def decay(epochs: range, length: int | None) -> Tensor:
    """Half a cosine over `length` epochs."""
    progress = (_numbers(epochs) / (length or torch.inf)).clamp(max=1)
    return 1 - (1 - FINAL_RATE) * (1 - torch.cos(torch.pi * progress)) / 2


def _numbers(epochs: range) -> Tensor:
    return torch.arange(epochs.start, epochs.stop, dtype=torch.float64)
