"""A resumed run takes its settings from its checkpoint, so that `resume=PATH` alone is enough."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spectaxon.classifier import checkpoint
from spectaxon.errors import SpectaxonError
from spectaxon.preprocess.pipeline import Options
from spectaxon.training.settings import Config, check

# Of a whole group, only its choice is compared: the run may have changed values within it.
NAMED_GROUPS = ("data", "model", "taxonomy")
NOT_COMPARED = ("resume", "preprocess", "callbacks", "logger")
# The only classes that a checkpoint may name by itself: they neither write nor run anything.
HARMLESS = ("lightning.pytorch.callbacks.EarlyStopping", "spectaxon.training.callbacks.KeepBest")


def restore(given: Config, overridden: Sequence[str]) -> Config:
    """The settings in the checkpoint `given.resume`, with those of the `overridden` keys that may change.

    They are `trainer.*`, `callbacks`, `logger` and `model.kernel`. Any other must agree with the run's.
    """
    path = Path(given.resume or "")
    if path.is_dir():
        path = path / "model.ckpt"
    contents = checkpoint.read(path)
    if "config" not in contents:
        raise SpectaxonError(f"{path} holds no training to resume: give a trained run's model.ckpt")
    wanted = given.model_dump()
    saved = copy.deepcopy(check(contents["config"]).model_dump())
    # A file does not choose where a run writes.
    saved |= {"resume": str(path), "logger": wanted["logger"]}
    saved["trainer"].pop("default_root_dir", None)
    saved["callbacks"] |= wanted["callbacks"]

    for key in overridden:
        section, name, *_ = [*key.split("."), ""]
        if name and (section == "trainer" or key == "model.kernel"):
            saved[section][name] = wanted[section].get(name)
    _refuse_unnamed_code(saved, wanted, path)
    for key in overridden:
        compared = f"{key}.name" if key in NAMED_GROUPS else key
        if key not in NOT_COMPARED and _value(wanted, compared) != _value(saved, compared):
            raise SpectaxonError(
                f"{path} was trained with {compared}={_value(saved, compared)}: leave that override out"
            )
    config = check(saved)
    if 0 < config.trainer.max_epochs < contents["epochs_done"]:
        raise SpectaxonError(f"{path} has had {contents['epochs_done']} epochs: raise trainer.max_epochs")
    return config


def _refuse_unnamed_code(saved: Any, wanted: Options, path: Path, key: str = "") -> None:
    """A file must not choose what code runs, so the user names each of their classes again."""
    if isinstance(saved, list):
        saved = {str(number): item for number, item in enumerate(saved)}
    if not isinstance(saved, dict):
        return
    target = saved.get("_target_")
    if target and target not in HARMLESS and target != _value(wanted, f"{key}_target_"):
        raise SpectaxonError(
            f"{path} was trained with {key}_target_={ascii(target)[:100]}, which is only run when you "
            "name it: "
            "give that setting again"
        )
    for name, value in saved.items():
        _refuse_unnamed_code(value, wanted, path, f"{key}{name}.")


def _value(values: Any, key: str) -> object:
    for name in key.split("."):
        if isinstance(values, list):
            values = {str(number): item for number, item in enumerate(values)}
        values = values.get(name) if isinstance(values, dict) else None
    return values
