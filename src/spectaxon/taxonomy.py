"""Class lists, and how labels are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from spectaxon.errors import SpectaxonError

Notation = Literal["plain", "mk", "luminosity", "tholen"]

GAPS = frozenset({"", "-", "--", "?", "nan", "na", "n/a", "#n/a", "null"})  # how people write "no label"
MK_LETTERS = "OBAFGKM"
ROMAN = ("I", "II", "III", "IV", "V")
MK_END_MARGIN = 2.0  # subclasses: a star beyond a model's range is drawn about this far into it

_SUBTYPE = r"\s*(\d(?:[.,]\d+)?)(?!\d)"
_MK = re.compile(rf"([{MK_LETTERS}])[NC]?{_SUBTYPE}(?:\s*[-/–]\s*([{MK_LETTERS}])?{_SUBTYPE})?")
_SHARE = re.compile(r"([^,=]+)=\s*(\d*\.?\d+)\s*(?:,|$)")
_ROMAN = r"(III|II|IV|I(?:ab|a|b)?|V)(?![IV])"
_LUMINOSITY = re.compile(
    rf"(?:[{MK_LETTERS}][NC]?[-\d.,/ {MK_LETTERS}]*[:pe]?\s*)?{_ROMAN}(?:\s*[-/–]\s*{_ROMAN})?"
)


@dataclass(frozen=True)
class Labels:
    """Labels as a taxonomy reads them, one per object."""

    position: np.ndarray  # index into the classes; O9.5 lies between two; NaN without a label
    accepts: np.ndarray  # [objects, classes]: the answers that count as right
    shares: np.ndarray  # [objects, classes]: what training aims at

    @property
    def index(self) -> np.ndarray:
        """The nearest class of each label."""
        return np.floor(self.position + 0.5).astype(int)


@dataclass(frozen=True, kw_only=True)
class Taxonomy:
    """The classes of one target. With no `classes`, they are still to be taken from the labels."""

    name: str
    classes: list[str]
    keyword: str = ""  # what `--taxonomy` calls it
    notation: Notation = "plain"
    values: list[float] = field(default_factory=list)  # for ordered classes, the number each stands for
    aliases: dict[str, str] = field(default_factory=dict)
    complexes: dict[str, list[str]] = field(default_factory=dict)
    # class -> subclass -> the lowest albedo of that subclass
    albedo_splits: dict[str, dict[str, float]] = field(default_factory=dict)
    # evidence -> class -> the class that stands for it in an object without that evidence
    fallbacks: dict[str, dict[str, str]] = field(default_factory=dict)
    # class -> the slope per µm from which it gains the suffix w
    reddened: dict[str, float] = field(default_factory=dict)
    always_shown: list[str] = field(default_factory=list)  # result columns, empty where a model lacks them

    @property
    def ordered(self) -> bool:
        """Whether the classes lie along a scale, so that a near miss is better than a far one."""
        return bool(self.values)

    @property
    def end_margin(self) -> float:
        """How near to the end of a model's label range an answer may stand for something beyond it."""
        return MK_END_MARGIN if self.notation == "mk" else 0.0

    @property
    def complex_of(self) -> np.ndarray:
        """Each class's complex; a class that is in none stands for itself."""
        listed = {}
        for name, members in self.complexes.items():
            for member in members:
                listed[member] = name
        return np.array([listed.get(name, name) for name in self.classes])

    def value_at(self, position: np.ndarray) -> np.ndarray:
        """The numbers that positions among ordered classes stand for."""
        return np.interp(position, np.arange(len(self.classes)), self.values)

    def is_gap(self, text: str) -> bool:
        """Whether `text` says that an object has no label."""
        return text.strip().lower() in GAPS and text.strip().upper() not in self._index

    def knows(self, text: str) -> bool:
        """Whether `text` is a label in this taxonomy."""
        if not self.classes:
            return not self.is_gap(text)
        return self._find(text) is not None

    def read(self, texts: Sequence[str] | np.ndarray) -> Labels:
        """Parses a label or a gap per object. Anything else raises `SpectaxonError`."""
        distinct, inverse = np.unique(np.asarray(texts, str), return_inverse=True)
        position = np.full(len(distinct), np.nan)
        accepts = np.zeros((len(distinct), len(self.classes)), bool)
        shares = np.zeros(accepts.shape)
        for row, text in enumerate(distinct):
            if not self.is_gap(text):
                position[row], matches = self.parse(text)
                accepts[row, matches] = True
                shares[row] = (
                    self._stated_shares(text) if "=" in text and not self._exact(text) else accepts[row]
                )
        shares /= shares.sum(1, keepdims=True).clip(1e-9)
        return Labels(position[inverse], accepts[inverse], shares[inverse])

    def parse(self, text: str) -> tuple[float, list[int]]:
        """A label's position among the classes, and the classes that match it."""
        found = self._find(text)
        if found is None:
            known = f"{self.classes[0]} to {self.classes[-1]}" if self.ordered else " ".join(self.classes)
            raise SpectaxonError(
                f"the label '{text}' is not in the {self.name} taxonomy ({known}): "
                "correct it, or choose another taxonomy, such as custom"
            )
        return found

    def split_by_albedo(self, classes: np.ndarray, albedo: np.ndarray) -> np.ndarray:
        """Class names, with those that differ only by albedo told apart where it is known."""
        refined = classes
        for name, subclasses in self.albedo_splits.items():
            for subclass, lowest in sorted(subclasses.items(), key=lambda item: item[1]):
                refined = np.where((classes == name) & (albedo > lowest), subclass, refined)
        return refined

    @cached_property
    def _index(self) -> dict[str, int]:
        index = {name.upper(): i for i, name in enumerate(self.classes)}
        for alias, name in self.aliases.items():
            index[alias.upper()] = index[name.upper()]
        return index

    @cached_property
    def _mk_numbers(self) -> list[float]:
        return [mk_number(name) for name in self.classes]

    def _exact(self, text: str) -> list[int]:
        """The class that `text` names, or the classes of a complex written as `S_comp`."""
        written = text.strip().upper()
        label = written if written in self._index else written.rstrip(":? ")  # marks of doubt
        if label in self._index:
            return [self._index[label]]
        members = self.complexes.get(label.removesuffix("_COMP"), []) if label.endswith("_COMP") else []
        return [self._index[member.upper()] for member in sorted(members, key=lambda name: name != label[0])]

    def _stated_shares(self, text: str) -> np.ndarray:
        shares = np.zeros(len(self.classes))
        for name, share in _SHARE.findall(text):
            shares[self._exact(name)] += float(share)
        return shares

    def _find(self, text: str) -> tuple[float, list[int]] | None:
        if matches := self._exact(text):
            return matches[0], matches
        label = text.strip().upper().rstrip(":? ")
        if self.notation == "plain":
            # `S,Sr` is either class. `S=0.7,Q=0.3` is the first, with how sure that is.
            names = [name for name, _ in _SHARE.findall(label)] or label.split(",")
            parts = [self._exact(name) for name in names]
            if all(parts):
                return parts[0][0], parts[0] if "=" in label else [index for part in parts for index in part]
        if self.notation == "mk":
            numbers = self._mk_numbers
            position = np.interp(mk_number(text), numbers, range(len(numbers)), np.nan, np.nan)
            if np.isfinite(position):
                return float(position), [int(np.floor(position)), int(np.ceil(position))]
        if self.notation == "luminosity" and np.isfinite(number := luminosity_number(text)):
            nearest = [self._index.get(ROMAN[int(side(number)) - 1]) for side in (np.floor, np.ceil)]
            if None not in nearest:
                return float(nearest[0] or 0), [index or 0 for index in nearest]
        if self.notation == "tholen":
            # Compound labels list the classes that fit, best first; U notes an unusual spectrum.
            letters = label.replace("U", "")
            if letters and set(letters) <= set(self._index):
                return self._index[letters[0]], [self._index[letter] for letter in letters]
        return None


