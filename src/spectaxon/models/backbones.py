"""Backbones by name. A backbone is any module from values and their mask to features."""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from spectaxon.errors import SpectaxonError, one_line
from spectaxon.models.cnn import CNN
from spectaxon.models.mlp import MLP, PaperMLP, Streams

Factory = Callable[..., nn.Module]

OWN = "own"  # the user's, whose class only the user may name
PERCEPTRONS: dict[str, type[MLP]] = {"paper": PaperMLP, "mlp": MLP}
MODULES: dict[str, Factory] = {"cnn": CNN}


class Ensemble(nn.Module):
    """Gives an ordinary backbone a `members` axis, by a copy per member with weights of its own."""

    def __init__(self, factory: Factory, n_inputs: int, streams: Streams, options: dict[str, Any]) -> None:
        super().__init__()
        self.members = nn.ModuleList()
        for stream in streams:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(int(stream.integers(2**63)))
                member = factory(n_inputs=n_inputs, **options)
                self.n_features = _count_features(member, n_inputs)
            self.members.append(member)

    def forward(self, values: Tensor, good: Tensor) -> Tensor:
        """From [objects, inputs], or that per member, to features [members, objects, features]."""
        values, good = (each.expand(len(self.members), -1, -1) for each in (values, good))
        return torch.stack([member(values[i], good[i]) for i, member in enumerate(self.members)])


def make_backbone(
    name: str, n_inputs: int, streams: Streams, options: dict[str, Any], own: Factory | None
) -> MLP | Ensemble:
    """The backbone called `name`, with a member per stream. For the name `own`, `own` builds each."""
    factory = own if name == OWN else MODULES.get(name)
    try:
        if name in PERCEPTRONS:
            return PERCEPTRONS[name](n_inputs, streams, **options)
        if factory:
            return Ensemble(factory, n_inputs, streams, options)
    except Exception as error:  # a user's code may raise anything
        shown = getattr(factory, "__name__", name)
        raise SpectaxonError(f"the backbone {shown} does not work: {one_line(error)[:200]}") from error
    raise SpectaxonError(f"the backbone '{name}' is unknown; choose from {', '.join(PERCEPTRONS | MODULES)}")


def locate(path: str) -> Any:
    """What a user's dotted `path` names. As under `python -m`, the module may lie in the current folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the user's code
        raise SpectaxonError(f"cannot import '{path}': {one_line(error)[:200]}") from error
    if not callable(found):
        raise SpectaxonError(f"'{path}' is not a class: give one, as module.Class")
    return found


def takes(factory: Callable[..., object], argument: str) -> bool:
    """Whether `factory` has a parameter called `argument`."""
    try:
        return argument in inspect.signature(factory).parameters
    except ValueError:  # a built-in without a signature
        return False


@torch.no_grad()
def _count_features(backbone: nn.Module, n_inputs: int) -> int:
    if not isinstance(backbone, nn.Module):
        raise TypeError("it is not a torch.nn.Module")
    if len(inspect.signature(backbone.forward).parameters) == 1:
        raise TypeError("its forward must take values and their mask")
    features = backbone.eval()(torch.zeros(2, n_inputs), torch.ones(2, n_inputs, dtype=torch.bool))
    backbone.train()
    if not isinstance(features, Tensor) or features.ndim != 2 or len(features) != 2:
        raise TypeError("its forward must return features shaped [objects, features]")
    return features.shape[1]
