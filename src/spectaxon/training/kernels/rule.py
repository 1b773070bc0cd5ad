"""What both kernels share: the choice between them, and training within the span of the spectra."""

import os
import shutil
import sysconfig
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor

BACKENDS = {"cpu": "numba", "cuda": "triton"}


def find_kernel(device: str, widths: list[int], count: int) -> ModuleType | None:
    """The kernel for a network of `widths` on `count` spectra, if there is one."""
    if device not in BACKENDS or not find_spec(BACKENDS[device]):
        return None
    kernel = import_module(f"spectaxon.training.kernels.{device}")
    return kernel if kernel.fits(widths, count) else None


def missing_tool(device: str) -> str:
    """What to install for the device's kernel, if anything. Triton builds its launcher in C, at first use."""
    if BACKENDS.get(device) != "triton":
        return ""
    if not find_spec("triton"):
        return "Triton"
    if not any(
        shutil.which(name) for name in ([os.environ["CC"]] if os.environ.get("CC") else ["gcc", "clang"])
    ):
        return "a C compiler, such as gcc"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "Python's C headers, such as the package python3-dev"
    return ""


class CompiledRule:
    """Updates a model's `weights`, and the optimiser's `velocities`, in place.

    SGD moves the first layer only along the training spectra. In an orthonormal basis of their span, 744
    inputs become 64 and the arithmetic is the same. Rotating rounds, so the rotated layer is kept as
    `state`: with that, the result does not depend on where a run was stopped.

    Each layer is [members, inputs, outputs]; `inputs` and `targets` have a row per spectrum.
    """

    def __init__(
        self,
        kernel: ModuleType,
        weights: list[Tensor],
        velocities: list[Tensor],
        inputs: Tensor,
        targets: Tensor,
        state: dict[str, Tensor] | None = None,
    ) -> None:
        self.kernel = kernel
        self.weights = weights
        self.velocities = velocities
        self.inputs = inputs
        self.targets = targets
        self.state: dict[str, Tensor] = {}
        if state:
            self.state = {key: value.to(inputs.device) for key, value in state.items()}
        elif len(inputs) < inputs.shape[1]:
            self.state = _rotate(inputs, weights[0], velocities[0])

    def __call__(self, order: Tensor, rates: Tensor, momenta: Tensor) -> Tensor:
        """Trains on `order`, [members, epochs, spectra]. Returns the mean error, [members, epochs]."""
        weights, velocities, inputs = self.weights, self.velocities, self.inputs
        if self.state:
            weights = [self.state["weights"], *weights[1:]]
            velocities = [self.state["velocities"], *velocities[1:]]
            inputs = self.state["inputs"]
        rates = rates.to(order.device, torch.float32)
        momenta = momenta.to(order.device, torch.float32)
        errors = self.kernel.train(weights, velocities, inputs, self.targets, order, rates, momenta)
        if self.state:
            basis = self.state["basis"]
            self.weights[0].copy_(self.state["outside"] + basis @ weights[0])
            self.velocities[0].copy_(basis @ velocities[0])
        return errors


def _rotate(inputs: Tensor, weights: Tensor, velocities: Tensor) -> dict[str, Tensor]:
    """The first layer in a basis of the inputs' span, and the part of its weights outside that span."""
    basis = torch.linalg.qr(inputs.double().T).Q
    inside = basis.T @ weights.double()
    rotated = {
        "basis": basis,
        "inputs": inputs.double() @ basis,
        "weights": inside,
        "velocities": basis.T @ velocities.double(),
        "outside": weights - basis @ inside,
    }
    return {key: value.float().contiguous() for key, value in rotated.items()}
