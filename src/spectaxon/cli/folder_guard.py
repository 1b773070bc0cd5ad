"""Claims a run's or a sweep's folder before Hydra writes its own files there."""

from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from spectaxon.errors import SpectaxonError, one_line
from spectaxon.training.folders import claimed
from spectaxon.training.overrides import by_key
from spectaxon.training.settings import TrainerConfig
from spectaxon.training.sweep import JOB_FILE
from spectaxon.training.trainer import claim_rank


class FolderGuard(Callback):
    """Hydra makes the instance, so the command finds its `claims`, and the folders of `sweeps`, on the class.

    It stops the command by `SystemExit`, since Hydra would only warn of an ordinary exception.
    """

    claims: ClassVar[ExitStack] = ExitStack()
    sweeps: ClassVar[list[Path]] = []

    def on_run_start(self, config: DictConfig, **_: object) -> None:
        """Claims the run's folder."""
        self._claim(config, Path(config.hydra.run.dir), sweep=False)

    def on_multirun_start(self, config: DictConfig, **_: object) -> None:
        """Claims the sweep's folder."""
        if "hydra.run.dir" in by_key(config.hydra.overrides.hydra):
            raise SystemExit("spectaxon: hydra.run.dir has no effect on a sweep: give hydra.sweep.dir")
        folder = Path(config.hydra.sweep.dir)
        self._claim(config, folder, sweep=True)
        self.sweeps.append(folder)
        for earlier in folder.glob(f"*/{JOB_FILE}"):  # of a sweep whose jobs all failed
            earlier.unlink()

    def _claim(self, config: DictConfig, folder: Path, *, sweep: bool) -> None:
        ranks = {key: config.trainer[key] for key in ("devices", "num_nodes") if key in config.trainer}
        try:
            if claim_rank(TrainerConfig.model_construct(**ranks)):
                self.claims.enter_context(claimed(folder, resume=config.resume, sweep=sweep))
        except (SpectaxonError, OSError) as error:
            raise SystemExit(f"spectaxon: {one_line(error)}") from None
