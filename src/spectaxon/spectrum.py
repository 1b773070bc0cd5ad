"""The one container for spectra, however many and however they are sampled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from spectaxon import units
from spectaxon.errors import SpectaxonError, checks_keywords

Kind = Literal["", "flux", "reflectance"]

MISSING_VALUES = (-1.0, -9.99, -9.999, -99.0, -99.9, -99.99, -999.0, -999.9, -9999.0, -99999.0)

_PER_SAMPLE = ("wavelength", "flux", "error", "good")


class SpectrumLike(Protocol):
    """A specutils `Spectrum`, or anything else with its attributes."""

    spectral_axis: ArrayLike
    flux: ArrayLike


@dataclass(frozen=True, repr=False)
class Spectra:
    """Spectra stored end to end. Index it, or iterate over it, for batches of fewer objects."""

    wavelength: np.ndarray  # Å, ascending within each object
    flux: np.ndarray  # F_λ or reflectance, on any scale
    error: np.ndarray  # NaN where unknown
    good: np.ndarray  # False where masked
    # The rest hold one value per object.
    length: np.ndarray
    name: np.ndarray
    file: np.ndarray
    kind: np.ndarray  # a Kind; empty when the source does not say
    albedo: np.ndarray  # NaN where unknown
    note: np.ndarray  # a caution, which goes into the result's flags
    problem: np.ndarray  # why the file could not be read; such an object has no samples

    @classmethod
    @checks_keywords
    def from_arrays(
        cls,
        wavelength: ArrayLike,
        flux: ArrayLike,
        *,
        error: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        name: ArrayLike = "",
        albedo: ArrayLike = np.nan,
        wavelength_unit: str = "",
        flux_unit: str = "",
    ) -> Spectra:
        """From arrays or Quantities, with `flux` as [samples] or [objects, samples].

        `mask` is True where a sample is bad, as in NumPy. A unit given here beats a Quantity's.
        """
        if hasattr(error, "unit") and hasattr(flux, "unit"):
            error = error.to(flux.unit)  # type: ignore[union-attr]
        try:
            values = np.atleast_2d(_floats(flux))
            count, size = values.shape
            axis, errors, bad = (
                np.broadcast_to(_floats(array), values.shape).ravel()
                for array in (wavelength, np.nan if error is None else error, False if mask is None else mask)
            )
            names, albedos = (np.broadcast_to(array, count) for array in (name, albedo))
        except (TypeError, ValueError):
            raise SpectaxonError(
                "flux must be numbers shaped [samples] or [objects, samples], with wavelength, error and "
                "mask shaped like it or like one row, and one name and albedo per object"
            ) from None
        return cls.from_samples(
            np.full(count, size),
            axis,
            values.ravel(),
            errors,
            bad == 0,
            name=names,
            albedo=albedos,
            wavelength_unit=wavelength_unit or _unit(wavelength),
            flux_unit=flux_unit or _unit(flux),
        )

    @classmethod
    def from_object(cls, spectrum: SpectrumLike) -> Spectra:
        uncertainty = getattr(spectrum, "uncertainty", None)
        power = {"std": 1, "var": 0.5, "ivar": -0.5}.get(getattr(uncertainty, "uncertainty_type", ""))
        with np.errstate(divide="ignore"):
            error = uncertainty.array**power if uncertainty is not None and power else None
        mask = getattr(spectrum, "mask", None)
        return cls.from_arrays(spectrum.spectral_axis, spectrum.flux, error=error, mask=mask)

    @classmethod
    def from_samples(
        cls,
        length: np.ndarray,
        wavelength: np.ndarray,
        flux: np.ndarray,
        error: np.ndarray,
        good: np.ndarray,
        *,
        name: ArrayLike = "",
        albedo: ArrayLike = np.nan,
        kind: Kind = "",
        wavelength_unit: str = "",
        flux_unit: str = "",
    ) -> Spectra:
        """From samples end to end, `length` per object: converts units, sorts, and masks placeholders."""
        wavelength = units.to_angstrom(wavelength, wavelength_unit)
        good = good & np.isfinite(flux)
        if (flux <= -1).any():
            good &= ~np.isin(flux.clip(-1e6, 0).astype("f4"), np.array(MISSING_VALUES, "f4"))
        if units.is_flux_unit(flux_unit):
            flux, error = units.to_flam(wavelength, flux, error, flux_unit)
            good, kind = good & np.isfinite(flux), "flux"
        elif flux_unit.lower().startswith("mag"):
            raise SpectaxonError("the magnitudes have no zero point: give --flux-unit ABmag or STmag")

        owner = np.repeat(np.arange(len(length)), length)
        keep = np.isfinite(wavelength) & (wavelength > 0)
        if not keep.all() or ((np.diff(wavelength) <= 0) & (np.diff(owner) == 0)).any():
            order = np.lexsort((flux, wavelength, owner))
            order = order[keep[order]]
            wavelength, flux, error, good = (array[order] for array in (wavelength, flux, error, good))
            length = np.bincount(owner[keep], minlength=len(length))

        def per_object(value: ArrayLike, dtype: type = object) -> np.ndarray:
            return np.full(len(length), value, dtype)

        about = (per_object(name), per_object(""), per_object(kind), per_object(albedo, float))
        spectra = cls(wavelength, flux, error, good, length, *about, per_object(""), per_object(""))
        spectra._mask_padding()
        return spectra

    @classmethod
    def unreadable(cls, name: str, file: str, problem: str) -> Spectra:
        return cls.from_arrays([], [], name=name).with_(file=file, problem=problem)

    @classmethod
    def concatenate(cls, batches: Sequence[Spectra]) -> Spectra:
        if len(batches) == 1:
            return batches[0]
        return cls(*(np.concatenate([getattr(batch, f.name) for batch in batches]) for f in fields(cls)))

    def with_(self, **values: ArrayLike) -> Spectra:
        """A copy with other per-object values, such as `name` or `albedo`."""
        filled = {key: np.full(len(self), value, getattr(self, key).dtype) for key, value in values.items()}
        return replace(self, **filled)

    def __len__(self) -> int:
        return len(self.length)

    def __iter__(self) -> Iterator[Spectra]:
        return self.chunks(samples=0)

    def __getitem__(self, which: int | slice | np.ndarray | list[int]) -> Spectra:
        rows = np.atleast_1d(np.arange(len(self))[which])
        length = self.length[rows]
        shift = self.start[rows] - (np.cumsum(length) - length)
        return self._take(rows, np.arange(length.sum()) + np.repeat(shift, length))

    def __repr__(self) -> str:
        return f"<Spectra of {len(self)} objects: {', '.join(map(str, self.name[:3]))}>"

    @property
    def start(self) -> np.ndarray:
        return np.cumsum(self.length) - self.length

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many of each object's samples are `chosen`."""
        before = np.concatenate([[0], np.cumsum(chosen)])
        return before[self.start + self.length] - before[self.start]

    def chunks(self, samples: int = 2**18, least_length: int = 1) -> Iterator[Spectra]:
        """Runs of objects that, padded to one length, hold about `samples` samples."""
        bounds, first = np.concatenate([[0], np.cumsum(self.length)]), 0
        while first < len(self):
            ahead = self.length[first : first + samples // max(self.length[first], least_length) + 1]
            padded = np.maximum.accumulate(ahead.clip(least_length)) * np.arange(1, len(ahead) + 1)
            last = first + max(int(np.sum(padded <= samples)), 1)
            yield self._take(slice(first, last), slice(bounds[first], bounds[last]))
            first = last

    def sampled_at(self, bands: np.ndarray) -> np.ndarray:
        """Which objects are photometry in `bands` (Å): that tells a survey, in whatever file it comes."""
        found = (self.length > len(bands) // 2) & (self.length <= len(bands))
        if found.any():
            nearest = bands[np.searchsorted((bands[1:] + bands[:-1]) / 2, self.wavelength)]
            found &= self.count(np.abs(self.wavelength - nearest) > 5) == 0
        return found

    def _take(self, objects: slice | np.ndarray, samples: slice | np.ndarray) -> Spectra:
        chosen = {f.name: samples if f.name in _PER_SAMPLE else objects for f in fields(self)}
        return Spectra(*(getattr(self, name)[which] for name, which in chosen.items()))

    def _mask_padding(self) -> None:
        """Zeros are padding, unless the flux beside them is faint too: then they are clipped noise."""
        zero = self.good & (self.flux == 0)
        if not zero.any():
            return
        start = self.start
        for row in np.flatnonzero(self.count(zero)):
            part = slice(start[row], start[row] + self.length[row])
            level, padding = np.abs(self.flux[part]), zero[part]
            real = np.flatnonzero(self.good[part] & ~padding)
            if real.size:
                after = np.searchsorted(real, np.arange(len(level)))
                beside = np.maximum(*(level[real.take(side, mode="clip")] for side in (after - 1, after)))
                padding = padding & (beside > 0.02 * np.quantile(level[real], 0.9))
            self.good[part] &= ~padding


def _floats(array: ArrayLike) -> np.ndarray:
    """A plain copy, with NaN for whatever a NumPy or astropy mask hides."""
    plain = np.array(np.asarray(array), dtype=float)
    if not callable(mask := getattr(array, "mask", False)):  # pandas has a method of that name
        plain[np.broadcast_to(mask, plain.shape)] = np.nan
    return plain


def _unit(array: object) -> str:
    return str(getattr(array, "unit", None) or "")
