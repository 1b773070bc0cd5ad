"""`spectaxon train`: Hydra composes the settings, and launches a run for each combination."""

import logging
import os
import re
import secrets
import sys
from datetime import datetime
from functools import partial
from pathlib import Path

import hydra
import torch
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from joblib import cpu_count
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from spectaxon.errors import SpectaxonError, one_line
from spectaxon.evaluation.metrics import summary
from spectaxon.storage import bundled
from spectaxon.training.config import Options, check
from spectaxon.training.resume import restore
from spectaxon.training.run import run
from spectaxon.training.sweep import JOB_FILE, SweepWatcher, record_job, summarise

log = logging.getLogger(__name__)

EXPECTED = (SpectaxonError, OSError, OmegaConfBaseException)
PATH_KEYS = ("resume", "data.train", "data.test", "hydra.run.dir", "hydra.sweep.dir")


def train(argv: list[str]) -> int:
    # Hydra takes its flags only before the overrides, and reads them from sys.argv.
    sys.argv = [
        "spectaxon train",
        *sorted(map(_quoted, argv), key=lambda word: "=" in word and word[0] != "-"),
    ]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach us, instead of being printed at length
    _register_resolvers()
    SweepWatcher.folders.clear()
    try:
        hydra.main(str(bundled("conf")), "config", version_base="1.3")(job)()
    except (HydraException, OmegaConfBaseException) as error:
        raise SpectaxonError(_explain(error)) from None
    except Exception as error:
        if not SweepWatcher.folders:
            raise
        # A sweep's jobs keep their errors to themselves, so this is Slurm's absence, or a killed worker.
        if any(SweepWatcher.folders[0].glob(f"*/{JOB_FILE}")):
            print(summarise(SweepWatcher.folders[0])[0])
        raise SpectaxonError(f"the launcher failed: {one_line(error)[:300]}") from None
    if not SweepWatcher.folders:
        return 0
    report, failures = summarise(SweepWatcher.folders[0])
    print(f"\n{report}\nCurves: tensorboard --logdir {SweepWatcher.folders[0]}")
    return int(failures > 0)


def job(settings: DictConfig) -> None:
    """One run. In a sweep, a failure is reported and recorded, and the other jobs go on."""
    hydra_config = HydraConfig.get()
    folder = Path(hydra_config.runtime.output_dir)
    overrides = dict(word.lstrip("+~").partition("=")[::2] for word in hydra_config.overrides.task)
    if hydra_config.mode != RunMode.MULTIRUN:
        try:
            metrics = _run(settings, folder, overrides)
        except EXPECTED as error:  # Hydra would add a line of its own to any other exception
            raise SystemExit(f"spectaxon: {_explain(error)}") from None
        log.info(
            "\n".join([*metrics["notes"], summary(metrics), f"The model, report and figures are in {folder}"])
        )
        return
    number, failure = hydra_config.job.num, ""
    record_job(folder, number, overrides, "it did not finish")
    try:
        _take_a_gpu(settings, hydra_config.launcher)
        log.info("%s: %s", folder.name, summary(_run(settings, folder, overrides)))
    except Exception as error:
        failure = _explain(error)
        log.error("Job %d failed: %s", number, failure, exc_info=not isinstance(error, EXPECTED))
    record_job(folder, number, overrides, failure)


def _run(settings: DictConfig, folder: Path, overrides: dict[str, str]) -> Options:
    values: Options = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)  # type: ignore[assignment]
    for key in ("train", "test"):  # absolute, so that the run resumes from any folder
        if values["data"].get(key):
            values["data"][key] = str(Path(str(values["data"][key])).expanduser().resolve())
    config = check(values)
    return run(restore(config, list(overrides)) if config.resume else config, folder, overrides)


def _take_a_gpu(settings: DictConfig, launcher: DictConfig) -> None:
    """joblib starts a worker per GPU, and numbers them from 1."""
    from multiprocessing import current_process

    if "n_jobs" in launcher and _gpus(settings.trainer.accelerator) and torch.cuda.is_available():
        worker = re.search(r"\d+$", current_process().name)
        torch.cuda.set_device(int(worker[0] if worker else 0) % torch.cuda.device_count())


def _gpus(accelerator: str) -> int | None:
    return (
        1 if accelerator in ("cuda", "gpu") or (accelerator == "auto" and torch.cuda.is_available()) else None
    )


def _register_resolvers() -> None:
    name = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"
    register = partial(OmegaConf.register_new_resolver, replace=True)
    register("unique_name", lambda: name)
    register(
        "job_name",
        lambda model: "-".join([model.name, *re.findall(r"\d+", str(model.get("hidden", "")))[:4]]),
    )
    register("gpus", _gpus)
    register("workers", lambda kind: max(torch.cuda.device_count(), 1) if _gpus(kind) else cpu_count())


def _quoted(word: str) -> str:
    """Hydra's grammar rejects many characters that paths hold, unless they are quoted."""
    key, _, value = word.partition("=")
    if key not in PATH_KEYS or value in ("", "null") or value[0] in "'\"":
        return word
    if "," in value and all(Path(part).exists() for part in value.split(",")):  # a sweep over files
        return f"{key}=" + ",".join(_quoted(f"{key}={part}").partition("=")[2] for part in value.split(","))
    return "{}='{}'".format(key, value.replace("'", "\\'"))


def _explain(error: BaseException) -> str:
    if not isinstance(error, HydraException | OmegaConfBaseException):
        return one_line(error)
    first = str(error).strip().splitlines()[0].rstrip(".")
    if isinstance(error, MissingConfigException):
        if "hydra/launcher" in first:
            return "that launcher is not installed: install spectaxon with the extra [joblib] or [slurm]"
        cause = first.removeprefix("In ").partition(": ")[2] or first
        return f"{cause}: choose from {', '.join(error.options or [])}"
    if isinstance(error, OverrideParseException):
        return f"cannot read the override '{error.override}': write KEY=VALUE, and a list as 'KEY=[1,2]'"
    if "Missing mandatory value" in first:
        return f"this run needs {getattr(error, 'full_key', 'a value')}=..."
    if "Ambiguous value" in first:
        return f"{first}: add -m to sweep over the values, or write a list as [1,2]"
    return f"{first}: `spectaxon train --cfg job` lists the settings"
