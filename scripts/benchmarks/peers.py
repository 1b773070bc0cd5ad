"""The stock ways of doing spectaxon's work, for benchmark.py."""

import io
import subprocess
import tarfile
from functools import cache
from itertools import pairwise
from pathlib import Path

import lightning as L
import torch
from torch import nn

RATE, MOMENTUM = 0.1, 0.5
RELEASE, RELEASE_COMMIT = "spectaxon 0.1.0", "c9efdf9"

READ_TEXT = """
import sys, pathlib, numpy
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    numpy.loadtxt(path)
"""
READ_IMAGES = """
import sys, pathlib
from astropy.io import fits
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.gz")):
    fits.getdata(path)
"""
READ_GAIA = """
import sys, pathlib
from astropy.table import Table
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    Table.read(path, format="ascii.ecsv", fill_values=("null", "0"))
"""
READ_MXLO = """
import sys, pathlib
from astropy.io import fits
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    with fits.open(path) as units:
        name, rows = units[0].header["LOBJECT"], units[1].data
        columns = [rows[key].copy() for key in ("WAVELENGTH", "DELTAW", "FLUX", "SIGMA", "QUALITY")]
"""


@cache
def first_release():
    """The environment in which Python imports that release, or None without git's history."""
    try:
        command = ["git", "archive", RELEASE_COMMIT, "src", "conf", "checkpoints"]
        packed = subprocess.check_output(
            command, cwd=Path(__file__).resolve().parents[2], stderr=subprocess.DEVNULL
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall("release", filter="data")
    return {"PYTHONPATH": str(Path("release/src").resolve())}


class Stock(L.LightningModule):
    def __init__(self, widths, paper):
        super().__init__()
        node = nn.Sigmoid if paper else nn.SiLU
        layers = [part for a, b in pairwise(widths) for part in (nn.Linear(a, b, bias=not paper), node())]
        self.network, self.paper = nn.Sequential(*(layers if paper else layers[:-1])), paper

    def training_step(self, batch, _):
        output = self.network(batch[0])
        return (
            0.5 * (output - batch[1]).square().sum()
            if self.paper
            else nn.functional.cross_entropy(output, batch[1])
        )

    def configure_optimizers(self):
        return (
            torch.optim.SGD(self.parameters(), RATE, MOMENTUM)
            if self.paper
            else torch.optim.AdamW(self.parameters())
        )


def lightning(widths, inputs, targets, epochs, device, batch_size=1):
    """With logging, checkpoints and the progress bar off: its fastest."""

    def fit():
        examples = torch.utils.data.TensorDataset(inputs, targets)
        trainer = L.Trainer(max_epochs=epochs, accelerator=device, devices=1, barebones=True)
        trainer.fit(
            Stock(widths, batch_size == 1), torch.utils.data.DataLoader(examples, batch_size, shuffle=True)
        )

    return fit


def jax_scan(weights, inputs, targets, order, device):
    """Every update inside one compiled scan; several members under vmap."""
    import jax
    import jax.numpy as jnp

    place = jax.devices("gpu" if device == "cuda" else "cpu")[0]
    weights, inputs, targets, order = jax.device_put(
        jax.tree.map(lambda x: x.cpu().numpy(), (weights, inputs, targets, order.flatten(1).int())), place
    )

    def error(layers, row):
        nodes = inputs[row]
        for layer in layers:
            nodes = jax.nn.sigmoid(nodes @ layer)
        return jnp.square(nodes - targets[row]).sum() / 2

    def update(state, row):
        layers, steps = state
        steps = jax.tree.map(
            lambda step, slope: MOMENTUM * step - RATE * slope, steps, jax.grad(error)(layers, row)
        )
        return (jax.tree.map(jnp.add, layers, steps), steps), None

    def fit(layers, rows):
        return jax.lax.scan(update, (layers, jax.tree.map(jnp.zeros_like, layers)), rows)[0][0]

    # For one member, whichever form is faster on this machine is the fair peer.
    forms = [(jax.jit(jax.vmap(fit)), (weights, order))]
    if len(order) == 1:
        forms.append((jax.jit(fit), ([layer[0] for layer in weights], order[0])))
    return [lambda run=run, given=given: jax.block_until_ready(run(*given)) for run, given in forms]


def nearest(flux, templates):
    """torch.cdist, and on a CPU scikit-learn's brute-force neighbours too."""
    ways = [lambda: torch.cdist(flux, templates).argmin(1)]
    if flux.is_cpu:
        from sklearn.neighbors import NearestNeighbors

        index = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(templates.numpy())
        ways.append(lambda: index.kneighbors(flux.numpy(), return_distance=False))
    return ways
