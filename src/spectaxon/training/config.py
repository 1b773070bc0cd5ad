"""From what the user types to a run's settings, by Hydra."""

from collections.abc import Sequence
from pathlib import Path

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from spectaxon.errors import SpectaxonError
from spectaxon.preprocess.pipeline import Options
from spectaxon.storage import bundled
from spectaxon.training import overrides as typed
from spectaxon.training.effects import refuse_idle_overrides
from spectaxon.training.finetune import inherit_settings
from spectaxon.training.resume import restore
from spectaxon.training.settings import Config, check

VALIDATION_SHARE = 0.2  # where something needs a validation set, and none is stated


def compose(*overrides: str) -> Config:
    """The settings that `spectaxon train` would have with these overrides, such as `"data=iue"`."""
    try:
        with hydra.initialize_config_dir(str(bundled("conf")), version_base="1.3"):
            composed = hydra.compose("config", typed.for_hydra(overrides))
        return settle(composed, list(typed.by_key(overrides)))
    except (HydraException, OmegaConfBaseException) as error:
        raise SpectaxonError(typed.explain(error)) from None


def settle(composed: DictConfig, overridden: Sequence[str], *, searching: bool = False) -> Config:
    """Checks what Hydra `composed`, and adds what comes from a checkpoint.

    `overridden` are the keys that the user typed. `searching` says that a sweeper chooses by the job's score.
    """
    values: Options = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)  # type: ignore[assignment]
    for key in ("train", "test"):  # absolute, so that the run resumes from any folder
        if values["data"].get(key):
            values["data"][key] = str(Path(str(values["data"][key])).expanduser().resolve())
    config = check(values)
    if config.resume:
        return restore(config, overridden)
    if config.init:
        config = inherit_settings(config, overridden)
    refuse_idle_overrides(config, overridden)

    monitors = any("monitor" in (callback or {}) for callback in config.callbacks.values())
    if (searching or monitors) and not config.data.validation:
        if config.data.validation == 0:
            raise SpectaxonError(
                "data.validation=0 leaves nothing to choose by, and the test set is never used"
            )
        config = config.model_copy(
            update={"data": config.data.model_copy(update={"validation": VALIDATION_SHARE})}
        )
    return config
