"""Times spectaxon and its peers side by side, and prints the table of docs/performance.md.

    python scripts/benchmark.py [--device cuda] [GROUP...]

Needs the extra `benchmark`. The groups `gaia`, `optical` and `archive` need SPECTAXON_DATA.
"""

import argparse
import logging
import os
import tempfile
import warnings

import torch
from benchmarks import arrays, commands, training

from spectaxon.data.dataset import data_folder

ON_ANY_DEVICE = (
    training.updates,
    training.whole,
    training.sweep,
    training.recipe,
    arrays.asteroids,
    arrays.stars,
    arrays.templates,
)
ON_THE_CPU = (
    commands.one_file,
    commands.text,
    commands.plots,
    commands.colours,
    commands.gaia,
    commands.optical,
    commands.archive,
)
NEEDED = {"gaia": "gaia_dr3", "optical": "miles", "archive": "formats"}  # in the data folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    given = parser.parse_args()
    groups = {
        group.__name__: group for group in ON_ANY_DEVICE + (ON_THE_CPU if given.device == "cpu" else ())
    }
    if unknown := set(given.groups) - set(groups):
        parser.error(f"no group {unknown.pop()}: choose from {', '.join(groups)}")
    if given.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no CUDA GPU")

    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    os.environ["SPECTAXON_DATA"] = str(data_folder().resolve())
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    hardware = torch.cuda.get_device_name() if given.device == "cuda" else f"{torch.get_num_threads()} cores"
    print(
        f"{hardware}, torch {torch.__version__}\n\n| Work | spectaxon | Peer | Its time | Ratio "
        "|\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in given.groups or groups:
            if name in NEEDED and not (data_folder() / NEEDED[name]).is_dir():
                print(f"| {name} | not measured: its data is not in SPECTAXON_DATA | | | |")
            else:
                groups[name](given.device)


if __name__ == "__main__":
    main()
