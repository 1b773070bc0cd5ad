"""Units as files spell them, converted to Å and to F_λ."""

import re
from functools import lru_cache

import astropy.units as u
import numpy as np

from spectaxon.errors import SpectaxonError

FLAM = u.erg / u.s / u.cm**2 / u.AA

# astropy rejects upper case, and would read "A" as ampere and "S" as siemens.
_SPELLINGS = {
    "Angstrom": "a aa å ang angs angstrom angstroms ångström ångstrom angstroem",
    "nm": "nm nanometer nanometers nanometre nanometres",
    "um": "um µm μm mum mu micron microns micrometer micrometers micrometre micrometres",
    "erg": "erg ergs",
    "s": "s sec",
    "Hz": "hz",
    "W": "w",
    "Jy": "jy jansky",
    "mJy": "mjy",
    "uJy": "ujy µjy μjy",
    "photon": "ph photon photons",
    "erg/(s cm2 Angstrom)": "flam",
    "erg/(s cm2 Hz)": "fnu",
    "photon/(s cm2 Angstrom)": "photlam",
    "mag(AB)": "abmag",
    "mag(ST)": "stmag",
}


def _standard_spelling(word: re.Match[str]) -> str:
    for unit, spellings in _SPELLINGS.items():
        if word[0] in spellings.split():
            return unit
    return word[0]


@lru_cache(256)
def parse_unit(text: str) -> u.UnitBase | None:
    """The unit that `text` names, or None if it names none."""
    plain = text.lower().translate(str.maketrans("−⁻¹²", "--12")).replace("mag(ab)", "abmag")
    standard = re.sub(r"[^\W\d_]+", _standard_spelling, plain)
    # Each slash divides by one factor: erg/cm2/s/A.
    head, *divisors = standard.split("/")
    if divisors:
        standard = f"{head}/({' '.join(divisors)})"
    for spelling in (standard, text):
        unit = u.Unit(spelling, parse_strict="silent")
        if not isinstance(unit, u.UnrecognizedUnit) and unit != u.dimensionless_unscaled:
            return unit
    return None


def is_wavelength_unit(text: str) -> bool:
    """Whether `text` names a wavelength, or a frequency, wavenumber or energy that stands for one."""
    unit = parse_unit(text)
    return unit is not None and unit.is_equivalent(u.AA, u.spectral())


@lru_cache(256)
def is_flux_unit(text: str) -> bool:
    """Whether `text` names a flux density that converts to F_λ, as AB and ST magnitudes do."""
    unit = parse_unit(text)
    return unit is not None and unit.is_equivalent(FLAM, u.spectral_density(1 * u.AA))


def to_angstrom(wavelength: np.ndarray, unit: str) -> np.ndarray:
    """The same shape in Å. Without a unit the range decides: a UV to near-infrared spectrum fits only one."""
    unit = unit or _evident_unit(wavelength)
    if parse_unit(unit) is u.AA:
        return wavelength
    if not is_wavelength_unit(unit):
        raise SpectaxonError(f"'{unit}' is not a wavelength unit: give --wavelength-unit angstrom, nm or um")
    with np.errstate(divide="ignore"):
        return (wavelength << parse_unit(unit)).to_value(u.AA, u.spectral())


def _evident_unit(wavelength: np.ndarray) -> str:
    real = wavelength[np.isfinite(wavelength) & (wavelength > 0)]
    if not real.size:
        return "Angstrom"
    first = real.min()
    if first >= 880:  # starlight ends at the Lyman limit
        return "Angstrom"
    if first < 1e-4:
        return "m"
    if 0.05 < first < 10:
        return "um"
    if first > 85 and real.max() < 5500:
        return "nm"
    if first > 320:  # in nm, too red for a star's UV and too long for reflected light
        return "Angstrom"
    raise SpectaxonError(
        f"wavelengths of {first:g} to {real.max():g} leave their unit open: "
        "give --wavelength-unit angstrom, nm or um"
    )


def to_flam(
    wavelength: np.ndarray, flux: np.ndarray, error: np.ndarray, unit: str
) -> tuple[np.ndarray, np.ndarray]:
    """Flux and error in `FLAM`, from any unit that `is_flux_unit` accepts. All arrays are [samples]."""
    given = parse_unit(unit)
    if given == FLAM:
        return flux, error
    with np.errstate(all="ignore"):
        density = u.spectral_density(wavelength << u.AA)
        value = (flux << given).to_value(FLAM, density)
        # Through the flux, because an error in magnitudes cannot be converted alone.
        upper = ((flux + error) << given).to_value(FLAM, density)
    return value, np.abs(upper - value)
