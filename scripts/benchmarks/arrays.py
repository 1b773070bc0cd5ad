"""Classifying in Python. Each group takes the device."""

import json
import os
import subprocess
import sys

import numpy as np
import torch

import spectaxon
from benchmarks import peers
from benchmarks.timing import row, seconds
from spectaxon.data.simulated import simulate
from spectaxon.instruments.gaia import BANDS as GAIA_DR3_BANDS
from spectaxon.models.template import TemplateClassifier

VISIBLE = np.arange(4400.0, 9201, 100)
# In a process of its own, so that an earlier release can run it too. Prints the times of one object and a
# million.
MILLION = """
import json, sys, timeit, numpy, spectaxon
model, axis = spectaxon.load(sys.argv[1], device=sys.argv[2]), numpy.array(json.loads(sys.argv[3]))
flux = numpy.random.default_rng(0).normal(1, 0.02, (10**6, len(axis)))
million = min(timeit.repeat(lambda: model.classify(axis, flux), "import gc; gc.enable()", number=1, repeat=3))
print(min(timeit.repeat(lambda: model.classify(axis, flux[0]), number=1, repeat=20)), million)
"""


def asteroids(device):
    for name, axis in (("bus-rms", VISIBLE), ("bus", VISIBLE), ("gaia-dr3", GAIA_DR3_BANDS)):

        def timed(environment):
            command = [sys.executable, "-c", MILLION, name, device, json.dumps(axis.tolist())]
            return map(float, subprocess.check_output(command, env=os.environ | environment).split())

        release = peers.first_release()
        one, million = timed({})
        earlier_one, earlier_million = timed(release) if release else (None, None)
        row(f"Python: a million × {len(axis)} samples, `{name}`", million, peers.RELEASE, earlier_million)
        row(f"Python: one asteroid, `{name}`", one, peers.RELEASE, earlier_one)


def stars(device):
    rng = np.random.default_rng(0)
    iue, spectra = spectaxon.load("iue", device=device), simulate(rng.uniform(5, 45, 10_000), rng)
    row("Python: 10,000 stars, `iue`", seconds(lambda: iue.classify(spectra), 1))
    row("Python: one star, `iue`", seconds(lambda one=spectra[0]: iue.classify(one), 20))


def templates(device):
    for bands, classes in ((9, 26), (744, 64)):
        flux, means = (
            torch.empty(count, bands, device=device).normal_(1, 0.05) for count in (10**6, classes)
        )
        model = TemplateClassifier(means)
        ours, theirs = seconds(lambda: model.nearest(flux)), min(map(seconds, peers.nearest(flux, means)))
        row(
            f"Python: `nearest`, a million × {bands} bands × {classes} templates",
            ours,
            "cdist or scikit-learn",
            theirs,
        )
