"""Plain numbers and units from the arrays that users bring: masked ones, Quantities and uncertainties."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def to_floats(array: ArrayLike) -> np.ndarray:
    """A plain copy, with NaN for whatever a NumPy or astropy mask hides."""
    plain = np.array(np.asarray(array), dtype=float)
    mask = getattr(array, "mask", False)
    if not callable(mask):  # pandas has a method of that name
        plain[np.broadcast_to(mask, plain.shape)] = np.nan
    return plain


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
