import logging
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from hypothesis import settings

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)

from spectaxon.cli.main import run
from spectaxon.data.dataset import data_folder
from spectaxon.data.demo import write_examples

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

DATA = data_folder().resolve()


@pytest.fixture(scope="session")
def data():
    """Real spectra, or a skip."""
    parts = ("pickles", "uv_stars/iue_swp", "formats", "smass2", "ecas", "demeo2009", "gaia_dr3")
    if not all((DATA / part).exists() for part in parts):
        pytest.skip("needs the full folder of real data: set SPECTAXON_DATA")
    return DATA


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_examples(folder)
    return folder


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPECTAXON_DATA", str(DATA))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    return request.param


def pytest_runtest_setup(item):
    has_device = torch.cuda.is_available() or item.config.pluginmanager.has_plugin("stand_in")
    if item.get_closest_marker("cuda") and not has_device:
        pytest.skip("needs a CUDA GPU; test_cuda.py runs it on a stand-in")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Failed with one line that holds `words`."""
        assert self.status != 0
        assert len(self.err.strip().splitlines()) == 1, self.err
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture
def cli(capsys):
    """The real command, in this process, which saves importing torch again."""

    def call(*words):
        handlers, message = logging.root.handlers[:], ""
        try:
            status = run([str(word) for word in words])
        except SystemExit as stop:
            status, message = (1, stop.code) if isinstance(stop.code, str) else (stop.code, "")
        logging.root.handlers[:] = handlers
        out, err = capsys.readouterr()
        return Outcome(status, out, err + message)

    return call


@pytest.fixture
def shell():
    """The real command, in a process of its own."""

    def call(*words, **environment):
        command = [sys.executable, "-m", "spectaxon", *map(str, words)]
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | environment, timeout=600
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    return call


@pytest.fixture
def train(cli):
    """A run that must succeed. Returns its folder."""

    def call(folder, *overrides):
        outcome = cli("train", f"hydra.run.dir={folder}", "trainer.enable_progress_bar=false", *overrides)
        assert outcome.status == 0, outcome.err
        return Path(folder)

    return call
