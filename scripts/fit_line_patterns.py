"""Measures the patterns of lines by which optical starlight is told from a reflectance.

Needs `pickles/` and `pickles_cool/` in SPECTAXON_DATA, and rewrites
src/spectaxon/classifier/line_patterns.csv.
"""

import numpy as np

import spectaxon
from spectaxon.classifier.starlight import GRID, PATTERNS_FILE, line_spectrum
from spectaxon.data.dataset import data_folder

GROUPS = {
    "O and early B": ["o5v", "o9v", "o8iii", "b0i", "b1i", "b3i"],
    "A": ["b8v", "a0v", "a5v", "a0i"],
    "F and G": ["f5v", "g0v", "g5v", "f8i"],
    "K": ["k0iii", "k3iii", "k4v"],
    "M": ["m2v", "m3iii", "m5iii"],
}

if __name__ == "__main__":
    composites = spectaxon.read([data_folder() / "pickles", data_folder() / "pickles_cool"])
    patterns = []
    for names in GROUPS.values():
        lines, _ = line_spectrum(composites[np.isin(composites.name, names)])
        patterns.append(lines.mean(0).numpy())
    wavelength = np.arange(GRID["start"], GRID["stop"] + 1, GRID["step"])
    header = (
        f"Made by scripts/fit_line_patterns.py from Pickles 1998 (PASP 110, 863): Å; {'; '.join(GROUPS)}."
    )
    np.savetxt(
        PATTERNS_FILE,
        np.c_[wavelength, np.transpose(patterns)].round(3),
        "%g",
        ",",
        header=header,
        encoding="utf-8",
    )
