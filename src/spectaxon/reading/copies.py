"""Which spectra are of one object, so that none is scored by a model that has seen its twin."""

import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from spectaxon.spectrum import Spectra

COPY_TOLERANCE = 3e-4  # rms, of the mean level: what saving with four digits may change


def name_key(name: str) -> tuple[str, ...]:
    """Equal for the spellings of one name: `HD 3`, `hd3`, `HD_000003`. Empty for no name."""
    words = re.findall(r"[^\W\d_]+|\d+|\+", name.casefold())
    return tuple(word.lstrip("0") or "0" for word in words)


def same_object(spectra: Spectra, identities: Sequence[Sequence[Hashable]]) -> np.ndarray:
    """A number per spectrum: equal where two share any of their `identities`, or hold the same values."""
    leader = list(range(len(spectra)))

    def find(row: int) -> int:
        while leader[row] != row:
            leader[row] = leader[leader[row]]
            row = leader[row]
        return row

    pairs = list(_copies(spectra))
    first_with: dict[Hashable, int] = {}
    for row, keys in enumerate(identities):
        for key in filter(None, keys):
            pairs.append((first_with.setdefault(key, row), row))
    for one, other in pairs:
        low, high = sorted((find(one), find(other)))
        leader[high] = low
    return np.array([find(row) for row in range(len(spectra))])


def _copies(spectra: Spectra) -> Iterator[tuple[int, int]]:
    """Pairs with the same values, up to their scale and rounding.

    Sorted along one direction, a spectrum's copies are among its near neighbours, so few pairs are compared.
    """
    by_length: dict[int, dict[int, np.ndarray]] = {}
    for row, one in enumerate(spectra):
        values = one.flux[one.good]
        if values.any():
            by_length.setdefault(len(values), {})[row] = values / np.abs(values).mean()

    for length, shapes in by_length.items():
        rows, values = list(shapes), np.stack(list(shapes.values()))
        direction = np.random.default_rng(0).normal(size=length)
        place = values @ direction / np.linalg.norm(direction)
        order = np.argsort(place)
        # Rounding errors are independent, so along any one direction they move a copy by about their rms.
        first_near = np.searchsorted(place[order], place[order] - 5 * COPY_TOLERANCE)
        for rank, i in enumerate(order):
            for j in order[first_near[rank] : rank][::-1]:
                if np.square(values[i] - values[j]).mean() < COPY_TOLERANCE**2:
                    yield rows[i], rows[j]
                    break
