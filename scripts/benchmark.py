"""Times spectaxon and its peers side by side, and prints the table of docs/performance.md.

    python scripts/benchmark.py [GROUP...]

Needs the extra `benchmark`. The groups `gaia`, `optical` and `archive` need SPECTAXON_DATA. CUDA rows are
measured where there is a GPU, and are marked where there is none.
"""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import peers
import torch
from astropy.io import fits

import spectaxon
from spectaxon.data.dataset import data_folder
from spectaxon.data.demo import write_examples
from spectaxon.data.order import shuffled
from spectaxon.data.simulated import simulate
from spectaxon.instruments.gaia import BANDS as GAIA_DR3_BANDS
from spectaxon.models.template import TemplateClassifier
from spectaxon.training import loggers
from spectaxon.training.build import build
from spectaxon.training.config import compose
from spectaxon.training.fit import fit
from spectaxon.training.kernels.rule import CompiledRule, find_kernel
from spectaxon.training.run import load_dataset

PAPER = [744, 120, 120, 51]
DEVICES = ("cpu", "cuda")
COMMAND = ("-m", "spectaxon")
# A small process starts the timed one, which would otherwise inherit this one's peak memory.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)
"""


def seconds(work, repeats=3, warm=True):
    """The best of a few."""
    times = []
    for _ in range(repeats + warm):
        start = time.perf_counter()
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times[warm:])


def process(*words, repeats=3, **environment):
    """The best time, and the peak memory in GB, of a Python process."""
    command = [sys.executable, "-c", METER, sys.executable, *map(str, words)]
    runs = [subprocess.check_output(command, env=os.environ | environment) for _ in range(repeats)]
    return min(tuple(map(float, run.split())) for run in runs)


def shown(duration):
    unit, size = next(
        pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if duration >= pair[1] or pair[0] == "µs"
    )
    return f"{duration / size:.3g} {unit}"


def row(work, ours, peer="", theirs=None, memory=None):
    comparison = f"{peer} | {shown(theirs)} | {theirs / ours:.3g}×" if theirs else " | | "
    print(
        f"| {work} | {shown(ours)}{f', {memory:.2f} GB' if memory else ''} | {comparison} |",
        flush=True,
    )


def absent(device, work, peer):
    if missing := device == "cuda" and not torch.cuda.is_available():
        print(f"| {work} | not measured: no GPU | {peer} | | |", flush=True)
    return missing


def settings(*overrides):
    config = compose("trainer.enable_progress_bar=false", *overrides)
    return config, load_dataset(config)


def whole_fit(config, dataset):
    loggers.close(fit(config, dataset, Path(tempfile.mkdtemp(dir="."))).loggers, {}, {}, 0)


def updates():
    cases = [("cpu", PAPER, 64, 1), ("cuda", PAPER, 64, 1), ("cuda", PAPER, 64, 132)]
    for device in DEVICES:
        cases += [(device, PAPER, 640, 1), (device, PAPER, 6400, 1), (device, [744, 256, 256, 51], 64, 1)]
    for device, widths, spectra, members in cases:
        work = f"One update of {'×'.join(map(str, widths))}, {spectra:,} spectra"
        work += f"{f', {members} members' * (members > 1)}, {device.upper()}"
        if absent(device, work, "JAX scan"):
            continue
        weights = [0.6 * torch.rand(members, a, b, device=device) - 0.3 for a, b in pairwise(widths)]
        inputs, targets = (
            0.2 * torch.randn(spectra, 744, device=device),
            torch.rand(spectra, 51, device=device) ** 20,
        )
        papers_run = (widths, spectra, members) == (PAPER, 64, 1)
        epochs = (128_000 if papers_run else 32_000) // spectra
        order = shuffled(0, members, range(epochs), spectra, inputs.device)
        theirs = min(map(seconds, peers.jax_scan(weights, inputs, targets, order, device)))
        if kernel := find_kernel(device, widths, spectra):
            ours = seconds(lambda: compiled(kernel, weights, inputs, targets, epochs))
            row(work, ours / (epochs * spectra), "JAX scan", theirs / (epochs * spectra))
        else:  # autograd costs the same per update however many spectra there are
            run = settings(
                f"model.hidden={widths[1:-1]}",
                "model.kernel=false",
                "trainer.max_epochs=50",
                f"trainer.accelerator={device}",
            )
            row(
                f"{work} (autograd)",
                seconds(lambda: whole_fit(*run), 1) / (50 * 64),
                "JAX scan",
                theirs / (epochs * spectra),
            )


def compiled(kernel, weights, inputs, targets, epochs):
    """With the shuffling, and the rotation into the spectra's span and back."""
    rule = CompiledRule(
        kernel, [x.clone() for x in weights], [torch.zeros_like(x) for x in weights], inputs, targets
    )
    order = shuffled(0, len(weights[0]), range(epochs), len(inputs), inputs.device)
    rule(order, torch.full((epochs,), peers.RATE), torch.full((epochs,), peers.MOMENTUM))


