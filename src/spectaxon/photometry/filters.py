"""Filters' response curves, and how much sunlight each one counts. Wavelengths are in Å."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from spectaxon.errors import SpectaxonError
from spectaxon.io.columns import Vocabulary
from spectaxon.io.contents import read_bytes, to_text
from spectaxon.io.tables import read_ecsv
from spectaxon.io.text import read_text
from spectaxon.storage import bundled

OWN = "own"  # the system of the user's curves
AB_ZERO = 3631e-26 * 2.99792458e18  # 3631 Jy times c: F_λ λ² in W/m² Å
DISTANCE_MODULUS = -31.572  # of 1 au
STEP = 5.0
USUAL_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class Filter:
    """A band's response per photon. `sun` is the Sun's absolute magnitude in it, if that is published."""

    system: str
    band: str
    wavelength: np.ndarray
    response: np.ndarray
    sun: float | None = None
    usual_error: float = USUAL_ERROR  # of a magnitude whose error is not stated

    def solar_magnitude(self) -> float:
        """The published one, or else the AB magnitude that the curve gives."""
        if self.sun is not None:
            return self.sun
        axis, response = self._finely()
        counted = np.sum(response * sunlight(axis) * axis)
        return float(-2.5 * np.log10(counted / np.sum(response * AB_ZERO / axis)) - DISTANCE_MODULUS)

    def weights(self, knots: np.ndarray) -> np.ndarray:
        """The share of the band's solar photons that each of `knots` stands for, between straight lines.

        They sum to less than 1 by the share that lies outside the knots.
        """
        axis, response = self._finely()
        photons = response * sunlight(axis) * axis
        weights = [np.interp(axis, knots, hat, 0, 0) @ photons for hat in np.eye(len(knots))]
        return np.array(weights) / photons.sum()

    def _finely(self) -> tuple[np.ndarray, np.ndarray]:
        count = np.clip(np.ptp(self.wavelength) // STEP, 200, 5000)
        axis = np.linspace(self.wavelength[0], self.wavelength[-1], int(count))
        return axis, np.interp(axis, self.wavelength, self.response)


def sunlight(wavelength: np.ndarray) -> np.ndarray:
    """The Sun's flux at 1 au, in W/m²/Å."""
    sun = _table("photometry/sun")
    return np.interp(wavelength, 10 * np.array(sun["wavelength_nm"]), sun["flux"]) / 1e4


def systems() -> dict[str, dict[str, Any]]:
    """The photometric systems by name, as `conf/photometry/systems.yaml` describes them."""
    return _table("photometry/systems")


def system_called(word: str) -> str:
    """The system that `word` names in any case, or an empty string."""
    for name, system in systems().items():
        if word.lower() in (name, *system.get("aliases", [])):
            return name
    return ""


def find_filters(text: str) -> list[Filter]:
    """From a system (`sdss`), one band of it (`sdss.g`), or a curve's file (`F1.txt` or `F1=curve.txt`)."""
    text = text.strip()
    name, _, band = text.partition(".")
    if system := system_called(name):
        bands = [each for each in systems()[system]["sun"] if band.lower() in ("", each.lower())]
        if bands:
            return [_published(system, each) for each in bands]
    band, _, path = text.partition("=") if not Path(text).is_file() else ("", "", text)
    if not Path(path).is_file():
        raise SpectaxonError(
            f"no filter '{text}': give one of {', '.join(systems())}, a band of one such as sdss.g, "
            "or the file of a response curve"
        )
    return [read_curve(Path(path), band or Path(path).stem)]


def read_curve(path: Path, band: str) -> Filter:
    """A table of wavelengths and responses. Å, nm and µm are told apart by their size."""
    try:
        data = read_bytes(path)
        is_ecsv = b"# %ECSV" in data[:10]
        columns = read_ecsv(data, Vocabulary()) if is_ecsv else read_text(to_text(data), Vocabulary())
    except SpectaxonError as error:
        raise SpectaxonError(f"{path}: {error}") from None
    numeric = [name for name in columns.values if columns.is_numeric(name)]
    axis = columns.first("wavelength") or numeric[0]
    others = [name for name in numeric if name != axis]
    if len(others) != 1:
        raise SpectaxonError(f"{path}: a response curve has two columns, the wavelength and the response")
    wavelength, response = columns.numbers(axis), columns.numbers(others[0])
    good = np.isfinite(wavelength + response) & (wavelength > 0)
    order = np.argsort(wavelength[good])
    wavelength, response = wavelength[good][order], response[good][order].clip(0)
    if len(np.unique(wavelength)) < 2 or not response.any():
        raise SpectaxonError(f"{path}: a response curve needs two wavelengths, and a response above zero")
    centre = np.average(wavelength, weights=response)
    to_angstrom = 1e4 if centre < 30 else 10 if centre < 2800 else 1
    return Filter(OWN, band, wavelength * to_angstrom, response)


@cache
def _published(system: str, band: str) -> Filter:
    described = systems()[system]
    if "speclite" in described:
        from speclite.filters import load_filter

        curve = load_filter(f"{described['speclite']}-{band}")
        wavelength, response = curve.wavelength, curve.response
    else:
        wavelength, response = 10.0 * np.array(_table(f"bands/{system}")[band]), np.ones(2)
    error = described.get("errors", {}).get(band, USUAL_ERROR)
    return Filter(system, band, wavelength, response, described["sun"][band], error)


@cache
def _table(name: str) -> dict[str, Any]:
    return yaml.load((bundled("conf") / f"{name}.yaml").read_text("utf-8"), yaml.CSafeLoader)