def mk_number(text: str) -> float:
    """An MK type as a number, with O0 = 0 and B0 = 10; the middle of a range such as B5-7; or NaN."""
    # A small d or g in front is an old luminosity class; a capital D is a white dwarf.
    match = _MK.match(re.sub("^[dg](?=[A-Z])", "", text.strip()).upper())
    if not match:
        return np.nan
    first = 10 * MK_LETTERS.index(match[1]) + float(match[2].replace(",", "."))
    if not match[4]:
        return first
    last = 10 * MK_LETTERS.index(match[3] or match[1]) + float(match[4].replace(",", "."))
    return (first + last) / 2


def mk_name(number: float) -> str:
    """The MK type of a number, to a tenth of a subclass: B2.5 for 12.5."""
    letter, subclass = divmod(round(number, 1), 10)
    return f"{MK_LETTERS[int(letter)]}{subclass:.3g}"


def luminosity_number(text: str) -> float:
    """The luminosity class in an MK type, or alone: 1 for Ia or Ib, 3.5 for III-IV, 5 for V; or NaN."""
    match = _LUMINOSITY.match(text.strip())
    if not match:
        return np.nan
    ends = [ROMAN.index(numeral.rstrip("ab")) + 1 for numeral in match.groups() if numeral]
    return sum(ends) / len(ends)