def fits_and_sweep():
    inputs, targets = 0.2 * torch.randn(64, 744), torch.rand(64, 51) ** 20
    peers.lightning(PAPER, inputs, targets, 2, "cpu")()
    stock = seconds(peers.lightning(PAPER, inputs, targets, 2000, "cpu"), 1, warm=False)
    run = settings()
    row(
        "Whole 2,000-epoch fit, with logging, CPU",
        seconds(lambda: whole_fit(*run)),
        "stock Lightning",
        stock,
    )
    sweep = (*COMMAND, "train", "-m", "experiment=iue_sweep", "trainer.enable_progress_bar=false")
    first, _ = process(*sweep, repeats=1, NUMBA_CACHE_DIR="new-cache")
    cached, memory = process(*sweep, NUMBA_CACHE_DIR="new-cache")
    row("The six-topology command, whole process", cached, "that one stock fit", stock, memory)
    row("The same on its first run, which compiles", first)


def minibatches():
    for device in DEVICES:
        work = f"Mini-batch recipe, 8 members, 50 epochs, {device.upper()}"
        if not absent(device, work, "8 stock Lightning fits"):
            config, dataset = settings(
                "recipe=stars", "model.members=8", "model.decay_epochs=50", f"trainer.accelerator={device}"
            )
            _, data = build(config, dataset, torch.device("cpu"))
            epoch, widths = data.train_dataloader().sample(), [data.n_inputs, *config.model.hidden, 51]
            # The peer gets one epoch's examples ready-made, and does no augmentation.
            stock = peers.lightning(
                widths, epoch.values, epoch.targets["class"], 50, device, config.model.batch_size
            )
            theirs = seconds(lambda: [stock() for _ in range(8)], 1, warm=False)
            row(work, seconds(lambda: whole_fit(config, dataset), 1), "8 stock Lightning fits", theirs)


def templates():
    peer = "cdist or scikit-learn"
    for device in DEVICES:
        for bands, classes in ((9, 26), (744, 64)):
            work = f"Nearest template, a million × {bands} bands × {classes}, {device.upper()}"
            if not absent(device, work, peer):
                flux, means = (
                    torch.empty(n, bands, device=device).normal_(1, 0.05) for n in (10**6, classes)
                )
                model = TemplateClassifier(means)
                row(
                    work,
                    seconds(lambda: model.nearest(flux)),
                    peer,
                    min(map(seconds, peers.nearest(flux, means))),
                )


def one_file():
    write_examples(Path("demo"))
    ours, _ = process(*COMMAND, "classify", "demo/stars/simulated_B0.csv", repeats=5)
    row(
        "`classify` on one file, whole process",
        ours,
        "`import torch`",
        process("-c", "import torch", repeats=5)[0],
    )
    row("`spectaxon --help`", process(*COMMAND, "--help")[0])


def api():
    rng = np.random.default_rng(0)
    iue, stars = spectaxon.load("iue"), simulate(rng.uniform(5, 45, 10_000), rng)
    row("Python: one star, `iue`", seconds(lambda one=stars[0]: iue.classify(one), 20))
    row("Python: 10,000 stars, `iue`", seconds(lambda: iue.classify(stars), 1))
    for name, axis in (
        ("gaia-dr3", GAIA_DR3_BANDS),
        ("bus", np.arange(4400, 9201, 100)),
        ("bus-rms", np.arange(4400, 9201, 100)),
    ):
        model, flux = spectaxon.load(name), rng.normal(1, 0.02, (10**6, len(axis)))
        row(f"Python: one asteroid, `{name}`", seconds(lambda: model.classify(axis, flux[0]), 20))
        row(
            f"Python: a million × {len(axis)} samples, `{name}`",
            seconds(lambda: model.classify(axis, flux), 1, warm=False),
        )


