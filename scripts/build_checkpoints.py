"""Rebuilds the shipped models in checkpoints/. Needs every data set in SPECTAXON_DATA.

    python scripts/build_checkpoints.py [NAME...]

The runs stay in outputs/shipped/, where scripts/evidence finds their cross-validation folds.
"""

import sys
import time
from pathlib import Path

import torch
import yaml
from joblib import Parallel, delayed

from spectaxon.evaluation.metrics import summary
from spectaxon.storage import bundled
from spectaxon.training.config import compose
from spectaxon.training.run import run

RUNS = Path("outputs/shipped")
# Each model's overrides lie beside its checkpoint.
MODELS = {
    path.stem: yaml.safe_load(path.read_text()) for path in sorted(bundled("checkpoints").glob("*.yaml"))
}


def build(name):
    torch.set_num_threads(1)  # two models at once are faster than one on two threads
    done = run(compose(*MODELS[name], "trainer.enable_progress_bar=false"), RUNS / name)
    done.classifier.save(bundled("checkpoints") / f"{name}.ckpt")
    print(f"{name}: {summary(done.metrics, done.classifier.heads)}", flush=True)


if __name__ == "__main__":
    start = time.perf_counter()
    Parallel(-1)(delayed(build)(name) for name in sys.argv[1:] or MODELS)
    print(f"Took {(time.perf_counter() - start) / 60:.1f} minutes.")
