"""A sweep's summary. Jobs report through files, so that it works under any launcher."""

import json
from pathlib import Path
from typing import ClassVar

import numpy as np
from astropy.table import Table
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from spectaxon.evaluation.report import SIMULATED, render
from spectaxon.evaluation.stars import table_1
from spectaxon.io.writing import write_table
from spectaxon.training.config import Options

JOB_FILE = "job.json"
SCORES = ("n_test", "top1", "top3", "balanced", "sigma", "bias", "r")
SPREADS = tuple(f"{key}_{part}" for key in ("sigma", "r", "top1") for part in ("mean", "spread"))


class SweepWatcher(Callback):
    """Learns the sweep's folder, which Hydra does not tell its caller."""

    folders: ClassVar[list[Path]] = []

    def on_multirun_start(self, config: DictConfig, **_: object) -> None:
        self.folders.append(Path(config.hydra.sweep.dir))
        for earlier in self.folders[-1].glob(f"*/{JOB_FILE}"):  # of a sweep that had the same folder
            earlier.unlink()


def record_job(folder: Path, number: int, overrides: dict[str, str], error: str) -> None:
    (folder / JOB_FILE).write_text(json.dumps({"job": number, "overrides": overrides, "error": error}))


def summarise(folder: Path) -> tuple[str, int]:
    """Writes `summary.csv` and `report.txt`. Returns the report, and how many jobs failed."""
    jobs = sorted((_read_job(path) for path in folder.glob(f"*/{JOB_FILE}")), key=lambda job: job["job"])
    keys = dict.fromkeys(key for job in jobs for key in job["overrides"])
    swept = {key: [job["overrides"].get(key, "") for job in jobs] for key in keys}
    swept = {key: values for key, values in swept.items() if len(set(values)) > 1}
    columns: Options = {key: [job[key] for job in jobs] for key in ("job", "folder")} | swept
    for key in (*SCORES, *SPREADS):
        if any(key in job for job in jobs):
            columns[key] = np.array([job.get(key) for job in jobs], float)
    columns |= {key: [job.get(key, "") for job in jobs] for key in ("data", "trained_by", "error")}
    table = Table(columns)
    write_table(table, folder / "summary.csv")

    done = [job for job in jobs if not job["error"]]
    lines = list(dict.fromkeys(note for job in done for note in job["notes"]))
    if any(job["simulated"] for job in done):
        lines.append(SIMULATED)
    if done and all("sigma" in job for job in done):
        others = [key for key in swept if key != "model.hidden"]
        best = min(done, key=lambda job: job["sigma"] if job["sigma"] is not None else np.inf)
        lines += [render("Table 1: network configurations", table_1(done, others))]
        lines += [f"Lowest σ, chosen by its test score: {folder / best['folder']}"]
    elif done:
        shown = ["job", *swept, *(key for key in SCORES if key in columns)]
        lines.append(render("Summary", table[shown][table["error"] == ""]))
    lines += [f"Job {job['job']} failed: {job['error']}" for job in jobs if job["error"]]
    report = "\n".join(lines)
    (folder / "report.txt").write_text(report + "\n", "utf-8")
    return report, len(jobs) - len(done)


def _read_job(path: Path) -> Options:
    job = json.loads(path.read_text()) | {"folder": path.parent.name}
    return job if job["error"] else job | json.loads(path.with_name("metrics.json").read_text())
