"""Fits the simulated atlas's model of the spectral sequence to Pickles' composites.

Log flux is piecewise linear in type and linear in luminosity class: 12 numbers per wavelength.
Needs `spectaxon fetch iue`, and rewrites src/spectaxon/data/sequence.csv.
"""

import numpy as np
import torch

from spectaxon.data.sets import load_named
from spectaxon.data.simulated import SEQUENCE_FILE, sequence_terms
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.preprocess.reddening import redden, standard_ebv
from spectaxon.taxonomy import Taxonomy

SUPERGIANT = {"V": 0.0, "IV": 0.25, "III": 0.5, "II": 0.75, "I": 1.0}
FLOOR = 0.003  # of the mean flux; below it the composites are noise
RIDGE = 0.1  # on the luminosity terms, which few composites constrain


def main():
    mk = Taxonomy(name="MK", classes=[f"{a}{i}" for a in "OBAFGK" for i in range(10)], notation="mk")
    composites = load_named("iue", mk).train
    grid = {"name": "resample", "start": 1150, "stop": 3200, "step": 5, "max_gap": 100}
    batch = Pipeline(grid=grid, steps={}, min_coverage=1).on_grid(composites.spectra)
    subtype = mk.read(composites.labels["class"]).position
    batch = redden(batch, -standard_ebv(batch, torch.from_numpy(subtype)))
    flux = (batch.flux / batch.mean(batch.flux)).clamp(min=FLOOR).numpy()

    terms = sequence_terms(subtype, np.array([SUPERGIANT[x.split()[1]] for x in composites.labels["class"]]))
    penalty = np.diag(RIDGE * (sequence_terms(subtype, np.zeros(len(subtype))).sum(0) == 0))
    coefficients = np.linalg.solve(terms.T @ terms + penalty, terms.T @ np.log(flux))
    print(f"rms residual in ln flux: {np.std(terms @ coefficients - np.log(flux)):.3f}")
    header = "Made by scripts/fit_sequence.py from Pickles 1998 (PASP 110, 863): Å, then ln flux per term."
    np.savetxt(
        SEQUENCE_FILE,
        np.c_[batch.wavelength, coefficients.T].round(3),
        "%g",
        ",",
        header=header,
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
