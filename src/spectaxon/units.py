"""Units as files spell them, converted to Å and to F_λ."""

import re
import unicodedata
from functools import lru_cache

import astropy.units as u
import numpy as np

from spectaxon.errors import SpectaxonError

FLAM = u.erg / u.s / u.cm**2 / u.AA
NO_MAGNITUDE = 90  # catalogues write 99 where they have none

# astropy rejects upper case, and would read "A" as ampere and "S" as siemens.
_SPELLINGS = {
    "Angstrom": "a aa å ang angs angstrom angstroms ångström ångstrom angstroem",
    "nm": "nm nanometer nanometers nanometre nanometres",
    "um": "um µm μm mum mu micron microns micrometer micrometers micrometre micrometres",
    "erg": "erg ergs",
    "s": "s sec",
    "Hz": "hz",
    "W": "w",
    "Jy": "jy jansky janskys",
    "mJy": "mjy millijy millijansky",
    "uJy": "ujy µjy μjy mujy microjy microjansky",
    "nJy": "njy nanojy nanojansky",
    "cm": "cm",
    "sr": "sr ster steradian",
    "arcsec": "arcsec",
    "beam": "beam",
    "pix": "pix pixel spaxel",
    "photon": "ph photon photons",
    "FLAM": "flam flambda",
    "FNU": "fnu",
    "PHOTLAM": "photlam",
    "nanomaggy": "nanomaggy nanomaggies nmgy",
    "mag(AB)": "abmag",
    "mag(ST)": "stmag",
}
_STANDARD = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_SHORTHANDS = {
    "FLAM": "erg s-1 cm-2 Angstrom-1",
    "FNU": "erg s-1 cm-2 Hz-1",
    "PHOTLAM": "photon s-1 cm-2 Angstrom-1",
    "nanomaggy": "3.631e-6 Jy",
}
_SCALE = re.compile(
    r"[x×*]?\s*(?:10\s*(?:\*\*|\^|(?=[-+]))[({]?|1(?:\.0*)?e)([-+]?\d\d?)[)}]?[\s*.x×]*", re.I
)
_NO_UNIT = re.compile(r"|1|-+|%|none|n/?a|unitless|dimensionless|per ?cent|ratio|i/f|refl.*|albedo", re.I)
_UNCALIBRATED = re.compile(
    r"(?<![a-z])(counts?|cts?|cps|adus?|dn|data numbers?|electrons?|e-?(?=/|$)|photons?$|a\.?u\.?$"
    r"|arb|norm|rel|uncal)",
    re.IGNORECASE,
)
# A surface brightness or a luminosity has the shape of its flux density.
_CONSTANT_FACTORS = (u.one, u.sr, u.beam, u.pix, u.cm**-2)


def _standard_spelling(word: re.Match[str]) -> str:
    if word[0] == "MJy":
        return word[0]
    standard = _STANDARD.get(word[0].lower(), word[0])
    return _SHORTHANDS.get(standard, standard)


@lru_cache(256)
def parse_unit(text: str) -> u.UnitBase | None:
    """The unit that `text` names, or None if it names none."""
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").replace("·", " ").strip()
    plain = re.sub(r"(?i)mag\W*(ab|st)\b\)?|\b(ab|st)\W*mag\w*|^(ab|st)$", r"\1\2\3mag", plain)
    plain = re.sub(r"[${}]", "", plain).replace(" per ", "/")
    scale = _SCALE.match(plain)
    if scale:
        plain = plain[scale.end() :]
    standard = re.sub(r"[^\W\d_]+", _standard_spelling, plain)
    # Each slash divides by one factor: erg/cm2/s/A.
    head, *divisors = standard.split("/")
    if divisors:
        standard = f"{head}/({' '.join(divisors)})"
    for spelling in (standard, plain):
        unit = u.Unit(spelling, parse_strict="silent")
        if not isinstance(unit, u.UnrecognizedUnit) and unit != u.dimensionless_unscaled:
            return u.Unit(10.0 ** int(scale[1]) * unit) if scale else unit
    return None


