"""What a result table says of itself: units, descriptions, the version and the models' checksums."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

from astropy import units
from astropy.table import Table

UNITS = {"ra": units.deg, "dec": units.deg, "teff": units.K, "ebv": units.mag, "slope": units.um**-1}
DESCRIPTIONS = {
    "name": "The object",
    "file": "Every file that it was read from",
    "ra": "Right ascension, as in the header",
    "dec": "Declination, as in the header",
    "date": "Of the first exposure",
    "instrument": "As in the header",
    "class": "The likeliest class",
    "probability": "Of the class",
    "complex": "The likeliest group of related classes",
    "complex_probability": "Of the complex",
    "type": "MK type",
    "subtype": "Temperature type as a number, with O0 = 0 and B0 = 10",
    "luminosity": "Luminosity class",
    "luminosity_probability": "Of the luminosity class",
    "teff": "Effective temperature",
    "logg": "Logarithm of the surface gravity in cgs units",
    "feh": "Iron abundance [Fe/H]",
    "ebv": "Colour excess E(B-V)",
    "slope": "Of the reflectance, scaled to 1 at 0.55 micron",
    "misfit": "Distance from the mean spectrum of the class, over what is usual for that class",
    "delta": "Rms difference from the template",
    "c": "Scale factor to the template",
    "p": "Significance of the match, after Warell and Lagerkvist 2007",
    "ranking": "The best classes with their p in per cent",
    "snr": "Signal over noise per sample",
    "taxonomy": "Of the class",
    "coverage": "Share of the range of the model that has data",
    "model": "The classifier",
    "flags": "Why there is no answer, or why to doubt it",
    "x": "First principal component",
    "y": "Second principal component",
    "cluster": "Numbered from 1, the largest; 0 for an object that is not on the map",
    "outlier": "Distance from other objects, over what is usual at its noise level",
}
_BANDS = {"band07": "0.7", "band1": "1", "band2": "2"}


def described(table: Table, checksums: Mapping[str, str]) -> Table:
    """`table` itself, with its metadata. `checksums` are the SHA-256 of checkpoints, by model."""
    for name, column in table.columns.items():
        column.description, unit = _about(name)
        if unit:
            column.unit = unit
    table.meta["version"] = _version()
    if checksums:  # a list, so that stacking two tables keeps both
        table.meta["models"] = [f"{name} sha256:{checksum}" for name, checksum in checksums.items()]
    return table


@cache
def _about(name: str) -> tuple[str | None, units.UnitBase | None]:
    base, _, last = name.rpartition("_")
    if last == "err":
        return f"Error of {base}", _about(base)[1]
    if last in ("2", "3") and base in DESCRIPTIONS:
        return f"As {base}, for rank {last}", None
    if base in _BANDS:
        return (
            f"{last.capitalize()} of the {_BANDS[base]} micron band",
            units.um if last == "centre" else None,
        )
    return DESCRIPTIONS.get(name), UNITS.get(name)


@cache
def _version() -> str:
    return f"spectaxon {version('spectaxon')}"
