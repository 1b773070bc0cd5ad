"""Plain numbers and units from the arrays that users bring, and arrays that hold a text per object."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def to_floats(array: ArrayLike) -> np.ndarray:
    """A plain copy, with NaN for whatever a NumPy or astropy mask hides."""
    plain = np.array(np.asarray(array), dtype=float)
    mask = getattr(array, "mask", False)
    if not callable(mask) and np.any(mask):  # pandas has a method of that name
        plain[np.broadcast_to(mask, plain.shape)] = np.nan
    return plain


def for_all(count: int, values: object) -> np.ndarray:
    """[count] objects, from that many or from one. `np.full` would make a new string for each."""
    filled = np.empty(count, object)
    filled[:] = values
    return filled


def are_alike(objects: np.ndarray) -> bool:
    """Whether there are any, and all are equal. Mostly they are one object, which a list sees at once."""
    found = objects.tolist()
    return bool(found) and found[0] == found[-1] and found.count(found[0]) == len(found)


def are_equal(texts: np.ndarray, text: str | None) -> np.ndarray:
    """As `texts == text`, and many times faster where all are alike."""
    return np.full(len(texts), texts[0] == text) if are_alike(texts) else texts == text


def standard_deviation(uncertainty: Any) -> np.ndarray | None:
    """From any of astropy's uncertainties, or None if it is of no known type."""
    kind = getattr(uncertainty, "uncertainty_type", None)
    if kind == "std":  # `represent_as` would square it, and a small float32 flux would underflow
        return uncertainty.array
    if kind not in ("var", "ivar"):
        return None
    from astropy.nddata import StdDevUncertainty  # slow to import, and reading files does not need it

    with np.errstate(divide="ignore"):
        return uncertainty.represent_as(StdDevUncertainty).array


def unit_of(array: object) -> str:
    """A Quantity's unit, or an empty string."""
    return str(getattr(array, "unit", None) or "")