def gaia():
    folder = data_folder() / "gaia_dr3"
    ours, memory = process(*COMMAND, "classify", folder, "-o", "gaia.ecsv")
    row(
        "`classify` on all of Gaia DR3, whole process",
        ours,
        "astropy, only reading",
        process("-c", peers.READ_GAIA, folder)[0],
        memory,
    )


def colours():
    rng, count = np.random.default_rng(0), 1_000_000
    means = np.array([[0.48, 0.13, 0.03], [0.64, 0.21, -0.04], [0.68, 0.17, -0.3]])[
        rng.integers(3, size=count)
    ]
    errors = rng.uniform(0.01, 0.08, (count, 3))
    rows = np.c_[np.arange(1, count + 1), means + errors * rng.normal(size=errors.shape), errors]
    header = "number,g-r,r-i,i-z,e_g-r,e_r-i,e_i-z"
    np.savetxt("colours.csv", rows, "%d" + 6 * ",%.3f", header=header, comments="")
    ours, memory = process(
        *COMMAND, "classify", "colours.csv", "--filters", "sdss", "-o", "out.csv", repeats=1
    )
    row("`classify` on a million rows of colours, whole process", ours, memory=memory)


def optical():
    folder = Path("miles")  # without its table of parameters
    shutil.copytree(data_folder() / "miles", folder, ignore=shutil.ignore_patterns("*.txt", "*.csv"))
    ours, memory = process(*COMMAND, "classify", folder, "-o", "miles.ecsv", repeats=2)
    theirs = process(
        "-c",
        f"from astropy.io import fits; import glob; [fits.getdata(f) for f in glob.glob('{folder}/*.gz')]",
        repeats=1,
    )
    row("`classify` on MILES's 983 stars, whole process", ours, "astropy, only reading", theirs[0], memory)
    row("The same in Python, once imported", seconds(lambda: spectaxon.classify(folder), 2))


def archive():
    """Copies of two real MXLO files, each pair renamed as an object of its own."""
    sources = [data_folder() / "formats" / "iue" / name for name in ("swp02283.mxlo", "lwp11854.mxlo")]
    originals = [(path.read_bytes(), fits.getheader(path).cards["IMAGE"].image.encode()) for path in sources]
    (folder := Path("archive")).mkdir()
    for first, last in ((0, 20_000), (20_000, 100_000)):
        for number in range(first, last):
            contents, image = originals[number % 2]
            contents = contents.replace(image, fits.Card("IMAGE", number + 1).image.encode())
            (folder / f"{number % 2}_{number}.mxlo").write_bytes(
                contents.replace(b"HD  163296", b"HD %7d" % (number // 2))
            )
        ours, memory = process(*COMMAND, "classify", folder, "-o", "archive.ecsv", repeats=1)
        theirs = None if first else process("-c", peers.READ_MXLO, folder, repeats=1)[0]
        row(
            f"`classify` on {last:,} MXLO files, whole process",
            ours,
            "astropy, only reading",
            theirs,
            memory,
        )


NEEDED = {"gaia": "gaia_dr3", "optical": "miles", "archive": "formats"}  # in the data folder
GROUPS = {
    group.__name__: group
    for group in (
        updates,
        fits_and_sweep,
        minibatches,
        templates,
        one_file,
        api,
        colours,
        gaia,
        optical,
        archive,
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(GROUPS):
        sys.exit(f"No group {unknown.pop()}: choose from {', '.join(GROUPS)}")
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    os.environ["SPECTAXON_DATA"] = str(data_folder().resolve())
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    print("| Work | spectaxon | Peer | Its time | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[1:] or GROUPS:
            if name in NEEDED and not (data_folder() / NEEDED[name]).is_dir():
                print(f"| {name} | not measured: its data is not in SPECTAXON_DATA | | | |")
            else:
                GROUPS[name]()
