"""A new kind of output, and a new shipped model, are each one new file."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import spectaxon
from spectaxon.storage import bundled

NEW_HEAD = """
from spectaxon.models.heads.numeric import Numeric


class Doubled(Numeric):
    kind = "doubled"

    def columns(self, members, albedo):
        columns = super().columns(members, albedo)
        return columns | {"twice": 2 * columns[self.name]}
"""


@pytest.fixture
def copy_of_package():
    """Runs the command from a copy of the package, which a test may add files to."""
    shutil.copytree(Path(spectaxon.__file__).parent, "lib/spectaxon")
    for folder in ("conf", "checkpoints"):
        shutil.copytree(bundled(folder), f"lib/spectaxon/{folder}", dirs_exist_ok=True)

    def call(*words):
        command = [sys.executable, "-m", "spectaxon", *map(str, words)]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": "lib"}, check=True)

    return call


def test_a_new_head_and_a_new_default_model_need_no_edit(copy_of_package):
    Path("lib/spectaxon/models/heads/doubled.py").write_text(NEW_HEAD)
    axis, rows = np.arange(30_000.0, 50_000, 500), ["file,tilt"]
    for number, tilt in enumerate(np.linspace(-1, 1, 12)):
        np.savetxt(
            f"{number}.csv",
            np.c_[axis, (axis / 40_000) ** tilt],
            delimiter=",",
            header="wavelength (A),flux (flam)",
        )
        rows.append(f"{number}.csv,{tilt}")
    Path("labels.csv").write_text("\n".join(rows))
    own = (
        "data=files",
        "data.train=labels.csv",
        "preprocess=plain",
        "targets=[tilt]",
        "+heads.tilt.kind=doubled",
    )
    copy_of_package(
        "train", *own, "model.members=1", "model.decay_epochs=40", "chosen=by_default", "hydra.run.dir=run"
    )
    shutil.copy("run/model.ckpt", "lib/spectaxon/checkpoints/thermal.ckpt")
    copy_of_package("classify", "9.csv", "-o", "out.ecsv")
    (row,) = Table.read("out.ecsv")
    assert row["model"] == "thermal" and row["twice"] == pytest.approx(2 * 0.636, abs=0.3)
