"""From a run's settings to Lightning's Trainer, with its callbacks, loggers and processes."""

import os
from pathlib import Path
from typing import Any

import lightning as L
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from lightning.pytorch.utilities import rank_zero_only

from spectaxon.classifier.shipped import check_device
from spectaxon.errors import SpectaxonError, one_line
from spectaxon.models.backbones import locate, takes
from spectaxon.preprocess.pipeline import Options
from spectaxon.training.callbacks import AtomicCheckpointIO
from spectaxon.training.settings import Config, TrainerConfig
from spectaxon.training.task import TEST_ERROR

# Lightning's own, but for these.
DEFAULTS = {"num_sanity_val_steps": 0, "enable_model_summary": False}
SET_ELSEWHERE = {"callbacks": "callbacks.NAME._target_", "logger": "logger=", "barebones": "logger=none"}


def choose_device(accelerator: str) -> torch.device:
    """Where a run with that `trainer.accelerator` prepares its data."""
    if accelerator == "cpu" or (accelerator == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise SpectaxonError(f"torch {torch.__version__} finds no CUDA GPU: use trainer.accelerator=cpu")
    return check_device(f"cuda:{torch.cuda.current_device()}")


def is_distributed(settings: TrainerConfig) -> bool:
    """Whether the settings ask for more than one device."""
    arguments = settings.model_extra or {}
    devices = arguments.get("devices", 1)
    several = len(devices) > 1 if isinstance(devices, list) else str(devices) != "1"
    return several or arguments.get("num_nodes", 1) != 1


def is_launched_per_rank(settings: TrainerConfig) -> bool:
    """Whether srun or torchrun started a process for each device. If not, a fit starts its own."""
    by_slurm = SLURMEnvironment.detect() and int(os.environ.get("SLURM_NTASKS", 1)) > 1
    return is_distributed(settings) and (by_slurm or TorchElasticEnvironment.detect())


def claim_rank(settings: TrainerConfig) -> bool:
    """Tells Lightning this process's rank. Returns whether it is the one that writes the run's files.

    Lightning takes any task of a Slurm job for one rank of many, even when each has a run of its own.
    """
    rank = 0
    if is_launched_per_rank(settings):
        rank = int(os.environ.get("RANK") or os.environ["SLURM_PROCID"])
    elif is_distributed(settings):
        rank = LightningEnvironment().node_rank()
    rank_zero_only.rank = rank  # type: ignore[attr-defined]
    return rank == 0


def new_loggers(config: Config, folder: Path) -> list[Logger]:
    """Those under `logger`. One that takes a `save_dir` writes into `folder`, unless it is given another."""
    return _instances(config.logger, "logger", Logger, {"save_dir": str(folder)})


def new_callbacks(config: Config, folder: Path) -> list[L.Callback]:
    """Those under `callbacks`.

    One that takes a `dirpath` writes below `folder`, unless it is given another.
    """
    callbacks = _instances(
        config.callbacks, "callbacks", L.Callback, {"dirpath": str(folder / "checkpoints")}
    )
    for callback in callbacks:
        monitor = getattr(callback, "monitor", None) or ""
        if monitor == TEST_ERROR or monitor.startswith("score/"):
            raise SpectaxonError(
                f"{monitor} is of the test set, which chooses nothing: monitor error/validation"
            )
    return callbacks


def new_trainer(
    settings: TrainerConfig,
    device: torch.device,
    folder: Path,
    callbacks: list[L.Callback],
    loggers: list[Logger],
) -> L.Trainer:
    """With every further key of `settings` as an argument."""
    given = {
        key: _instantiate(value, f"trainer.{key}") for key, value in (settings.model_extra or {}).items()
    }
    for key in given:
        if key in SET_ELSEWHERE:
            raise SpectaxonError(f"trainer.{key} is set by {SET_ELSEWHERE[key]} instead")
        if not takes(L.Trainer, key):
            raise SpectaxonError(f"trainer.{key}: Lightning's Trainer has no such argument")

    plugins = given.pop("plugins", None) or []
    plugins = [*(plugins if isinstance(plugins, list) else [plugins]), AtomicCheckpointIO()]
    arguments: Options = DEFAULTS | {"devices": 1 if device.index is None else [device.index]}
    arguments |= {"default_root_dir": folder} | given
    if not is_launched_per_rank(settings):
        if not any(isinstance(plugin, ClusterEnvironment) for plugin in plugins):
            plugins.append(LightningEnvironment())
        # Plain ddp would run the whole command again for each device: every job of a sweep, and every fold.
        strategy = arguments.get("strategy", "auto")
        if strategy == "auto" and is_distributed(settings):
            strategy = "ddp"
        if isinstance(strategy, str) and strategy.removesuffix("_true").removesuffix("_false") in (
            "ddp",
            "ddp_find_unused_parameters",
        ):
            arguments["strategy"] = strategy.replace("ddp", "ddp_spawn")
    if given.get("enable_checkpointing") is False and not any(
        isinstance(each, ModelCheckpoint) for each in callbacks
    ):
        del arguments["enable_checkpointing"]  # Lightning's own is off already, and model.ckpt is the result
    try:
        return L.Trainer(
            accelerator=device.type,
            max_epochs=settings.max_epochs,
            check_val_every_n_epoch=validation_interval(settings),
            enable_progress_bar=any(isinstance(each, L.pytorch.callbacks.ProgressBar) for each in callbacks),
            logger=loggers or False,
            callbacks=callbacks,
            plugins=plugins,
            **arguments,
        )
    except Exception as error:  # Lightning raises many kinds for a bad value
        shown = " ".join(f"trainer.{key}={value}" for key, value in (settings.model_extra or {}).items())
        raise SpectaxonError(
            f"Lightning's Trainer refuses {shown or 'these settings'}: {one_line(error)[:300]}"
        ) from None


def validation_interval(settings: TrainerConfig) -> int | None:
    """In epochs; short enough that a short run is validated once."""
    interval = settings.check_val_every_n_epoch
    return min(interval, settings.max_epochs) if interval and settings.max_epochs > 0 else interval


def _instances(entries: dict[str, Options | None], section: str, kind: type, defaults: Options) -> list[Any]:
    instances = []
    for name, entry in entries.items():
        if entry is None:
            continue
        if "_target_" not in entry:
            raise SpectaxonError(f"{section}.{name} needs a _target_, the dotted path of its class")
        instance = _instantiate(entry, f"{section}.{name}", defaults)
        if not isinstance(instance, kind):
            raise SpectaxonError(f"{section}.{name}: {entry['_target_']} is not a Lightning {kind.__name__}")
        instances.append(instance)
    return instances


def _instantiate(value: Any, where: str, defaults: Options | None = None) -> Any:
    """`value`, with each entry that has a `_target_` made into its object by Hydra."""
    from hydra.utils import instantiate

    if isinstance(value, list):
        return [_instantiate(item, where) for item in value]
    if not isinstance(value, dict) or "_target_" not in value:
        return value
    try:
        target = locate(str(value["_target_"]))
        usable = {key: default for key, default in (defaults or {}).items() if takes(target, key)}
        return instantiate(usable | value, _convert_="all")
    except Exception as error:  # the user's class may raise anything
        cause = error if isinstance(error, SpectaxonError) else error.__cause__ or error
        raise SpectaxonError(f"{where}: {one_line(cause)[:300]}") from None
