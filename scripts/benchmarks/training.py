"""Training: one update, a whole fit, the sweep and a recipe. Each group takes the device."""

import tempfile
from itertools import pairwise
from pathlib import Path

import torch

from benchmarks import peers
from benchmarks.timing import COMMAND, process, processes_in_turn, row, seconds
from spectaxon.data.order import shuffled
from spectaxon.training import loggers
from spectaxon.training.build import build
from spectaxon.training.config import compose
from spectaxon.training.fit import fit
from spectaxon.training.kernels.rule import CompiledRule, find_kernel
from spectaxon.training.run import load_dataset

PAPER = [744, 120, 120, 51]


def settings(*overrides):
    config = compose("trainer.enable_progress_bar=false", *overrides)
    return config, load_dataset(config)


def whole_fit(config, dataset):
    loggers.close(fit(config, dataset, Path(tempfile.mkdtemp(dir="."))).loggers, {}, {}, 0)


def updates(device):
    cases = [(PAPER, 64, 1), (PAPER, 640, 1), (PAPER, 6400, 1), ([744, 256, 256, 51], 64, 1)]
    if device == "cuda":
        cases.insert(1, (PAPER, 64, 132))
    for widths, spectra, members in cases:
        work = f"One update of {'×'.join(map(str, widths))}, {spectra:,} spectra"
        if members > 1:
            work += f", {members} members"
        weights = [0.6 * torch.rand(members, a, b, device=device) - 0.3 for a, b in pairwise(widths)]
        inputs = 0.2 * torch.randn(spectra, 744, device=device)
        targets = torch.rand(spectra, 51, device=device) ** 20
        epochs = (128_000 if (widths, spectra, members) == (PAPER, 64, 1) else 32_000) // spectra
        order = shuffled(0, members, range(epochs), spectra, inputs.device)
        theirs = min(map(seconds, peers.jax_scan(weights, inputs, targets, order, device))) / (
            epochs * spectra
        )
        if kernel := find_kernel(device, widths, spectra):
            ours = seconds(lambda: compiled(kernel, weights, inputs, targets, epochs))
            row(work, ours / (epochs * spectra), "JAX scan", theirs)
        else:  # autograd costs the same per update however many spectra there are
            by_autograd = ("model.kernel=false", "trainer.max_epochs=50", f"trainer.accelerator={device}")
            run = settings(f"model.hidden={widths[1:-1]}", *by_autograd)
            row(f"{work} (autograd)", seconds(lambda: whole_fit(*run), 1) / (50 * 64), "JAX scan", theirs)


def compiled(kernel, weights, inputs, targets, epochs):
    """With the shuffling, and the rotation into the spectra's span and back."""
    rule = CompiledRule(
        kernel, [x.clone() for x in weights], [torch.zeros_like(x) for x in weights], inputs, targets
    )
    order = shuffled(0, len(weights[0]), range(epochs), len(inputs), inputs.device)
    rule(order, torch.full((epochs,), peers.RATE), torch.full((epochs,), peers.MOMENTUM))


def whole(device):
    inputs, targets = 0.2 * torch.randn(64, 744), torch.rand(64, 51) ** 20
    peers.lightning(PAPER, inputs, targets, 2, device)()
    stock = seconds(peers.lightning(PAPER, inputs, targets, 2000, device), 1, warm=False)
    run = settings(f"trainer.accelerator={device}")
    row("Whole 2,000-epoch fit, with logging", seconds(lambda: whole_fit(*run)), "stock Lightning", stock)


def sweep(device):
    command = (*COMMAND, "train", "-m", "experiment=iue_sweep", f"trainer.accelerator={device}")
    process(*command, repeats=1)  # which fills the cache
    processes_in_turn("The six-topology command", command, "`import lightning`", ("-c", "import lightning"))
    empty = str(Path("new-cache").resolve())
    first, _ = process(*command, repeats=1, NUMBA_CACHE_DIR=empty, TRITON_CACHE_DIR=empty)
    row("The same on its first run, which compiles", first)


def recipe(device):
    config, dataset = settings(
        "recipe=stars", "model.members=8", "model.decay_epochs=50", f"trainer.accelerator={device}"
    )
    _, data = build(config, dataset, torch.device("cpu"))
    epoch, widths = data.train_dataloader().sample(), [data.n_inputs, *config.model.hidden, 51]
    # The peer gets one epoch's examples ready-made, and does no augmentation.
    stock = peers.lightning(widths, epoch.values, epoch.targets["class"], 50, device, config.model.batch_size)
    theirs = seconds(lambda: [stock() for _ in range(8)], 1, warm=False)
    ours = seconds(lambda: whole_fit(config, dataset), 1)
    row("`recipe=stars`, 8 members, 50 epochs", ours, "8 stock Lightning fits", theirs)
