"""Class lists, and how labels are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from spectaxon.errors import SpectaxonError

_SUBTYPE = r"\s*(\d(?:[.,]\d+)?)(?!\d)"
_MK = re.compile(rf"([OBAFGKM])[NC]?{_SUBTYPE}(?:\s*[-/–]\s*([OBAFGKM])?{_SUBTYPE})?")


@dataclass(frozen=True)
class Labels:
    text: np.ndarray  # as written
    position: np.ndarray  # index into the classes; O9.5 lies between two
    accepts: np.ndarray  # [objects, classes]: the answers that count as right

    def __getitem__(self, rows: np.ndarray) -> "Labels":
        return Labels(self.text[rows], self.position[rows], self.accepts[rows])

    @property
    def index(self) -> np.ndarray:
        return np.floor(self.position + 0.5).astype(int)


@dataclass(frozen=True, kw_only=True)
class Taxonomy:
    name: str
    classes: list[str]
    notation: Literal["plain", "mk", "tholen"] = "plain"
    aliases: dict[str, str] = field(default_factory=dict)
    complexes: dict[str, list[str]] = field(default_factory=dict)
    # class -> subclass -> the lowest albedo of that subclass
    albedo_splits: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def ordered(self) -> bool:
        return self.notation == "mk"

    @property
    def complex_of(self) -> np.ndarray:
        """Each class's complex; a class that is in none stands for itself."""
        listed = {member: name for name, members in self.complexes.items() for member in members}
        return np.array([listed.get(name, name) for name in self.classes])

    def read(self, texts: Sequence[str] | np.ndarray) -> Labels:
        parsed = {text: self.parse(text) for text in set(texts)}
        accepts = np.zeros((len(texts), len(self.classes)), bool)
        for row, text in enumerate(texts):
            accepts[row, parsed[text][1]] = True
        return Labels(np.array(texts, str), np.array([parsed[text][0] for text in texts], float), accepts)

    def knows(self, text: str) -> bool:
        try:
            self.parse(text)
        except SpectaxonError:
            return False
        return True

    def parse(self, text: str) -> tuple[float, list[int]]:
        """A label's position among the classes, and the classes that match it."""
        index = {name.upper(): i for i, name in enumerate(self.classes)}
        index |= {alias.upper(): index[name.upper()] for alias, name in self.aliases.items()}
        label = text.strip().upper().rstrip(":? ")
        if label in index:
            return index[label], [index[label]]
        # A small d or g in front is an old luminosity class; a capital D is a white dwarf.
        if self.notation == "mk" and (match := _MK.match(re.sub("^[dg](?=[A-Z])", "", text.strip()).upper())):
            ends = [(match[1], match[2]), (match[3] or match[1], match[4] or match[2])]
            places = [index.get(f"{a}0", np.nan) + float(b.replace(",", ".")) for a, b in ends]
            if (position := sum(places) / 2) <= len(self.classes) - 1:
                return position, [int(np.floor(position)), int(np.ceil(position))]
        # Tholen's compound labels list the classes that fit, best first; U notes an unusual spectrum.
        if self.notation == "tholen" and (letters := label.replace("U", "")) and set(letters) <= set(index):
            return index[letters[0]], [index[letter] for letter in letters]
        known = f"{self.classes[0]} to {self.classes[-1]}" if self.ordered else " ".join(self.classes)
        raise SpectaxonError(
            f"the label '{text}' is not in the {self.name} taxonomy ({known}): "
            "correct it, or choose another taxonomy"
        )

    def split_by_albedo(self, classes: np.ndarray, albedo: np.ndarray) -> np.ndarray:
        refined = classes
        for name, subclasses in self.albedo_splits.items():
            for subclass, lowest in sorted(subclasses.items(), key=lambda item: item[1]):
                refined = np.where((classes == name) & (albedo > lowest), subclass, refined)
        return refined
