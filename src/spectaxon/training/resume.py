"""A resumed run takes its settings from its checkpoint, so that `resume=PATH` alone is enough."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spectaxon import checkpoint
from spectaxon.errors import SpectaxonError
from spectaxon.training.config import Config, check


def restore(given: Config, overridden: Iterable[str]) -> Config:
    """Only `trainer` settings and `model.kernel` may change; other overrides must agree with the run's."""
    path = Path(given.resume or "")
    path = path / "model.ckpt" if path.is_dir() else path
    contents = checkpoint.read(path)
    if "config" not in contents:
        raise SpectaxonError(f"{path} holds no training to resume: give a trained run's model.ckpt")
    saved, wanted = contents["config"] | {"resume": str(path)}, given.model_dump()
    for key in overridden:
        section, _, name = key.partition(".")
        if name and (section == "trainer" or key == "model.kernel"):
            saved[section][name] = wanted[section][name]
    for key in overridden:
        # Of a whole group, only its choice is compared: the run may have changed values within it.
        key = f"{key}.name" if key in ("data", "model", "taxonomy") else key
        if key not in ("resume", "preprocess") and _value(wanted, key) != _value(saved, key):
            raise SpectaxonError(
                f"{path} was trained with {key}={_value(saved, key)}: leave that override out"
            )
    config = check(saved)
    if contents["epochs_done"] > config.trainer.max_epochs:
        raise SpectaxonError(f"{path} has had {contents['epochs_done']} epochs: raise trainer.max_epochs")
    return config


def _value(values: Any, key: str) -> object:
    for name in key.split("."):
        values = values.get(name) if isinstance(values, dict) else None
    return values