@lru_cache(256)
def is_wavelength_unit(text: str) -> bool:
    """Whether `text` names a wavelength, or a frequency, wavenumber or energy that stands for one."""
    unit = parse_unit(text)
    return unit is not None and unit.is_equivalent(u.AA, u.spectral())


def is_flux_unit(text: str) -> bool:
    """Whether `text` names a flux density that converts to F_λ, as AB and ST magnitudes do."""
    return _to_flam_law(text) is not None


def is_uncalibrated(text: str) -> bool:
    """Whether `text` names counts or an arbitrary scale, whose shape may not be that of F_λ."""
    return bool(_UNCALIBRATED.search(text))


def is_dimensionless(text: str) -> bool:
    """Whether `text` is empty, or says that the values are plain numbers."""
    return bool(_NO_UNIT.fullmatch(text.strip()))


@lru_cache(256)
def ratio(text: str, other: str) -> float | None:
    """How many of the unit `other` make one of `text`, or None if they are not of one kind."""
    one, two = parse_unit(text), parse_unit(other)
    if one is None or two is None or not one.is_equivalent(two):
        return None
    return float(one.to(two))


@lru_cache(256)
def _to_flam_law(text: str) -> tuple[float, int] | None:
    """k and p of F_λ = k λ^p f, where f is the value, or 10^(-0.4 m) for a magnitude m."""
    unit = parse_unit(text)
    if unit is None:
        return None
    linear = unit.physical_unit if isinstance(unit, u.MagUnit) else unit
    density = u.spectral_density([1, 10] * u.AA)
    for factor in _CONSTANT_FACTORS:
        if isinstance(linear, u.UnitBase) and (linear * factor).is_equivalent(FLAM, density):
            at_1, at_10 = (linear * factor).to(FLAM, np.ones(2), density)
            return float(at_1), round(np.log10(at_10 / at_1))
    return None


@lru_cache(256)
def _to_angstrom_law(text: str) -> tuple[float, bool]:
    """What one of the unit is in Å, and whether it is a length and not the inverse of one."""
    unit = parse_unit(text)
    if unit is None or not is_wavelength_unit(text):
        raise SpectaxonError(f"'{text}' is not a wavelength unit: give --wavelength-unit angstrom, nm or um")
    return float(unit.to(u.AA, 1, u.spectral())), unit.is_equivalent(u.AA)


def to_angstrom(wavelength: np.ndarray, unit: str) -> np.ndarray:
    """The same shape in Å. Without a unit the range decides: a UV to near-infrared spectrum fits only one."""
    scale, is_length = _to_angstrom_law(unit or _evident_unit(wavelength))
    if is_length:
        return wavelength if scale == 1 else wavelength * scale
    with np.errstate(divide="ignore"):
        return scale / wavelength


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
    law = _to_flam_law(unit)
    if law is None:
        raise SpectaxonError(
            f"the flux unit '{unit[:60]}' is not understood: give --flux-unit, such as flam, Jy or ABmag"
        )
    scale, power = law
    with np.errstate(all="ignore"):
        if isinstance(parse_unit(unit), u.MagUnit):
            flux = np.where(np.abs(flux) < NO_MAGNITUDE, 10 ** (-0.4 * flux), np.nan)
            error = flux * (1 - 10 ** (-0.4 * error))
        factor = scale * wavelength**power
        return flux * factor, error * factor


def note_on_unit(unit: str, kind: str) -> str:
    """The caution for a unit that is no flux density. Raises unless the values can be used as they are."""
    if re.match(r"(?i)(\w*[ _(]|vega|\w)?mag", unit):
        raise SpectaxonError(
            "the values are magnitudes with no zero point: give --flux-unit ABmag or STmag, "
            "or convert an asteroid's to reflectance"
        )
    if is_dimensionless(unit):
        return ""
    # Beside a reflectance, words say how it was normalised.
    if kind == "reflectance" and not re.search(r"(?i)\b(ln|log|dex)", unit):
        return ""
    if is_uncalibrated(unit):
        return f"uncalibrated flux: {unit}"
    raise SpectaxonError(
        f"the flux unit '{unit[:60]}' is not understood: give --flux-unit, such as flam, Jy, ABmag or counts"
    )
