"""`spectaxon classify`, timed as a whole process on the CPU."""

import shutil
from pathlib import Path

import numpy as np
from astropy.io import fits

import spectaxon
from benchmarks import peers
from benchmarks.arrays import VISIBLE
from benchmarks.timing import COMMAND, process, processes_in_turn, row, seconds
from spectaxon.data.dataset import data_folder
from spectaxon.data.demo import write_examples

CLASSIFY = (*COMMAND, "classify")
READING = "astropy, only reading"


def one_file(_):
    write_examples(Path("demo"))
    ours = (*CLASSIFY, "demo/stars/simulated_B0.csv")
    processes_in_turn("`classify` on one file", ours, "`import torch`", ("-c", "import torch"), repeats=5)
    row("`spectaxon --help`", process(*COMMAND, "--help")[0])


def text_files(folder, count):
    """Simulated reflectances with errors, 49 rows each."""
    rng, axis = np.random.default_rng(0), VISIBLE / 1e4
    Path(folder).mkdir()
    for number in range(count):
        band = rng.uniform(0, 0.25) * np.exp(-0.5 * ((axis - 0.95) / 0.09) ** 2)
        flux = 1 + rng.uniform(-0.2, 0.8) * (axis - 0.55) - band + rng.normal(0, 0.008, len(axis))
        np.savetxt(f"{folder}/{number:05}.txt", np.c_[axis, flux, np.full(len(axis), 0.008)], "%.4f")
    return folder


def text(_):
    folder = text_files("text", 20_000)
    ours, theirs = (*CLASSIFY, folder, "-o", "text.csv"), ("-c", peers.READ_TEXT, folder)
    processes_in_turn("`classify` on 20,000 small text files", ours, "`numpy.loadtxt`, only reading", theirs)


def plots(_):
    def per_plot(folder, count, environment):
        without, _ = process(*CLASSIFY, folder, repeats=2, **environment)
        with_plots, _ = process(*CLASSIFY, folder, "--plot", "plots", repeats=2, **environment)
        return (with_plots - without) / count

    for count in (15, 200):
        folder, release = text_files(f"to-plot-{count}", count), peers.first_release()
        theirs = per_plot(folder, count, release) if release else None
        row(f"`--plot`, for each of {count} spectra", per_plot(folder, count, {}), peers.RELEASE, theirs)


def colours(_):
    rng, count = np.random.default_rng(0), 1_000_000
    classes = np.array([[0.48, 0.13, 0.03], [0.64, 0.21, -0.04], [0.68, 0.17, -0.3]])
    means, errors = classes[rng.integers(3, size=count)], rng.uniform(0.01, 0.08, (count, 3))
    rows = np.c_[np.arange(1, count + 1), means + errors * rng.normal(size=errors.shape), errors]
    header = "number,g-r,r-i,i-z,e_g-r,e_r-i,e_i-z"
    np.savetxt("colours.csv", rows, "%d" + 6 * ",%.3f", header=header, comments="")
    ours, memory = process(*CLASSIFY, "colours.csv", "--filters", "sdss", "-o", "out.csv", repeats=1)
    row("`classify` on a million rows of colours", ours, memory=memory)


def gaia(_):
    folder = data_folder() / "gaia_dr3"
    ours = (*CLASSIFY, folder, "-o", "gaia.ecsv")
    processes_in_turn("`classify` on all of Gaia DR3", ours, READING, ("-c", peers.READ_GAIA, folder))


def optical(_):
    folder = Path("miles")  # without its table of parameters
    shutil.copytree(data_folder() / "miles", folder, ignore=shutil.ignore_patterns("*.txt", "*.csv"))
    ours = (*CLASSIFY, folder, "-o", "miles.ecsv")
    processes_in_turn("`classify` on MILES's 983 stars", ours, READING, ("-c", peers.READ_IMAGES, folder))
    row("The same in Python, once imported", seconds(lambda: spectaxon.classify(folder), 2))


def archive(_):
    """Copies of two real MXLO files, each pair renamed as an object of its own."""
    sources = [data_folder() / "formats" / "iue" / name for name in ("swp02283.mxlo", "lwp11854.mxlo")]
    originals = [(path.read_bytes(), fits.getheader(path).cards["IMAGE"].image.encode()) for path in sources]
    (folder := Path("archive")).mkdir()
    for first, last in ((0, 20_000), (20_000, 100_000)):
        for number in range(first, last):
            contents, image = originals[number % 2]
            contents = contents.replace(image, fits.Card("IMAGE", number + 1).image.encode())
            contents = contents.replace(b"HD  163296", b"HD %7d" % (number // 2))
            (folder / f"{number % 2}_{number}.mxlo").write_bytes(contents)
        ours, memory = process(*CLASSIFY, folder, "-o", "archive.ecsv", repeats=1)
        theirs = None if first else process("-c", peers.READ_MXLO, folder, repeats=1)[0]
        row(f"`classify` on {last:,} MXLO files", ours, READING, theirs, memory)
