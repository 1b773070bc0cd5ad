"""Settling whether a flux without a unit is per wavelength, F_λ, or per frequency, F_ν."""

from dataclasses import replace

import numpy as np

from spectaxon.spectrum import Spectra

# In cgs units, no star that a spectrograph has seen is fainter in F_λ than the first, or as bright in F_ν.
CGS_BOUNDARY, BRIGHTEST_FLAM = 3e-18, 1e-6
LOG_ODDS_OF_VALUES = 3.0  # values are only a hint, since fluxes may be on any scale
LOG_ODDS_WITHOUT_HINT = -1.0  # most files hold F_λ
SURE = 1.5  # log odds

TAKEN_AS_FNU = "no flux unit: taken as F_ν"
NORMALISED = "looks continuum-normalised, which needs its continuum: if it is F_ν, give --flux-unit fnu"
IN_DOUBT = "no flux unit, and F_λ or F_ν could both be meant: give --flux-unit flam or fnu"


def is_level_at_one(spectra: Spectra) -> np.ndarray:
    """A star over its continuum is as flat as a B star in F_ν. Only its level of 1 tells them apart."""
    half = spectra.count(spectra.good) / 2
    below, above = (spectra.count(spectra.good & side) for side in (spectra.flux < 0.9, spectra.flux > 1.1))
    return (below < half) & (above < half)


def settle_flux_units(spectra: Spectra, log_odds: np.ndarray) -> tuple[Spectra, dict[str, np.ndarray]]:
    """From each spectrum's own `log_odds` of being F_ν, and its values.

    Returns the spectra as F_λ, and the flags for those that were converted or remain in doubt.
    """
    unstated = spectra.kind == ""
    size = np.abs(spectra.flux)
    half = spectra.count(spectra.good) / 2
    tiny = spectra.count(spectra.good & (size < CGS_BOUNDARY)) > half
    small = spectra.count(spectra.good & (size < BRIGHTEST_FLAM)) > half
    log_odds = log_odds + np.select(
        [tiny, small], [LOG_ODDS_OF_VALUES, -LOG_ODDS_OF_VALUES], LOG_ODDS_WITHOUT_HINT
    )

    per_frequency, in_doubt = unstated & (log_odds > 0), unstated & (np.abs(log_odds) <= SURE)
    if per_frequency.any():
        factor = np.where(np.repeat(per_frequency, spectra.length), spectra.wavelength**-2.0, 1.0)
        spectra = replace(spectra, flux=spectra.flux * factor, error=spectra.error * factor)
    return spectra, {TAKEN_AS_FNU: per_frequency, IN_DOUBT: in_doubt}
