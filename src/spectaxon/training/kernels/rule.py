"""What both kernels share: the choice between them, and training within the span of the spectra."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import torch
from torch import Tensor

BACKENDS = {"cpu": "numba", "cuda": "triton"}


def find_kernel(device: str, widths: list[int], count: int) -> ModuleType | None:
    """The kernel for a network of `widths` on `count` spectra, if there is one."""
    if device not in BACKENDS or not find_spec(BACKENDS[device]):
        return None
    kernel = import_module(f"spectaxon.training.kernels.{device}")
    return kernel if kernel.fits([min(widths[0], count), *widths[1:]]) else None


class CompiledRule:
    """Updates a model's `weights`, and the optimiser's `velocities`, in place.

    SGD moves the first layer only along the training spectra. In an orthonormal basis of their span, 744
    inputs become 64 and the arithmetic is the same. Rotating rounds, so the rotated layer is kept as
    `state`: with that, the result does not depend on where a run was stopped.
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
        self.kernel, self.weights, self.velocities = kernel, weights, velocities
        self.inputs, self.targets = inputs, targets
        self.state = {key: value.to(inputs.device) for key, value in (state or {}).items()}
        if len(inputs) < inputs.shape[1] and not self.state:
            basis = torch.linalg.qr(inputs.double().T).Q
            inside = basis.T @ weights[0].double()
            rotated = {
                "basis": basis,
                "inputs": inputs.double() @ basis,
                "weights": inside,
                "velocities": basis.T @ velocities[0].double(),
                "outside": weights[0] - basis @ inside,
            }
            self.state = {key: value.float().contiguous() for key, value in rotated.items()}

    def __call__(self, order: Tensor, rates: Tensor, momenta: Tensor) -> Tensor:
        """Trains on `order`, [members, epochs, spectra]. Returns the mean error, [members, epochs]."""
        state = self.state
        weights = [state.get("weights", self.weights[0]), *self.weights[1:]]
        velocities = [state.get("velocities", self.velocities[0]), *self.velocities[1:]]
        schedule = (values.to(order.device, torch.float32) for values in (rates, momenta))
        inputs = state.get("inputs", self.inputs)
        errors = self.kernel.train(weights, velocities, inputs, self.targets, order, *schedule)
        if state:
            self.weights[0].copy_(state["outside"] + state["basis"] @ weights[0])
            self.velocities[0].copy_(state["basis"] @ velocities[0])
        return errors
