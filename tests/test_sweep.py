import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import torch
import yaml
from astropy.table import Table

import spectaxon
from spectaxon.training.config import compose

QUICK = ("trainer.max_epochs=30", "trainer.enable_progress_bar=false")


def summary(folder):
    return Table.read(Path(folder) / "summary.csv")


def test_the_six_topologies_end_with_table_1(cli):
    outcome = cli("train", "-m", "experiment=iue_sweep", "model.members=2", "trainer.max_epochs=30")
    assert outcome.status == 0 and "epoch/s" not in outcome.err  # it is no terminal
    table_1 = outcome.out.partition("Table 1")[2]
    rows = [line.split()[0] for line in table_1.splitlines()[3:10]]
    assert rows == ["30", "60", "120", "30×30", "60×60", "120×120", "metric"] and table_1.count("±") == 12
    assert "SIMULATED" in outcome.out
    (folder,) = Path("outputs").iterdir()
    assert {"n_test", "top1", "top3", "sigma", "bias", "r"} <= set(summary(folder).colnames)
    assert len(summary(folder)) == 6
    assert not any("=" in path.name for path in folder.rglob("*"))


def test_a_failed_job_is_reported_listed_and_fails_the_sweep(cli):
    outcome = cli(
        "train", "model.target_width=-1,0.7,2", "model.hidden=[30]", *QUICK, "hydra.sweep.dir=s", "-m"
    )
    assert outcome.status == 1
    assert outcome.out.index("Job 0 failed: model.target_width=-1") < outcome.out.index("Training on")
    table = summary("s")
    assert table["error"].mask.tolist() == [False, True, True] and table["sigma"][1] != table["sigma"][2]


@pytest.mark.parametrize("launcher", ["joblib", "slurm_local"])
def test_parallel_launchers_match_the_serial_sweep(cli, shell, launcher):
    pytest.importorskip(f"hydra_plugins.hydra_{'joblib' if launcher == 'joblib' else 'submitit'}_launcher")
    sweep = ("train", "-m", "model.hidden=[30],[20,20],[0]", *QUICK)
    assert cli(*sweep, "hydra.sweep.dir=serial").status == 1
    outcome = shell(*sweep, "hydra.sweep.dir=parallel", f"launcher={launcher}")
    assert outcome.status == 1 and "Traceback" not in outcome.err, outcome.err
    assert Path("parallel/summary.csv").read_text() == Path("serial/summary.csv").read_text()


side_by_side = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2 or torch.cuda.device_count() > 0,
    reason="jobs run side by side only on Linux, with several cores and no GPU",
)


def has_trained(job):
    return any(torch.load(path)["epochs_done"] for path in Path("s").glob(f"{job}-*/model.ckpt"))


def writers(folder, job=""):
    """The processes that wrote the jobs' curves, whose files TensorBoard names after them."""
    return {int(path.name.split(".")[-2]) for path in Path(folder).glob(f"{job}*/events.out.*")}


@side_by_side
def test_the_papers_networks_train_side_by_side_as_they_do_in_turn(cli, shell):
    sweep = ("train", "-m", "model.hidden=[30],[0],[20,20],[9]", *QUICK)
    assert cli(*sweep, "hydra.sweep.dir=serial").status == 1
    outcome = shell(*sweep, "hydra.sweep.dir=parallel", OMP_NUM_THREADS="2")
    assert outcome.status == 1 and not outcome.err
    assert writers("serial") == {os.getpid()} and len(writers("parallel")) == 2
    assert Path("parallel/summary.csv").read_text() == Path("serial/summary.csv").read_text()
    for path in Path("serial").glob("[023]*/train.log"):
        logged = Path("parallel", *path.parts[1:]).read_text()
        assert logged.count("top-1") == 1 and logged.splitlines()[-1] == path.read_text().splitlines()[-1]


@side_by_side
@pytest.mark.parametrize("mishap", ["ctrl-c", "killed"])
def test_jobs_side_by_side_stop_or_die_cleanly(mishap):
    epochs = "trainer.max_epochs=1000000" + (",1000001" if mishap == "ctrl-c" else ",30,31")
    with subprocess.Popen(
        [sys.executable, *f"-m spectaxon train -m model.hidden=[9] {epochs} hydra.sweep.dir=s".split()],
        env=os.environ | {"OMP_NUM_THREADS": "2"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),  # CI may ignore it
    ) as sweep:
        try:
            while sweep.poll() is None and not all(map(has_trained, "01")):
                time.sleep(0.1)
            if mishap == "ctrl-c":
                os.killpg(sweep.pid, signal.SIGINT)
            else:
                os.kill(min(writers("s", job="0")), signal.SIGKILL)
            said, _ = sweep.communicate(timeout=300)  # which ends only once every worker has
        finally:
            with suppress(ProcessLookupError):
                os.killpg(sweep.pid, signal.SIGKILL)
    assert "Traceback" not in said
    if mishap == "ctrl-c":
        assert sweep.returncode == 130 and "resume=" in said
        assert not spectaxon.load(next(Path("s").glob("0-*"))).card.finished
    else:
        assert sweep.returncode == 1 and summary("s")["error"].tolist() == ["it did not finish", None, None]


