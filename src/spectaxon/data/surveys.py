"""The asteroid surveys, read from their publishers' own files.

Each survey takes the data folder and a taxonomy, and returns the asteroids whose class is in it.
"""

import re
import tarfile
import zlib
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np

from spectaxon.data.dataset import FOLDS, Dataset
from spectaxon.errors import SpectaxonError
from spectaxon.instruments import ecas as ecas_instrument
from spectaxon.reading.labelled import Labelled
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy

BUS_LABELS = "classes of Bus & Binzel 2002 (Icarus 158, 146)"
GAIA_FILES = [f"SsoReflectanceSpectrum_{part:02}.csv.gz" for part in range(20)]


def smass2(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """The numbered asteroids' observed spectra, not the spline fits beside them."""
    names, classes = read_bus_classes(folder / "smass2" / "Bus.Taxonomy.txt")
    path, found = folder / "smass2" / "smass2data.tar.gz", {}
    with tarfile.open(path) as archive:
        for member in archive:
            match = re.search(r"/a(\d{6})\.\[2\]$", member.name)
            file = archive.extractfile(member) if match else None
            if match and file:
                found[int(match[1])] = np.loadtxt(BytesIO(file.read()))
    numbers = sorted(found)
    wavelength, flux, error = np.concatenate([found[number] for number in numbers]).T
    spectra = Spectra.from_samples(
        np.array([len(found[number]) for number in numbers]),
        wavelength,
        flux,
        error,
        wavelength > 0,
        name=[names.get(number, str(number)) for number in numbers],
        wavelength_unit="um",
    )
    credits = f"SMASS II spectra of Bus & Binzel 2002 (Icarus 158, 106), with the {BUS_LABELS}."
    return by_asteroid(
        spectra.with_(file=path.name), numbers, [classes.get(n, "") for n in numbers], taxonomy, credits
    )


def ecas(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """The asteroids with all seven colours, as in the paper."""
    classes = read_tholen_classes(folder / "taxonomy" / "taxonomy10.tab")
    albedos = read_albedos(folder / "ecas" / "albedos.tab")
    numbers, names, colours = read_colours(folder / "ecas" / "ecasmean.tab")
    reflectance = ecas_instrument.reflectance_from_colours(colours)
    complete = np.isfinite(reflectance).all(1)
    numbers = numbers[complete].tolist()
    albedo = [albedos.get(number, np.nan) for number in numbers]
    spectra = Spectra.from_arrays(
        ecas_instrument.BANDS, reflectance[complete], name=names[complete], albedo=albedo
    )
    credits = (
        "ECAS colours of Zellner, Tholen & Tedesco 1985 (Icarus 61, 355), with the classes of Tholen 1984, "
        "from NASA's Planetary Data System (Neese, ed., Asteroid Taxonomy)."
    )
    return by_asteroid(
        spectra.with_(file="ecasmean.tab"), numbers, [classes.get(n, "") for n in numbers], taxonomy, credits
    )


def demeo2009(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """The splined spectra that define the Bus-DeMeo classes."""
    path = folder / "demeo2009" / "splined_spectra.csv"
    header, *rows = (line.split(",") for line in path.read_text("utf-8").splitlines() if line)
    numbers = [int(row[-2] or 0) for row in rows]
    spectra = Spectra.from_arrays(
        np.array(header[:-3], float),
        np.array([row[:-3] for row in rows], float),
        name=[f"{row[-2]} {row[-3]}".strip() for row in rows],
        wavelength_unit="um",
    )
    credits = "Spectra and classes of DeMeo et al. 2009 (Icarus 202, 160)."
    return by_asteroid(spectra.with_(file=path.name), numbers, [row[-1] for row in rows], taxonomy, credits)


def read_bus_classes(path: Path) -> tuple[dict[int, str], dict[int, str]]:
    """Names and classes by number. Unnumbered asteroids' rows are indented."""
    rows = re.findall(r"^(\d+) +([^\t\n]*?) *\t.*\t(\S+)\s*$", path.read_text("latin-1"), re.MULTILINE)
    return {int(n): f"{n} {name}" for n, name, _ in rows}, {int(n): label for n, _, label in rows}


def read_tholen_classes(path: Path) -> dict[int, str]:
    """By number, from the PDS's table of taxonomies."""
    return {int(line[:7]): line[37:43].strip() for line in _lines(path) if int(line[:7])}


def read_albedos(path: Path) -> dict[int, float]:
    """By number, from ECAS's table."""
    albedos = {}
    for line in _lines(path):
        if int(line[:7]) and line[38].isdigit():
            albedos[int(line[:7])] = float(line[38:43])
    return albedos


def read_colours(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The numbers, the names and the colours [asteroids, 7] in ECAS's table of means."""
    numbers, names, colours = [], [], []
    for line in _lines(path):
        numbers.append(int(line[:6]))
        names.append(f"{line[:6].strip()} {line[7:24].strip(' -')}".strip())
        colours.append([float(line[start : start + 6]) for start in range(24, 101, 11)])
    return np.array(numbers), np.array(names), np.array(colours)


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("latin-1").splitlines() if line.strip()]


def by_asteroid(
    spectra: Spectra,
    asteroids: Sequence[int | str],
    labels: Sequence[str],
    taxonomy: Taxonomy,
    credits: str,
    terms: str = "",
) -> Dataset:
    """Those of `spectra` whose label is in `taxonomy`.

    An asteroid's number, or else its name, gives its fold.
    """
    rows = np.flatnonzero([taxonomy.knows(label) for label in labels])
    if len(rows) < 0.9 * len(labels):
        raise SpectaxonError(
            f"this data set's labels are not in the {taxonomy.name} taxonomy: leave `taxonomy` as it is"
        )
    keys = np.array([int(key) if str(key).isdigit() else zlib.crc32(str(key).encode()) for key in asteroids])[
        rows
    ]
    groups = np.where(keys > 0, keys, -1 - rows)  # 0 is an asteroid without a number
    labelled = Labelled(spectra[rows].with_(kind="reflectance"), {"class": np.array(labels)[rows]}, groups)
    unlabelled = len(labels) - len(rows)
    notes = [f"Left out {unlabelled} spectra that have no class."] if unlabelled else []
    return Dataset(train=labelled, folds=keys % FOLDS, credits=credits, terms=terms, notes=notes)
