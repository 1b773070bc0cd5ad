"""No command destroys a file, and damage or a full disk gets one line."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table
from filelock import FileLock

import spectaxon
from spectaxon import SpectaxonError, Spectra
from spectaxon.classifier import results
from spectaxon.io.writing import write_table
from spectaxon.storage import bundled

QUICK = ("model.hidden=[4]", "trainer.max_epochs=2", "trainer.enable_progress_bar=false")


def contents(folder):
    return {
        path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"
    }


def test_a_run_or_sweep_into_a_folder_with_a_model_changes_nothing_there(cli, train):
    train("run", *QUICK)
    assert cli("train", "-m", *QUICK, "seed=0,1", "hydra.sweep.dir=sweep").status == 0
    before = contents(".")
    assert cli("train", *QUICK, "seed=1", "hydra.run.dir=run").refused("already holds a model", "resume=")
    assert cli("train", "resume=sweep/0-mlp-4", "hydra.run.dir=run").refused("already holds a model")
    assert cli("train", "-m", *QUICK, "seed=2,3", "hydra.sweep.dir=sweep").refused("already holds a model")
    with pytest.raises(SpectaxonError, match="already holds a model"):
        spectaxon.train(*QUICK, folder="run")
    assert contents(".") == before


def test_resuming_in_place_and_trying_again_after_a_failure_are_fine(cli, train):
    assert cli("train", *QUICK, "model.learning_rate=1e300", "hydra.run.dir=run").refused("diverged")
    train("run", *QUICK)
    assert cli("train", "resume=run", "hydra.run.dir=run", "trainer.max_epochs=3").status == 0


def test_two_runs_at_once_do_not_share_a_folder(shell):
    Path("run").mkdir()
    with FileLock("run/.lock"):
        assert shell("train", *QUICK, "hydra.run.dir=run").refused("another run")
    assert not contents("run")


def test_a_forgotten_output_name_does_not_cost_the_first_spectrum(cli, demo):
    shutil.copytree(demo / "asteroids", "in")
    Path("notes.csv").write_text("# probability, coverage and flags\n1,2\n")
    before = contents(".")
    assert cli("classify", "-o", *sorted(Path("in").glob("sim*.csv"))).refused("not an earlier result")
    assert cli("classify", "in", "-o", "notes.csv").refused("not an earlier result")
    assert contents(".") == before


@pytest.mark.parametrize("suffix", ["csv", "ecsv", "fits", "vot"])
def test_an_earlier_result_is_replaced(cli, demo, suffix):
    for folder, count in (("stars", 18), ("asteroids", 6)):
        assert cli("classify", demo / folder, "--all-classes", "-o", f"out.{suffix}").status == 0
        assert len(Table.read(f"out.{suffix}")) == count


def test_a_checkpoint_with_a_zeroed_stretch_is_refused(cli, demo):
    data = bytearray((bundled("checkpoints") / "iue.ckpt").read_bytes())
    data[len(data) // 3 : len(data) // 3 + 4096] = bytes(4096)
    Path("damaged.ckpt").write_bytes(data)
    assert cli("classify", demo, "--model", "damaged.ckpt").refused("damaged")


def test_a_write_that_fails_part_way_gets_one_line():
    """A limit on the size of files fails a write as a full disk does."""
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    command = [
        sys.executable,
        "-B",
        "-m",
        "spectaxon",
        "train",
        *QUICK,
        "model.kernel=false",
        "hydra.run.dir=run",
    ]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1 and "too large" in done.stderr
    assert not any(Path("run").glob("*.ckpt")) and not any(Path("run").glob(".*.part"))


@pytest.mark.parametrize("suffix", ["csv", "ecsv", "fits", "vot"])
def test_one_long_name_does_not_widen_every_row(monkeypatch, suffix):
    monkeypatch.setattr(results, "MAX_PADDED_BYTES", 10_000)
    names = ["β" + "x" * 494, *map(str, range(99))]
    table = spectaxon.classify(
        Spectra.from_arrays(np.arange(4400, 9201, 100), np.ones((100, 49)), name=names)
    )
    write_table(table, Path(f"out.{suffix}"))
    read = Table.read(f"out.{suffix}")
    assert table["name"].nbytes < 1000 and read["name"][0].endswith("x" * 494) and read["name"][99] == "98"


def test_a_file_name_in_latin_1_is_plotted(cli, demo):
    shutil.copy(demo / "asteroids/simulated_V.csv", name := os.fsdecode(b"V\xe9sta.csv"))
    assert cli("classify", name, "--plot", "plots").status == 0 and any(Path("plots").iterdir())


def test_one_label_that_the_model_lacks_spoils_no_evaluation(cli, demo):
    shutil.copytree(demo / "stars", "stars")
    Path("stars/labels.csv").write_text((demo / "stars/labels.csv").read_text().replace(",A4", ",Am"))
    outcome = cli("evaluate", "stars/labels.csv", "--model", "iue", "-o", "out.ecsv")
    table = Table.read("out.ecsv")
    assert outcome.status == 0 and "17 objects: " in outcome.out and len(table) == 18
    assert "not scored" in table["flags"][table["label"] == "Am"][0]
    assert cli("evaluate", "stars/labels.csv", "--model", "bus").refused("not in the Bus & Binzel taxonomy")
