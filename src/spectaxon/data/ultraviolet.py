"""The ultraviolet training set: Pickles' composites, and model atmospheres that are tied to them.

Models give the effects of temperature, gravity and composition, but lack winds and many weak lines. So each
is corrected by how the composites near its type differ from their own models.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from astropy.io import fits

from spectaxon.data import calibrations
from spectaxon.data.dataset import Dataset
from spectaxon.data.stars import iue, not_stars, read_listed
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.preprocess.reddening import redden, standard_ebv
from spectaxon.reading.labelled import Labelled
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import ROMAN, Taxonomy, luminosity_number, mk_name, mk_number

CREDITS = (
    "Trained on the composites of Pickles 1998 (PASP 110, 863), from the IUE atlas of Heck et al. 1984 "
    "(A&AS 57, "
    "213), and the models of Castelli & Kurucz 2003 (IAU Symp. 210), with the temperature scale of Pecaut & "
    "Mamajek 2013 (ApJS 208, 9). Tested on stars from CALSPEC (Bohlin, Gordon & Tremblay 2014) and, "
    "where present, "
    "ESO, NGSL, Valencic et al. 2004 and MAST, with MK types from CALSPEC and SIMBAD."
)
GRID = {"name": "resample", "start": 1160, "stop": 3290, "step": 5, "max_gap": 100}
METALLICITIES = {
    "ckm25": -2.5,
    "ckm20": -2,
    "ckm15": -1.5,
    "ckm10": -1,
    "ckm05": -0.5,
    "ckp00": 0,
    "ckp02": 0.2,
    "ckp05": 0.5,
}
COOLEST = mk_number("K5")  # later types have too little ultraviolet to differ, so they all stand for this one
COMPOSITE_WEIGHT = 8  # each counts as this many models
COMPOSITE_FEH = -0.1  # about the mean of nearby stars; the solar models are tied to it
SOFTENING = 0.01  # of the mean flux; below it the composites are noise
TIE_TYPES, TIE_CLASSES = (
    3.0,
    1.5,
)  # how far, in subclasses and luminosity classes, a composite's correction reaches
TIE_PRIOR = 0.05  # the weight of no correction, which wins far from every composite
SUBCLASSES_PER_DEX = 4.0  # how much earlier a metal-poor F or G star is typed


@dataclass(frozen=True)
class Models:
    """Model fluxes on `GRID`, as `level` [models, pixels], with their parameters."""

    level: np.ndarray
    teff: np.ndarray
    log_g: np.ndarray
    feh: np.ndarray

    def solar(self, teff: float, log_g: float) -> np.ndarray:
        """The level at any temperature, from the solar models of about that gravity."""
        solar = self.feh == 0
        temperatures = np.unique(self.teff[solar])
        above = int(np.clip(np.searchsorted(temperatures, teff), 1, len(temperatures) - 1))
        levels = []
        for temperature in temperatures[above - 1 : above + 1]:
            rows = np.flatnonzero(solar & (self.teff == temperature))
            nearness = np.exp(-0.5 * ((self.log_g[rows] - log_g) / 0.25) ** 2) + 1e-30
            levels.append(np.average(self.level[rows], 0, nearness))
        share = (teff - temperatures[above - 1]) / (temperatures[above] - temperatures[above - 1])
        return (1 - share) * levels[0] + share * levels[1]


def ultraviolet(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """With `class`, `luminosity`, `teff` and `feh`, and without reddening.

    The test stars are those of `iue`.
    """
    observed, grid = iue(folder, taxonomy), Pipeline(grid=GRID, steps={}, min_coverage=1)
    texts = observed.train.labels["class"]
    types = np.array([[mk_number(text), luminosity_number(text)] for text in texts])
    batch = grid.on_grid(observed.train.spectra)
    batch = redden(batch, -standard_ebv(batch, torch.from_numpy(types[:, 0])).nan_to_num())
    composites = Labelled(
        _to_spectra(batch.wavelength.numpy(), _level(batch), observed.train.spectra.name),
        {
            "class": texts,
            "luminosity": texts,
            "teff": np.array([f"{calibrations.typical_teff(*each):.0f}" for each in types]),
            "feh": np.full(len(texts), str(COMPOSITE_FEH)),
        },
        observed.train.group,
    )
    models = _read_models(folder / "ck04", grid)
    tied = _tied(models, _level(batch), types, batch.wavelength.numpy())
    train = composites[np.tile(np.arange(len(composites)), COMPOSITE_WEIGHT)].join(tied).join(_cool(folder))
    return replace(observed, train=train, impostors=not_stars(folder), credits=CREDITS)


def _level(batch: Batch) -> np.ndarray:
    """About the logarithm of the flux, over its mean."""
    return (batch.flux / batch.mean(batch.flux) / SOFTENING).asinh().numpy()


def _to_spectra(wavelength: np.ndarray, level: np.ndarray, names: np.ndarray | list[str]) -> Spectra:
    # The floor keeps a flux of zero from being masked as padding.
    return Spectra.from_arrays(wavelength, np.sinh(level) + 1e-9, name=names, flux_unit="flam")


def _read_models(folder: Path, grid: Pipeline) -> Models:
    """Those that real stars are like."""
    fluxes, parameters = [], []
    for name, feh in METALLICITIES.items():
        (folder / name).stat()
        for path in sorted((folder / name).glob(f"{name}_*.fits*")):
            teff = float(re.findall(r"_(\d+)", path.name)[0])
            gravities = [log_g for log_g in np.arange(0, 5.1, 0.5) if _is_plausible(teff, log_g, feh)]
            if gravities:
                table = fits.getdata(path).view(np.ndarray)
                for log_g in gravities:
                    if table[f"g{10 * log_g:02.0f}"].any():
                        fluxes.append(table[f"g{10 * log_g:02.0f}"])
                        parameters.append((teff, log_g, feh))
    batch = grid.on_grid(
        Spectra.from_arrays(table["WAVELENGTH"], np.array(fluxes), wavelength_unit="angstrom")
    )
    return Models(_level(batch), *np.transpose(parameters))


def _is_plausible(teff: float, log_g: float, feh: float) -> bool:
    """Hot stars are young, and so not metal-poor; giants are rarer than dwarfs, and get only solar models."""
    if not 3750 <= teff <= 46_000 or log_g > (4.5 if teff > 5000 else 5):
        return False
    if feh == 0:
        return log_g >= 0.5
    least_feh = np.interp(teff, [6750, 7000, 9750, 10_000], [-2.5, -1, -1, -0.5])
    return bool(feh >= least_feh and log_g >= 3.5 and teff >= 4500 and (feh < 0.5 or teff < 10_000))


def _tied(models: Models, composites: np.ndarray, types: np.ndarray, wavelength: np.ndarray) -> Labelled:
    differences = []
    for level, (subtype, luminosity) in zip(composites, types, strict=True):
        teff, log_g = (
            calibrations.typical_teff(subtype, luminosity),
            calibrations.typical_log_g(subtype, luminosity),
        )
        differences.append(level - models.solar(float(teff), float(log_g)))

    own = np.array(
        [calibrations.type_of(teff, log_g) for teff, log_g in zip(models.teff, models.log_g, strict=True)]
    )
    distance = np.square((own[:, None] - types) / [TIE_TYPES, TIE_CLASSES]).sum(2)
    weights = np.exp(-0.5 * distance)
    level = models.level + weights @ np.array(differences) / (weights.sum(1, keepdims=True) + TIE_PRIOR)

    metal_lines_count = np.interp(models.teff, [7000, 10_000], [1, 0])
    subtypes = np.minimum(
        own[:, 0] + SUBCLASSES_PER_DEX * metal_lines_count * np.minimum(models.feh, 0), COOLEST
    )
    labels = {
        "class": np.array([mk_name(subtype) for subtype in subtypes]),
        "luminosity": np.array([ROMAN[round(luminosity) - 1] for luminosity in own[:, 1]]),
        "teff": models.teff.astype(str),
        "feh": (models.feh + COMPOSITE_FEH).astype(str),
    }
    names = [f"model {row + 1}" for row in range(len(level))]
    return Labelled(_to_spectra(wavelength, level, names), labels, np.arange(len(level)))


def _cool(folder: Path) -> Labelled:
    """Pickles' other composites. Their ultraviolet is too blurred to teach more than the type."""
    cool = read_listed(folder / "pickles_cool" / "labels.csv")
    # M10, which no taxonomy has, is NaN.
    subtypes = [np.fmin(mk_number(text), COOLEST) for text in cool.labels["class"]]
    return replace(cool, labels={"class": np.array([mk_name(subtype) for subtype in subtypes])})
