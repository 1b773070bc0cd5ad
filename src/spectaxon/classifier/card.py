"""What a model was made from, what it can judge, and how well it did."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from spectaxon.arrays import are_equal
from spectaxon.instruments.registry import INSTRUMENTS
from spectaxon.models.heads.head import FOREIGN
from spectaxon.spectrum import Kind, Spectra

Choice = Literal["by_default", "by_taxonomy", "by_name"]

MOST_BANDS = 20  # an instrument with no more gives photometry, which calls for a model of its own
UNUSED_RANGE_COST = 0.15  # so that of two models that cover a spectrum about equally, the narrower wins


@dataclass(kw_only=True)
class Domain:
    """The spectra that a model can judge. Choosing a model and declining an object both read it."""

    kind: Kind = ""  # of the training spectra; empty if they did not say
    range: list[float]  # Å
    instrument: str = ""  # in whose bands the training spectra are
    taxonomy: str = ""
    keyword: str = ""  # what `--taxonomy` calls it
    label_ranges: dict[str, list[float]] = field(default_factory=dict)  # by target: lowest and highest
    rough: bool = False  # the training spectra themselves look like noise, as unresolved lines do

    def other_scales(self, instruments: np.ndarray) -> dict[str, tuple[str, np.ndarray]]:
        """The objects that are on another flux scale than the model, given each one's instrument.

        Maps a reason to the instrument whose model they need instead, and to which objects they are.
        """
        if self.instrument in INSTRUMENTS and INSTRUMENTS[self.instrument].own_scale:
            reason = f"not {self.instrument} data, the only kind this model knows"
            return {reason: ("", ~are_equal(instruments, self.instrument))}
        reasons = {}
        for name, instrument in INSTRUMENTS.items():
            if instrument.own_scale:
                reasons[f"{name} is not on the ground-based scale"] = (name, are_equal(instruments, name))
        return reasons

    def other_kinds(self, spectra: Spectra) -> dict[str, np.ndarray]:
        """Maps a reason to the objects whose files state another kind of spectrum than the model's."""
        if not self.kind:
            return {}
        other = "flux" if self.kind == "reflectance" else "reflectance"
        return {f"{FOREIGN}: a {other}, not a {self.kind}": are_equal(spectra.kind, other)}

    def suitability(self, kinds: np.ndarray, instruments: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """Higher for the objects that the model suits better, and −∞ where it does not suit at all.

        Each object has a kind, an instrument or none, and in `spans` [objects, 2] its range in Å.
        """
        (first, last), ends = np.log(self.range), np.log(spans)
        overlap = np.minimum(ends[:, 1], last) - np.maximum(ends[:, 0], first)
        suits = (kinds == self.kind) & (overlap > 0)
        score = np.where(suits, overlap - UNUSED_RANGE_COST * (last - first), -np.inf)
        instrument = INSTRUMENTS.get(self.instrument)
        if not instrument or instrument.bands is None or len(instrument.bands) > MOST_BANDS:
            return score
        # For other data it is the last resort.
        otherwise = -np.inf if instrument.own_scale else score - 100
        return np.where(instruments == self.instrument, np.inf, otherwise)


@dataclass(kw_only=True)
class Card:
    """A model's `domain`, its `credits`, its data's `terms` and its `scores`."""

    domain: Domain
    usual_distances: list[float] = field(default_factory=list)  # from each class's mean, for `misfit`
    chosen: Choice = "by_name"  # how `classify` comes to use a shipped model
    weighs_errors: bool = False  # stated errors lower its probabilities
    simulated: bool = False
    finished: bool = True
    credits: str = ""
    terms: str = ""  # of its training data
    scores: dict[str, Any] = field(default_factory=dict)
    augment: dict[str, Any] | None = None  # as it was trained with; fine-tuning goes on with it

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Card:
        """The card that a checkpoint holds as primitive values."""
        others = dict(options)
        return cls(domain=Domain(**others.pop("domain")), **others)

    @property
    def cautions(self) -> list[str]:
        """What every answer of this model is flagged with."""
        cautions = []
        if self.simulated:
            cautions.append("trained on simulated spectra")
        if not self.finished:
            cautions.append("the model's training was not finished")
        return cautions
