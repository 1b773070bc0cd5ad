"""`spectaxon train`: Hydra composes the settings, and launches a run for each combination."""

import logging
import os
import re
import sys
from functools import partial
from multiprocessing import current_process
from pathlib import Path

import hydra
import torch
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.types import RunMode
from joblib import cpu_count
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from spectaxon.cli.folder_guard import FolderGuard
from spectaxon.cli.workers import Workers
from spectaxon.errors import SpectaxonError, one_line
from spectaxon.evaluation.metrics import summary
from spectaxon.storage import bundled
from spectaxon.training.config import settle
from spectaxon.training.overrides import by_key, explain, for_hydra
from spectaxon.training.run import Loaded, run, unique_name
from spectaxon.training.settings import Config
from spectaxon.training.sweep import JOB_FILE, record_job, summarise

log = logging.getLogger(__name__)

EXPECTED = (SpectaxonError, OSError, OmegaConfBaseException)
WORKERS = Workers()
LOADED: Loaded = {}  # so that a sweep's jobs do not each read the same files
ONLY_FOR_SWEEPS = ("launcher", "hydra/launcher", "hydra/sweeper", "hydra.sweep", "hydra.launcher")


def train(argv: list[str]) -> int:
    """Runs Hydra on the command's words. Returns the exit status."""
    # Hydra takes its flags only before the overrides, and reads them from sys.argv.
    sys.argv = ["spectaxon train", *sorted(for_hydra(argv), key=lambda word: bool(by_key([word])))]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach us, instead of being printed at length
    FolderGuard.sweeps.clear()
    LOADED.clear()
    try:
        _register_resolvers(sys.argv[1:])
        with FolderGuard.claims, WORKERS:
            hydra.main(str(bundled("conf")), "config", version_base="1.3")(job)()
    except (HydraException, OmegaConfBaseException) as error:
        raise SpectaxonError(explain(error)) from None
    except Exception as error:
        if not FolderGuard.sweeps or isinstance(error, OSError):
            raise
        # A sweep's jobs keep their errors to themselves, so this is Slurm's absence, or a killed worker.
        if any(FolderGuard.sweeps[0].glob(f"*/{JOB_FILE}")):
            print(summarise(FolderGuard.sweeps[0])[0])
        raise SpectaxonError(f"the sweep failed: {one_line(error)[:300]}") from None
    if not FolderGuard.sweeps:
        return 0
    report, failures = summarise(FolderGuard.sweeps[0])
    print(f"\n{report}\nCurves: tensorboard --logdir {FolderGuard.sweeps[0]}")
    return int(failures > 0)


def job(composed: DictConfig) -> float | None:
    """One run. Returns its validation error, if it has a validation set."""
    hydra_config = HydraConfig.get()
    folder, overrides = Path(hydra_config.runtime.output_dir), by_key(hydra_config.overrides.task)
    if hydra_config.mode == RunMode.MULTIRUN:
        return _job_in_sweep(composed, folder, overrides)
    try:
        for key in (*overrides, *by_key(hydra_config.overrides.hydra)):
            if key.startswith(ONLY_FOR_SWEEPS):
                raise SpectaxonError(f"{key} has no effect on a single run: add -m")
        done = run(settle(composed, list(overrides)), folder, overrides)
    except EXPECTED as error:  # Hydra would add a line of its own to any other exception
        raise SystemExit(f"spectaxon: {explain(error)}") from None
    if done.metrics:
        scores = summary(done.metrics, done.classifier.heads)
        log.info(
            "\n".join([*done.metrics["notes"], scores, f"The model, report and figures are in {folder}"])
        )
    return done.metrics.get("validation_error")


def _job_in_sweep(composed: DictConfig, folder: Path, overrides: dict[str, str]) -> float | None:
    """A failure is reported and recorded, and scores worst; the other jobs go on."""
    hydra_config = HydraConfig.get()
    number, searching = hydra_config.job.num, "BasicSweeper" not in hydra_config.sweeper["_target_"]
    record_job(folder, number, overrides, "it did not finish", {})
    try:
        _take_a_gpu(composed, hydra_config.launcher)
        config = settle(composed, list(overrides), searching=searching)
    except Exception as error:
        return _fail(folder, number, overrides, error)
    return WORKERS.run(partial(_run_and_record, folder, number, overrides), config, hydra_config)


def _run_and_record(folder: Path, number: int, overrides: dict[str, str], config: Config) -> float | None:
    try:
        done = run(config, folder, overrides, LOADED)
    except Exception as error:
        return _fail(folder, number, overrides, error)
    if done.metrics:
        log.info("%s: %s", folder.name, summary(done.metrics, done.classifier.heads))
        record_job(folder, number, overrides, "", done.headline)
    return done.metrics.get("validation_error")


def _fail(folder: Path, number: int, overrides: dict[str, str], error: Exception) -> float:
    log.error("Job %d failed: %s", number, explain(error), exc_info=not isinstance(error, EXPECTED))
    record_job(folder, number, overrides, explain(error), {})
    return float("inf")


def _take_a_gpu(composed: DictConfig, launcher: DictConfig) -> None:
    """joblib starts a worker per GPU, and numbers them from 1."""
    if "n_jobs" in launcher and _gpus(composed.trainer.accelerator) and torch.cuda.is_available():
        worker = re.search(r"\d+$", current_process().name)
        torch.cuda.set_device(int(worker[0] if worker else 0) % torch.cuda.device_count())


def _gpus(accelerator: str) -> int | None:
    wanted = accelerator in ("cuda", "gpu") or (accelerator == "auto" and torch.cuda.is_available())
    return 1 if wanted else None


def _workers(accelerator: str) -> int:
    return max(torch.cuda.device_count(), 1) if _gpus(accelerator) else cpu_count()


def _visible_gpus(chosen: str | None) -> str:
    return ",".join(map(str, range(max(torch.cuda.device_count(), 1)))) if chosen is None else chosen


def _job_name(varied: list[str], model: DictConfig, overrides: list[str]) -> str:
    """The model and its layers, and the job's value of each other setting that the sweep varies."""
    words, values = (
        [model.name, *re.findall(r"\d+", str(model.get("hidden", "")))[:4]],
        by_key(list(overrides)),
    )
    for key in varied:
        if key in values and key not in ("model", "model.hidden"):
            value = re.sub(r"(\.0*\d{3})\d+", r"\1", values[key])  # a sampler's numbers are long
            words.append(re.sub(r"[^\w.]+", "_", f"{key.rpartition('.')[2]}_{value[-30:]}").strip("_"))
    return "-".join(words)[:120]


def _register_resolvers(argv: list[str]) -> None:
    overrides = OverridesParser.create().parse_overrides([word for word in argv if by_key([word])])
    varied = [
        key for each in overrides if each.is_sweep_override() for key in by_key([each.input_line or ""])
    ]
    name = unique_name()
    register = partial(OmegaConf.register_new_resolver, replace=True)
    register("unique_name", lambda: name)
    register("job_name", partial(_job_name, varied))
    register("gpus", _gpus)
    register("workers", _workers)
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")  # read here, since a job's process has another
    register("local_gpus", lambda: max(torch.cuda.device_count(), 1))
    register("visible_gpus", partial(_visible_gpus, chosen))