def test_a_sweep_reads_its_data_once_for_each_setting_of_it(cli, monkeypatch):
    from spectaxon.training import run

    read, seeds = run.load_named, []
    monkeypatch.setattr(run, "load_named", lambda *given: seeds.append(given[-1]) or read(*given))
    assert cli("train", "-m", "data.seed=0,1", "model.hidden=[4],[5]", *QUICK, "logger=none").status == 0
    assert seeds == [0, 1]


@pytest.mark.parametrize("chosen", [None, "5,3"])
def test_a_rehearsal_of_slurm_leaves_its_jobs_the_gpus(shell, monkeypatch, chosen):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    environment = {"PYTHONPATH": str(Path(__file__).parent)} | (
        {"CUDA_VISIBLE_DEVICES": chosen} if chosen else {}
    )
    noting = ("+callbacks.note._target_=own_code.NoteGpus", "trainer.max_epochs=1", "model.hidden=[4]")
    assert shell("train", "-m", "launcher=slurm_local", *noting, **environment).status == 0
    assert Path("gpus.txt").read_text().startswith(chosen or "0")


@pytest.mark.parametrize(("accelerator", "wants_gpu"), [("cpu", False), ("cuda", True)])
def test_the_slurm_config_asks_for_a_gpu_only_when_training_needs_one(shell, accelerator, wants_gpu):
    """Against a stand-in for Slurm that keeps the job script, and takes no job."""
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    for name in ("srun", "sbatch"):
        Path(name).write_text('#!/bin/sh\ncp "$1" submitted.sh\nexit 1\n')
        Path(name).chmod(0o755)
    search = f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}"
    outcome = shell("train", "-m", "launcher=slurm", f"trainer.accelerator={accelerator}", PATH=search)
    assert ("--gpus-per-node=1" in Path("submitted.sh").read_text()) == wants_gpu
    assert outcome.status == 1 and "Traceback" not in outcome.err, outcome.err


@pytest.mark.parametrize(
    "group", ["data", "model", "recipe", "taxonomy", "preprocess", "bands", "experiment"]
)
def test_every_config_file_composes_into_valid_settings(group):
    from spectaxon.storage import bundled

    required = {"files": ["data.train=a.csv"], "own": ["model._target_=spectaxon.models.cnn.CNN"]}
    names = [path.stem for path in (bundled("conf") / group).glob("*.yaml")]
    common = ["preprocess=passbands"] if group == "bands" else []
    configs = [compose(f"{group}={name}", *common, *required.get(name, [])) for name in names]
    assert len({config.model_dump_json() for config in configs}) == len(names) > 2


def test_a_sweep_says_which_jobs_the_test_set_cannot_tell_from_the_best(cli):
    sweep = ("model.hidden=[30]", "seed=0,1", "trainer.max_epochs=2,600", "hydra.sweep.dir=s")
    outcome = cli("train", "-m", *sweep, "trainer.enable_progress_bar=false")
    table = summary("s")
    assert table["tied_with_best"].tolist() == ["no", "yes", "no", "yes"]
    assert "cannot tell it from jobs" in outcome.out and Path("s/comparison.png").exists()
    assert all(table["sigma_low"] < table["sigma"]) and all(table["sigma"] < table["sigma_high"])


def test_jobs_that_were_scored_on_other_objects_are_not_compared(cli, demo):
    rows = (
        (demo / "stars/labels.csv").read_text().replace("simulated", f"{demo}/stars/simulated").splitlines()
    )
    Path("a.csv").write_text("\n".join(rows[:9]))
    Path("b.csv").write_text("\n".join(rows[:1] + rows[9:]))
    outcome = cli("train", "-m", "model=template", "data=files", "data.train=a.csv,b.csv")
    assert outcome.status == 0 and "cannot be compared" in outcome.out


def test_optuna_searches_by_the_validation_error(cli):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = ("hydra/sweeper=optuna", "hydra.sweeper.n_trials=4", "model.learning_rate=interval(0.01,0.5)")
    outcome = cli("train", "-m", *search, "model.hidden=[30]", *QUICK, "hydra.sweep.dir=s")
    assert outcome.status == 0, outcome.err
    best, table = yaml.safe_load(Path("s/optimization_results.yaml").read_text()), summary("s")
    row = table[table["validation_error"].argmin()]
    assert best["best_value"] == pytest.approx(row["validation_error"]) != pytest.approx(row["sigma"])
    assert best["best_params"]["model.learning_rate"] == pytest.approx(row["model.learning_rate"])


def test_a_sweep_is_not_given_a_single_runs_folder(cli):
    assert cli("train", "experiment=iue_sweep", "hydra.run.dir=a").refused("no effect", "hydra.sweep.dir")
