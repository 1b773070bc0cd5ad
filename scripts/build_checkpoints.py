"""Rebuilds the shipped models in checkpoints/. Needs every data set in SPECTAXON_DATA.

    python scripts/build_checkpoints.py [NAME...]

The runs stay in outputs/shipped/, where scripts/evidence.py finds their cross-validation folds.
"""

import sys
import time
from pathlib import Path

import torch
from joblib import Parallel, delayed

from spectaxon import checkpoint
from spectaxon.evaluation.metrics import summary
from spectaxon.storage import bundled
from spectaxon.training.config import compose
from spectaxon.training.run import run

RUNS = Path("outputs/shipped")
MODELS = {
    "iue": ["data=iue", "recipe=stars"],
    "bus": ["data=smass2", "recipe=asteroids"],
    "gaia-dr3": ["data=gaia_dr3", "recipe=gaia_dr3"],
    "bus-rms": ["data=smass2", "model=template", "model.calibrate=true"],
    "tholen-rms": ["data=ecas", "model=template", "model.calibrate=true"],
    "demeo-rms": ["data=demeo2009", "model=template", "model.calibrate=true"],
}


def build(name):
    torch.set_num_threads(1)  # two models at once are faster than one on two threads
    metrics = run(compose(*MODELS[name], "trainer.enable_progress_bar=false"), RUNS / name)
    # Without the optimiser's state and the run's settings.
    classifier = checkpoint.load(RUNS / name / "model.ckpt")
    checkpoint.write(checkpoint.pack(classifier), bundled("checkpoints") / f"{name}.ckpt")
    print(f"{name}: {summary(metrics)}", flush=True)


if __name__ == "__main__":
    start = time.perf_counter()
    Parallel(-1)(delayed(build)(name) for name in sys.argv[1:] or MODELS)
    print(f"Took {(time.perf_counter() - start) / 60:.1f} minutes.")
