"""Simulated files to classify and train on straight away."""

from pathlib import Path

import numpy as np
import yaml

from spectaxon.data.means import class_means
from spectaxon.data.simulated import simulate
from spectaxon.errors import SpectaxonError
from spectaxon.spectrum import Spectra
from spectaxon.storage import bundled

SUBTYPES = np.arange(8, 44, 2)
ASTEROID_CLASSES = ["B", "Ch", "D", "S", "V", "X"]


def write_examples(folder: Path) -> int:
    """Writes labelled stars and asteroids into a new or empty folder. Returns their count."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SpectaxonError(f"{folder} is not empty, and nothing in it is overwritten: name a new folder")
    rng = np.random.default_rng(1)
    types = [f"{'OBAFG'[number // 10]}{number % 10}" for number in SUBTYPES]
    _write(folder / "stars", simulate(SUBTYPES, rng, scatter=0), types, "flux (erg/cm2/s/A)")

    means = yaml.safe_load((bundled("conf") / "taxonomy" / "bus.yaml").read_text("utf-8"))["means"]
    smooth = class_means(means, ASTEROID_CLASSES)
    axis = smooth[0].wavelength[::5]
    values = smooth.flux.reshape(len(smooth), -1)[:, ::5]
    noisy = Spectra.from_arrays(axis, values + 0.008 * rng.normal(size=values.shape), error=0.008)
    _write(folder / "asteroids", noisy, ASTEROID_CLASSES, "reflectance")
    return len(types) + len(ASTEROID_CLASSES)


def _write(folder: Path, spectra: Spectra, labels: list[str], quantity: str) -> None:
    folder.mkdir(parents=True)
    rows = ["file,class"]
    for spectrum, label in zip(spectra, labels, strict=True):
        name = f"simulated_{label}.csv"
        header = f"# A simulated spectrum of class {label}, not an observation.\n"
        header += f"wavelength (angstrom),{quantity},error"
        columns = np.column_stack([spectrum.wavelength, spectrum.flux, spectrum.error])
        np.savetxt(folder / name, columns, fmt="%.6g", delimiter=",", header=header, comments="")
        rows.append(f"{name},{label}")
    (folder / "labels.csv").write_text("\n".join(rows) + "\n")
