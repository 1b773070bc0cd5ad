"""A sweep's jobs side by side, in copies of this process, which has imported everything already.

The stellar paper's rule takes one spectrum at a time, so it can use only one core.
"""

import logging
import multiprocessing
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import torch
from hydra.conf import HydraConf
from hydra.core.utils import configure_log
from omegaconf import OmegaConf

from spectaxon.cli.process import is_own_process
from spectaxon.training.settings import Config, NetworkConfig
from spectaxon.training.trainer import is_distributed

log = logging.getLogger(__name__)

MOST_WORKERS = 6
GRACE = 3  # seconds, for a job that has had the same Ctrl-C

Job = Callable[[Config], float | None]


class Workers:
    """Leaving its `with` block waits for their jobs, or on an error stops them."""

    def __init__(self) -> None:
        self.processes: dict[Connection, BaseProcess] = {}
        self.busy: list[Connection] = []
        self.may_copy = False

    def __enter__(self) -> None:
        # A copy has none of the threads, and no use of the GPU, that its parent had.
        self.may_copy = is_own_process() and sys.platform == "linux" and not torch.cuda.device_count()

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if not error:
                self._wait_until(0)
        finally:
            for pipe in self.processes:
                pipe.close()
            for process in self.processes.values():
                process.join(GRACE)
                process.terminate()
                process.join()
            self.processes, self.busy = {}, []

    def run(self, job: Job, config: Config, hydra: HydraConf) -> float | None:
        """Gives `job(config)` to a worker if that suits it. Else runs it here, and returns what it does."""
        most = min(torch.get_num_threads(), MOST_WORKERS)
        self.may_copy &= most > 1 and _suits(config, hydra)  # once a job has run here, there are threads
        if not self.may_copy:
            self._wait_until(0)
            return job(config)
        self._wait_until(most - 1)
        idle = [pipe for pipe in self.processes if pipe not in self.busy]
        pipe = idle[0] if idle else self._new_worker()
        trainer = config.trainer.model_copy(update={"enable_progress_bar": False})
        logging_config = OmegaConf.to_container(hydra.job_logging, resolve=True)
        pipe.send((job, config.model_copy(update={"trainer": trainer}), logging_config))
        self.busy.append(pipe)
        return None

    def _new_worker(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(
            target=_work, args=(theirs, [ours, *self.processes])
        )
        with warnings.catch_warnings(action="ignore"):  # of OpenBLAS's threads, which it restarts itself
            process.start()
        theirs.close()
        self.processes[ours] = process
        return ours

    def _wait_until(self, most_busy: int) -> None:
        while len(self.busy) > most_busy:
            done = wait(self.busy)
            for pipe in [pipe for pipe in self.busy if pipe in done]:
                self.busy.remove(pipe)
                try:
                    pipe.recv()
                except (
                    EOFError,
                    ConnectionError,
                ):  # it was killed; its job's record says that it did not finish
                    self.processes.pop(pipe).join()


def _suits(config: Config, hydra: HydraConf) -> bool:
    """Whether the job needs one core and little memory, and no user's code waits for it or runs in it."""
    is_basic = "BasicLauncher" in hydra.launcher["_target_"] and "BasicSweeper" in hydra.sweeper["_target_"]
    is_plain = (
        is_basic and len(hydra.callbacks) == 1 and not (hydra.job.chdir or hydra.job.env_set or hydra.verbose)
    )
    watchers = [each for each in (*config.callbacks.values(), *config.logger.values()) if each]
    is_ours = all(str(each.get("_target_")).startswith(("spectaxon.", "lightning.")) for each in watchers)
    model = config.model
    takes_one_core = isinstance(model, NetworkConfig) and model.design == "paper" and model.members == 1
    is_small = config.data.name != "files" and not is_distributed(config.trainer)
    return is_plain and is_ours and takes_one_core and is_small


def _work(pipe: Connection, parents_ends: list[Connection]) -> None:
    """Until the parent closes its end of the `pipe`, or dies."""
    for end in parents_ends:
        end.close()
    torch.set_num_threads(1)
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                job, config, logging_config = pipe.recv()
                configure_log(OmegaConf.create(logging_config))
                job(config)
                pipe.send(None)
    except KeyboardInterrupt as stop:
        if stop.args:
            log.error("A job was stopped; %s", *stop.args)
