"""A sweep's summary. Jobs report through files, so that it works under any launcher."""

import hashlib
import json
from pathlib import Path

import numpy as np
from astropy.table import Table

from spectaxon.evaluation import comparison
from spectaxon.evaluation.report import Report
from spectaxon.io.writing import write_table
from spectaxon.papers.stars import table_1
from spectaxon.preprocess.pipeline import Options

JOB_FILE = "job.json"
SCORES = ("n_test", "top1", "top3", "balanced", "sigma", "bias", "r")
SPREADS = ("sigma_mean", "sigma_spread", "r_mean", "r_spread", "top1_mean", "top1_spread")


def record_job(folder: Path, number: int, overrides: dict[str, str], error: str, headline: Options) -> None:
    """Leaves in a job's `folder` what the summary needs beside its metrics. `error` is empty for success."""
    if headline:
        objects = json.dumps(headline["objects"]).encode()
        headline = headline | {"objects": hashlib.sha256(objects).hexdigest()}
    job = {"job": number, "overrides": overrides, "error": error, "headline": headline}
    (folder / JOB_FILE).write_text(json.dumps(job))


def summarise(folder: Path) -> tuple[str, int]:
    """Writes `summary.csv`, `report.txt` and a figure. Returns the report, and how many jobs failed."""
    jobs = sorted((_read_job(path) for path in folder.glob(f"*/{JOB_FILE}")), key=lambda job: job["job"])
    done, swept = [job for job in jobs if not job["error"]], _swept_keys(jobs)
    report = Report(folder, simulated=any(job["simulated"] for job in done))
    for job in done:
        report.say(*(note for note in job["notes"] if note not in report.lines))
    verdict = _compare(report, done, swept)
    table = _table(jobs, swept)
    write_table(table, folder / "summary.csv")

    if done and all("n_over_2" in job for job in done):  # each has had the stellar paper's analysis
        report.table(
            "Table 1: network configurations", table_1(done, [key for key in swept if key != "model.hidden"])
        )
    elif done:
        hidden = ("folder", "data", "trained_by", "error", *SPREADS)
        shown = [key for key in table.colnames if key not in hidden]
        report.table("Summary", table[shown][table["error"] == ""])
    report.say(*verdict)
    validated = [job for job in done if "validation_error" in job]
    if validated:
        chosen = min(validated, key=lambda job: job["validation_error"])
        report.say(f"Lowest validation error, {chosen['validation_error']:.4g}: {folder / chosen['folder']}")
    report.say(*(f"Job {job['job']} failed: {job['error']}" for job in jobs if job["error"]))
    return report.save(), len(jobs) - len(done)


def _read_job(path: Path) -> Options:
    job = json.loads(path.read_text()) | {"folder": path.parent.name}
    return job if job["error"] else json.loads(path.with_name("metrics.json").read_text()) | job


def _swept_keys(jobs: list[Options]) -> list[str]:
    keys = {key: None for job in jobs for key in job["overrides"]}
    return [key for key in keys if len({job["overrides"].get(key) for job in jobs}) > 1]


def _table(jobs: list[Options], swept: list[str]) -> Table:
    columns: Options = {key: [job[key] for job in jobs] for key in ("job", "folder")}
    for key in swept:
        columns[key] = [job["overrides"].get(key, "") for job in jobs]
    headlines = [job["headline"]["name"] for job in jobs if job["headline"]]
    for key in (*SCORES, *headlines, *SPREADS, "validation_error"):
        if any(key in job for job in jobs):
            columns[key] = np.array([job.get(key) for job in jobs], float)
    for key in headlines:
        ends = np.array([job.get("intervals", {}).get(key, [np.nan, np.nan]) for job in jobs])
        columns[f"{key}_low"], columns[f"{key}_high"] = ends.T
    for key in ("tied_with_best", "data", "trained_by", "error"):
        # A sweep over data has that column already.
        columns.setdefault(key, [job.get(key, "") for job in jobs])
    return Table(columns)


def _compare(report: Report, done: list[Options], swept: list[str]) -> list[str]:
    """Draws the jobs, and marks each as `tied_with_best` or not. Returns the verdict in words."""
    comparable: dict[tuple[str, str], list[Options]] = {}
    for job in done:
        if np.isfinite(job["headline"]["resampled"][0]):
            comparable.setdefault((job["headline"]["name"], job["headline"]["objects"]), []).append(job)
    jobs = max(comparable.values(), key=len, default=[])
    if len(jobs) < 2:
        return (
            ["The jobs were scored on different objects, so they cannot be compared."]
            if len(done) > 1
            else []
        )

    contenders = []
    for job in jobs:
        name = " ".join(_short(job["overrides"].get(key, "")) for key in swept)
        contenders.append(
            comparison.Contender(f"{job['job']}: {name}", np.array(job["headline"]["resampled"]))
        )
    score_name, higher_is_better = jobs[0]["headline"]["name"], jobs[0]["headline"]["higher_is_better"]
    tied = comparison.tied_with_best(contenders, higher_is_better)
    comparison.draw(report, contenders, tied, score_name, jobs[0]["n_test"])
    for job, is_tied in zip(jobs, tied, strict=True):
        job["tied_with_best"] = "yes" if is_tied else "no"

    best = comparison.best_of(contenders, higher_is_better)
    others = [
        each.name for each, is_tied in zip(contenders, tied, strict=True) if is_tied and each is not best
    ]
    lines = [f"\nThe best {score_name}, {best.score:.4g}, is that of job {best.name}."]
    if len(others) == len(jobs) - 1:
        lines.append(
            f"But these {jobs[0]['n_test']:,} objects cannot tell any other job from it (paired "
            "bootstrap, 95%)."
        )
    elif others:
        lines.append(
            f"These {jobs[0]['n_test']:,} objects cannot tell it from jobs {'; '.join(others)} (paired "
            "bootstrap, 95%)."
        )
    else:
        lines.append("It beats every other job (paired bootstrap, 95%).")
    if len(jobs) < len(done):
        lines.append(f"{len(done) - len(jobs)} jobs were scored on other objects, and are not compared.")
    return lines


def _short(value: str) -> str:
    try:
        return f"{float(value):.4g}" if "." in value else value
    except ValueError:
        return value[-40:]
