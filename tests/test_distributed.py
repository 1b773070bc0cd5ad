"""Several ranks, on the CPU."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import torch
from helpers import metrics, tensors

SETTINGS = ("model.hidden=[12]", "trainer.max_epochs=2", "trainer.enable_progress_bar=false")
NOTE_ROWS = "+callbacks.rows._target_=own_code.NoteRows"
TESTS = str(Path(__file__).parent)


def assert_two_ranks_shared_the_rows(train, folder):
    for epoch in range(2):
        first, second = (set(Path(f"rows-{epoch}-{rank}.txt").read_text().split()) for rank in range(2))
        assert len(first) == len(second) == 32 and not first & second
    # The mean gradient of two ranks' spectra is that of a batch of both.
    alone = train("alone", *SETTINGS, "model.batch_size=2")
    torch.testing.assert_close(tensors(folder), tensors(alone), equal_nan=True)
    assert metrics(folder)["n_test"] == 163 and metrics(folder)["trained_by"] == "autograd"


def test_two_devices_train_on_their_own_rows(shell, train):
    outcome = shell(
        "train", *SETTINGS, NOTE_ROWS, "++trainer.devices=2", "hydra.run.dir=two", PYTHONPATH=TESTS
    )
    assert (outcome.status, outcome.err) == (0, "")
    assert (
        outcome.out.count("by autograd: there are several devices") == outcome.out.count("163 simulated") == 1
    )
    assert_two_ranks_shared_the_rows(train, Path("two"))


def test_two_nodes_of_a_slurm_job_train_one_model(train):
    """With the variables that srun sets, and both nodes on this machine."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shared = {
        "SLURM_NTASKS": "2",
        "SLURM_NTASKS_PER_NODE": "1",
        "SLURM_JOB_NAME": "fit",
        "SLURM_LOCALID": "0",
        "PYTHONPATH": TESTS,
    }
    shared |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, "-m", "spectaxon", "train", *SETTINGS, NOTE_ROWS, "++trainer.num_nodes=2"]
    ranks = [
        subprocess.Popen(
            [*command, "hydra.run.dir=two"],
            env=os.environ | shared | {"SLURM_PROCID": rank, "SLURM_NODEID": rank},
        )
        for rank in "01"
    ]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    assert_two_ranks_shared_the_rows(train, Path("two"))


def test_a_recipe_stops_early_on_two_devices(shell):
    recipe = (
        "recipe=stars",
        "model.hidden=[16]",
        "model.members=2",
        "augment.copies=3",
        "model.batch_size=50",
    )
    stopping = (
        "callbacks=early_stopping",
        "+callbacks.early_stopping.min_delta=100",
        "trainer.check_val_every_n_epoch=1",
    )
    outcome = shell("train", *recipe, *stopping, "++trainer.devices=2", "hydra.run.dir=two")
    assert outcome.status == 0, outcome.err
    saved = torch.load("two/model.ckpt")
    assert saved["epochs_done"] == 6 and saved["card"]["finished"]


def test_a_task_of_a_slurm_job_may_have_a_run_of_its_own(shell):
    slurm = {"SLURM_PROCID": "1", "SLURM_NTASKS": "4", "SLURM_JOB_NAME": "seeds"}
    outcome = shell("train", *SETTINGS, "hydra.run.dir=own", **slurm)
    assert (outcome.status, outcome.err) == (0, "") and any(Path("own").glob("events.*"))
