"""Hydra's overrides as users type them, and its errors as one line."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException

from spectaxon.classifier import checkpoint, shipped
from spectaxon.errors import one_line

PATH_KEYS = ("resume", "init", "data.train", "data.test", "hydra.run.dir", "hydra.sweep.dir")
CHOOSE_A_MODEL = {"model", "recipe", "experiment", "resume"}
EXTRAS = {"hydra/launcher": "[joblib] or [slurm]", "hydra/sweeper": "[optuna]"}


def by_key(words: Iterable[str]) -> dict[str, str]:
    """The overrides among `words`, each key without its `+` or `~`."""
    overrides = {}
    for word in words:
        key, sign, value = word.partition("=")
        if word.startswith("~") or (sign and not word.startswith("-")):
            overrides[key.lstrip("+~")] = value
    return overrides


def for_hydra(words: Sequence[str]) -> list[str]:
    """`words` with their paths quoted, and with the model that they call for, unless they choose one."""
    model = _implied_model(by_key(words))
    quoted = [_quoted(word) for word in words]
    return [*quoted, f"model={model}"] if model else quoted


def explain(error: BaseException) -> str:
    """The cause of `error` in one line, with the remedy where it is Hydra's."""
    if not isinstance(error, HydraException | OmegaConfBaseException):
        return one_line(error)
    first = str(error).strip().splitlines()[0].rstrip(".")
    if isinstance(error, MissingConfigException):
        for group, extra in EXTRAS.items():
            if group in first:
                return f"that {group} is not installed: install spectaxon with the extra {extra}"
        cause = first.removeprefix("In ").partition(": ")[2] or first
        return f"{cause}: choose from {', '.join(error.options or [])}"
    if isinstance(error, OverrideParseException):
        return f"cannot read the override '{error.override}': write KEY=VALUE, and a list as 'KEY=[1,2]'"
    if "Missing mandatory value" in first:
        return f"this run needs {getattr(error, 'full_key', 'a value')}=..."
    if "Ambiguous value" in first:
        return f"{first}: add -m to sweep over the values, or write a list as [1,2]"
    if first.startswith("Could not override 'trainer."):
        return f"{first}: write ++ before any other argument of Lightning's Trainer"
    return f"{first}: `spectaxon train --cfg job` lists the settings"


def _implied_model(overrides: dict[str, str]) -> str:
    """The default, the stellar paper's rule, takes 2,000 steps per spectrum: too slow without its kernel."""
    if CHOOSE_A_MODEL & set(overrides):
        return ""
    source = overrides.get("init", "null").strip("'\"")
    if source != "null":
        first = source if Path(source).exists() else source.partition(",")[0]
        return "refined" if checkpoint.read(shipped.find(first))["model"] == "template" else "finetune"
    if overrides.get("model._target_", "null") != "null":
        return "own"
    return "" if overrides.get("targets", "class").strip("[]") == "class" else "robust"


def _quoted(word: str) -> str:
    """Hydra's grammar rejects many characters that paths hold, unless they are quoted."""
    key, _, value = word.partition("=")
    if key not in PATH_KEYS or value in ("", "null") or value[0] in "'\"":
        return word
    paths = value.split(",")
    is_sweep = all(Path(path).exists() or path in shipped.names() for path in paths)
    escaped = [path.replace("'", "\\'") for path in (paths if is_sweep else [value])]
    return f"{key}=" + ",".join(f"'{path}'" for path in escaped)
