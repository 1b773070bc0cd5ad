"""Published relations between MK types and physical parameters."""

from functools import cache

import numpy as np

from spectaxon.taxonomy import mk_number

# Teff in K. Dwarfs: Pecaut & Mamajek 2013 (ApJS 208, 9), in its 2024 version. Giants and supergiants, and log
# g:
# the suggested models in STScI's guide to the grid of Castelli & Kurucz 2003 (IAU Symp. 210).
_DWARFS = (
    "O3 45900 O5 41400 O7 37900 O9 33300 B0 31400 B1 26000 B2 20600 B3 17000 B5 15700 B7 14000 B8 12300 "
    "B9 10700 "
    "A0 9700 A1 9300 A2 8840 A3 8600 A5 8100 A7 7760 F0 7220 F2 6820 F5 6550 F6 6350 F8 6180 G0 5930 G2 5770 "
    "G5 5660 G8 5480 K0 5290 K2 5100 K3 4870 K5 4440 K7 4090 M0 3850 M2 3560 M5 3060"
)
# By luminosity class, 3 for III and 1 for I: Teff over that of a dwarf of the same type.
_TEFF_RATIOS = {
    5: "O3 1 M5 1",
    3: "B0 0.924 B5 0.955 A0 1 F0 1 G0 0.987 G5 0.91 K0 0.898 K5 0.89 M0 0.987",
    1: "B0 0.828 B5 0.866 A0 1.003 A5 1.051 F0 1.066 F5 1.053 G0 0.936 G5 0.857 K0 0.836 K5 0.867 M0 0.948",
}
_LOG_G = {
    5: "O3 3.92 B3 3.94 A0 4.14 F0 4.34 G2 4.4 K5 4.54",
    3: "B0 3.34 B5 3.49 G0 2.94 G5 2.54 K0 2.14 K5 1.74",
    1: "O5 3.4 B0 2.84 B5 2.44 A0 2.14 F0 1.74 G0 1.34 K0 0.94 K5 0",
}


def typical_teff(subtype: np.ndarray | float, luminosity: float) -> np.ndarray:
    """In K, for MK numbers (O0 = 0) of one luminosity class, from 1 for I to 5 for V."""
    return _along_types(_DWARFS, subtype) * _between_classes(_TEFF_RATIOS, subtype, luminosity)


def typical_log_g(subtype: np.ndarray | float, luminosity: float) -> np.ndarray:
    """Likewise, in cgs units."""
    return _between_classes(_LOG_G, subtype, luminosity)


def type_of(teff: float, log_g: float) -> tuple[float, float]:
    """The MK number and the luminosity class of a star of solar composition."""
    subtypes, luminosity = np.arange(3, 65, 0.1), 5.0
    for _ in range(3):  # each depends a little on the other
        subtype = float(np.interp(-teff, -typical_teff(subtypes, luminosity), subtypes))
        luminosity = float(np.interp(log_g, [typical_log_g(subtype, each) for each in (1, 3, 5)], [1, 3, 5]))
    return subtype, luminosity


def _along_types(table: str, subtype: np.ndarray | float) -> np.ndarray:
    return np.interp(subtype, *_knots(table))


@cache
def _knots(table: str) -> tuple[np.ndarray, np.ndarray]:
    words = table.split()
    return np.array([mk_number(word) for word in words[::2]]), np.array(words[1::2], float)


def _between_classes(tables: dict[int, str], subtype: np.ndarray | float, luminosity: float) -> np.ndarray:
    shares = {each: max(1 - abs(luminosity - each) / 2, 0) for each in tables}
    return np.sum([share * _along_types(tables[each], subtype) for each, share in shares.items()], 0)
