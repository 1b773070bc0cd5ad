"""The asteroid surveys that reach the near-infrared, and PRIMASS-L.

Each takes the data folder and a taxonomy, and returns the spectra whose class is in it.
"""

from pathlib import Path

import numpy as np
import polars as pl

from spectaxon.data.dataset import Dataset
from spectaxon.data.stars import read_listed
from spectaxon.data.surveys import by_asteroid
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy

MAHLKE = "Mahlke, Carry & Mattei 2022 (A&A 665, A26)"
MAHLKE_TERMS = "Mahlke et al.'s tables are from their MIT-licensed repository."
MAHLKE_FILES = ("class_visnir.csv", "class_vis.csv")
LEAST_SHARE = 0.01  # of a class in a label


def mithneos(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """Visible and near-infrared spectra with Bus-DeMeo classes, DeMeo's own first."""
    credits = (
        "Spectra of the MIT-Hawaii Near-Earth Object Spectroscopic Survey, with the classes of DeMeo et "
        "al. 2009 "
        "(Icarus 202, 160) and Binzel et al. 2019 (Icarus 324, 41)."
    )
    return _listed(folder / "mithneos", taxonomy, credits, "MITHNEOS asks to be acknowledged.")


def primass(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """Visible spectra of mostly dark asteroids, with their authors' classes."""
    credits = "Spectra and classes of PRIMASS-L (Pinilla-Alonso et al., NASA PDS)."
    return _listed(
        folder / "primass", taxonomy, credits, "From NASA's Planetary Data System; cite its authors."
    )


def mahlke2022(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """Smoothed spectra with albedos.

    A label holds the probability that the authors' model gives each class.
    """
    table = pl.concat(
        [pl.read_csv(_present(folder / "mahlke2022" / name), infer_schema=False) for name in MAHLKE_FILES]
    )
    channels = [name for name in table.columns if name[0].isdigit()]
    reflectance = np.exp(table[channels].cast(pl.Float64).to_numpy())  # the files hold its logarithm
    numbers, names = table["number"].fill_null("").to_list(), table["name"].to_list()
    spectra = Spectra.from_arrays(
        np.array(channels, float),
        reflectance,
        name=[f"{number} {name}".strip() for number, name in zip(numbers, names, strict=True)],
        albedo=10 ** table["pV"].cast(pl.Float64).to_numpy(),
        wavelength_unit="um",
    )
    asteroids = [number or name for number, name in zip(numbers, names, strict=True)]
    labels = [mahlke_label(row) for row in table.iter_rows(named=True)]
    credits = f"Spectra, albedos and classes compiled by {MAHLKE}."
    return by_asteroid(spectra.with_(file="mahlke2022"), asteroids, labels, taxonomy, credits, MAHLKE_TERMS)


def mahlke_label(row: dict[str, str | None]) -> str:
    """From a row of the authors' tables: its class, followed by its rivals, such as `S=0.70,Q=0.30`."""
    best = row["class_sf"] or ""
    shares = {key[-1]: float(text) for key, text in row.items() if key[:-1] == "class_" and text}
    if best not in shares or shares[best] < max(shares.values()):  # such as Ch, which a band decides
        return best
    ranked = sorted(shares, key=lambda name: (name != best, -shares[name]))
    return ",".join(f"{name}={shares[name]:.2f}" for name in ranked if shares[name] >= LEAST_SHARE)


def _listed(folder: Path, taxonomy: Taxonomy, credits: str, terms: str) -> Dataset:
    listed = read_listed(folder / "labels.csv", ("class", "number"))
    numbers, names = listed.labels["number"], listed.spectra.name
    asteroids = [number or name.partition(".")[0] for number, name in zip(numbers, names, strict=True)]
    return by_asteroid(listed.spectra, asteroids, listed.labels["class"].tolist(), taxonomy, credits, terms)


def _present(path: Path) -> Path:
    path.stat()  # so that the error names the file
    return path
