"""The one container for spectra, however many and however they are sampled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from spectaxon import units
from spectaxon.arrays import for_all, standard_deviation, to_floats, unit_of
from spectaxon.errors import SpectaxonError, checks_keywords
from spectaxon.overlaps import RESCALED, scale_overlaps
from spectaxon.placeholders import is_padding, is_placeholder, without_negative_errors

Kind = Literal["", "flux", "reflectance"]

SUNLIGHT_FROM = 2900  # Å; nothing bluer is seen reflected
BAND_TOLERANCE = 5.0  # Å
SAMPLES_AT_ONCE = 2**19  # enough to hide Python's own time, in a few MB

_PER_SAMPLE = ("wavelength", "flux", "error", "good")


class SpectrumLike(Protocol):
    """A specutils `Spectrum`, or anything else with its attributes."""

    spectral_axis: ArrayLike
    flux: ArrayLike


@dataclass(frozen=True)
class Origin:
    """Where, in degrees, when, in ISO's form, and with what a spectrum was taken."""

    ra: float = np.nan
    dec: float = np.nan
    date: str = ""
    instrument: str = ""


@dataclass(frozen=True, repr=False)
class Spectra:
    """Any number of spectra, each with its own wavelengths, stored end to end.

    Make one with `spectaxon.read` or `Spectra.from_arrays`. `len` counts the objects. Indexing it, or
    iterating over it, gives `Spectra` of fewer objects.

    Attributes:
        wavelength: [samples], in Å, ascending within each object.
        flux: [samples], F_λ or reflectance, on any scale.
        error: [samples], the flux's standard deviation, or NaN where it is unknown.
        good: [samples], False where the sample is masked.
        length: [objects], how many of the samples each object has.
        name: [objects], from the file's contents, or else from its name.
        file: [objects], where each was read from.
        kind: [objects], "flux" or "reflectance", or empty when the source does not say.
        albedo: [objects], NaN where it is unknown.
        note: [objects], a caution, which goes into the result's flags.
        problem: [objects], why the file could not be read. Such an object has no samples.
        origin: [objects], an `Origin` where a header gives one, and else None.

    Example:
        >>> spectra = Spectra.from_arrays([440, 550], [[0.9, 1.0], [1.1, 1.0]], name=["red", "blue"])
        >>> len(spectra)
        2
        >>> spectra[spectra.name == "blue"].flux
        array([1.1, 1. ])
    """

    wavelength: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    good: np.ndarray
    length: np.ndarray
    name: np.ndarray
    file: np.ndarray
    kind: np.ndarray
    albedo: np.ndarray
    note: np.ndarray
    problem: np.ndarray
    origin: np.ndarray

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
        """Spectra from arrays or Quantities, which are copied and left unchanged.

        Args:
            wavelength: [samples] for all objects, or [objects, samples], in any order.
            flux: [samples] for one object, or [objects, samples]. NaN and masked values are bad samples.
            error: The flux's standard deviation, shaped like `flux` or like one row, or a number.
            mask: True where a sample is bad, as in NumPy; shaped like `error`.
            name: One for all objects, or [objects].
            albedo: The geometric albedo, for all objects or [objects].
            wavelength_unit: Such as "nm". It beats a Quantity's; with neither, the range decides.
            flux_unit: Such as "Jy" or "ABmag". It beats a Quantity's; with neither, the values are kept.

        Example:
            >>> Spectra.from_arrays([0.44, 0.55], [0.9, 1.0], wavelength_unit="um").wavelength.round()
            array([4400., 5500.])
        """
        if hasattr(error, "unit") and hasattr(flux, "unit"):
            error = error.to(flux.unit)  # type: ignore[union-attr]
        try:
            values = np.atleast_2d(to_floats(flux))
            count, size = values.shape
            axis = to_floats(wavelength)
            errors = _for_each(to_floats(np.nan if error is None else error), values.shape)
            good = _for_each(to_floats(False if mask is None else mask) == 0, values.shape)
            np.broadcast_to(axis, values.shape)
            np.broadcast_to(name, count)
            albedos = np.broadcast_to(albedo, count)
        except (TypeError, ValueError):
            raise SpectaxonError(
                "flux must be numbers shaped [samples] or [objects, samples], with wavelength, error and "
                "mask shaped like it or like one row, and one name and albedo per object"
            ) from None
        axis = units.to_angstrom(axis, wavelength_unit or unit_of(wavelength))  # before it is repeated
        return cls.from_samples(
            length=np.full(count, size),
            wavelength=_for_each(axis, values.shape),
            flux=values.ravel(),
            error=errors,
            good=good,
            name=name,
            albedo=albedos,
            wavelength_unit="Angstrom",
            flux_unit=flux_unit or unit_of(flux),
        )

    @classmethod
    def from_object(cls, spectrum: SpectrumLike) -> Spectra:
        """From a specutils-like spectrum, with its `uncertainty` and `mask` if it has them."""
        error = standard_deviation(getattr(spectrum, "uncertainty", None))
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
        """From [samples] arrays end to end, with `length` [objects] of them for each object.

        Converts units, sorts by wavelength, and masks placeholders, padding and samples whose error is
        negative. Raises for a flux unit that is not understood.
        """
        wavelength = units.to_angstrom(wavelength, wavelength_unit)
        good = good & np.isfinite(flux)
        if np.count_nonzero(flux <= -1):
            good &= ~is_placeholder(flux)
        error, measured = without_negative_errors(error, good, length)
        good &= measured
        note = ""
        if units.is_flux_unit(flux_unit):
            flux, error = units.to_flam(wavelength, flux, error, flux_unit)
            good &= np.isfinite(flux)
            kind = "flux"
        elif flux_unit:
            note = units.note_on_unit(flux_unit, kind)

        notes = for_all(len(length), note)
        if not _is_ascending(wavelength, length):
            owner = np.repeat(np.arange(len(length)), length)
            keep = np.isfinite(wavelength) & (wavelength > 0)
            if kind != "flux":  # sorting would hide where one part ends
                flux, error, rescaled = scale_overlaps(
                    owner, wavelength, flux, error, good & keep & (flux > 0)
                )
                notes[rescaled] = "; ".join(filter(None, [note, RESCALED]))
            order = np.lexsort((flux, wavelength, owner))
            order = order[keep[order]]
            wavelength, flux, error, good = wavelength[order], flux[order], error[order], good[order]
            length = np.bincount(owner[keep], minlength=len(length))

        count = len(length)
        spectra = cls(
            wavelength=wavelength,
            flux=flux,
            error=error,
            good=good,
            length=length,
            name=for_all(count, name),
            file=for_all(count, ""),
            kind=for_all(count, kind),
            albedo=np.full(count, albedo, float),
            note=notes,
            problem=for_all(count, ""),
            origin=np.empty(count, object),
        )
        spectra._mask_padding()
        return spectra

    @classmethod
    def unreadable(cls, name: str, file: str, problem: str) -> Spectra:
        """One object without samples, which keeps the place of a file that could not be read."""
        return cls.from_arrays([], [], name=name).with_(file=file, problem=problem)

    @classmethod
    def concatenate(cls, batches: Sequence[Spectra]) -> Spectra:
        """The objects of one or more batches, in order."""
        if len(batches) == 1:
            return batches[0]
        joined = {}
        for field in fields(cls):
            joined[field.name] = np.concatenate([getattr(batch, field.name) for batch in batches])
        return cls(**joined)

    def with_(self, **values: ArrayLike | Origin) -> Spectra:
        """A copy with other per-object values, such as `name` or `albedo`."""
        filled = {}
        for key, value in values.items():
            filled[key] = np.empty_like(getattr(self, key))
            filled[key][:] = value
        return Spectra(**(vars(self) | filled))

    def with_note(self, note: ArrayLike) -> Spectra:
        """A copy with one more caution, for all objects or [objects], after those that they have."""
        notes = []
        for both in zip(self.note, np.full(len(self), note, object), strict=True):
            notes.append("; ".join(filter(None, both)))
        return self.with_(note=np.array(notes, object))

    def __len__(self) -> int:
        return len(self.length)

    def __iter__(self) -> Iterator[Spectra]:
        return self.chunks(samples=0)

    def __getitem__(self, which: int | slice | np.ndarray | list[int]) -> Spectra:
        rows = np.atleast_1d(np.arange(len(self))[which])
        length = self.length[rows]
        # How far each object's samples lie from where they will be.
        shift = self.start[rows] - (np.cumsum(length) - length)
        return self._take(rows, np.arange(length.sum()) + np.repeat(shift, length))

    def __repr__(self) -> str:
        return f"<Spectra of {len(self)} objects: {', '.join(map(str, self.name[:3]))}>"

    @property
    def start(self) -> np.ndarray:
        """Where each object's samples begin, as [objects]."""
        return np.cumsum(self.length) - self.length

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many of each object's samples are `chosen`: from booleans [samples] to [objects]."""
        if chosen.all():
            return self.length.copy()
        counts, has_samples = np.zeros_like(self.length), self.length > 0
        if chosen.any():
            counts[has_samples] = np.add.reduceat(chosen, self.start[has_samples], dtype=counts.dtype)
        return counts

    def chunks(self, samples: int = SAMPLES_AT_ONCE, least_length: int = 1) -> Iterator[Spectra]:
        """Runs of objects that, padded to one length of `least_length` or more, hold about `samples`."""
        bounds = np.concatenate([[0], np.cumsum(self.length)])
        first = 0
        while first < len(self):
            most = samples // max(self.length[first], least_length) + 1
            lengths = self.length[first : first + most].clip(least_length)
            # The size of the run up to each object, when all are padded to the longest so far.
            padded = np.maximum.accumulate(lengths) * np.arange(1, len(lengths) + 1)
            last = first + max(int(np.sum(padded <= samples)), 1)
            yield self._take(slice(first, last), slice(bounds[first], bounds[last]))
            first = last

    def sampled_at(self, bands: np.ndarray) -> np.ndarray:
        """Which objects are photometry in `bands` (Å), as booleans [objects].

        That tells a survey, in whatever file it comes. Fewer than half of the bands may be missing.
        """
        found = (self.length > len(bands) // 2) & (self.length <= len(bands))
        if found.any():
            nearest = bands[np.searchsorted((bands[1:] + bands[:-1]) / 2, self.wavelength)]
            found &= self.count(np.abs(self.wavelength - nearest) > BAND_TOLERANCE) == 0
        return found

    def _take(self, objects: slice | np.ndarray, samples: slice | np.ndarray) -> Spectra:
        taken = {}
        for field in fields(self):
            which = samples if field.name in _PER_SAMPLE else objects
            taken[field.name] = getattr(self, field.name)[which]
        return Spectra(**taken)

    def _mask_padding(self) -> None:
        zero = self.flux == 0
        if not np.count_nonzero(zero):
            return
        zero &= self.good
        start = self.start
        for row in np.flatnonzero(self.count(zero)):
            part = slice(start[row], start[row] + self.length[row])
            self.good[part] &= ~is_padding(self.flux[part], self.good[part])


def _for_each(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`values`, which are the caller's to keep, repeated to `shape` and laid end to end."""
    return (values if values.shape == shape else np.full(shape, values)).ravel()


def _is_ascending(wavelength: np.ndarray, length: np.ndarray) -> bool:
    """Whether each object's wavelengths are positive, finite and rising."""
    rises = wavelength[1:] > wavelength[:-1]
    if len(length) == 1 and len(wavelength):  # as in most files, whose every microsecond counts
        return bool(wavelength[0] > 0 and wavelength[-1] < np.inf and np.count_nonzero(rises) == len(rises))
    ends = np.cumsum(length[length > 0])
    rises[ends[:-1] - 1] = True
    return bool(
        rises.all()
        and (wavelength[ends - length[length > 0]] > 0).all()
        and (wavelength[ends - 1] < np.inf).all()
    )
