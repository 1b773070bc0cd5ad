"""Spectra with their labels, and reading those that a labels file lists."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import ReadOptions
from spectaxon.reading.copies import name_key, same_object
from spectaxon.reading.formats import read_file, stem
from spectaxon.reading.labels import Entry
from spectaxon.reading.merging import merge
from spectaxon.reading.progress import progress
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Taxonomy


@dataclass(frozen=True)
class Labelled:
    """`spectra`, and for each target a label per spectrum, as text that is empty in a gap."""

    spectra: Spectra
    labels: dict[str, np.ndarray]
    group: np.ndarray  # equal for copies of one object

    @classmethod
    def distinct(cls, spectra: Spectra, classes: list[str] | np.ndarray) -> Labelled:
        """Spectra that are all of different objects, with the one target `class`."""
        return cls(spectra, {"class": np.array(classes, str)}, np.arange(len(spectra)))

    def __len__(self) -> int:
        return len(self.spectra)

    def __getitem__(self, rows: np.ndarray) -> Labelled:
        labels = {target: column[rows] for target, column in self.labels.items()}
        return Labelled(self.spectra[rows], labels, self.group[rows])

    def join(self, other: Labelled) -> Labelled:
        """These objects and then the `other` ones, which are not copies of these.

        Missing targets are gaps.
        """
        labels = {}
        for target in self.labels | other.labels:
            labels[target] = np.concatenate(
                [part.labels.get(target, np.full(len(part), "")) for part in (self, other)]
            )
        groups = np.concatenate([self.group, other.group + self.group.max() + 1])
        return Labelled(Spectra.concatenate([self.spectra, other.spectra]), labels, groups)

    @property
    def has_label(self) -> np.ndarray:
        """Which objects have a label for any target."""
        return np.any([column != "" for column in self.labels.values()], 0)


def read_labelled(
    entries: list[Entry], targets: Mapping[str, Taxonomy | None], units: ReadOptions
) -> tuple[Labelled, np.ndarray]:
    """The objects that `entries` list, with the rows of one name merged; and each object's split."""
    objects: dict[str | Path, list[Entry]] = {}
    for entry in entries:
        objects.setdefault(entry.name or entry.file.resolve(), []).append(entry)

    catalogues: dict[Path, Spectra] = {}
    spectra, identities, splits = [], [], []
    labels: dict[str, list[str]] = {target: [] for target in entries[0].labels}
    for rows in progress(iter(objects.values()), len(objects), "Reading", "object"):
        name = rows[0].name
        splits.append(_common_split(rows))
        for target, column in labels.items():
            column.append(_common_label(rows, target, targets[target]))
        by_file = {row.file: row for row in rows}
        exposures = [_exposure(row, units, catalogues) for row in by_file.values()]
        unread = [exposure.spectra for exposure in exposures if exposure.spectra.problem[0]]
        merged = unread[0] if unread else merge(exposures)
        albedos = [row.albedo for row in rows if row.albedo > 0]
        if albedos:
            merged = merged.with_(albedo=np.median(albedos))
        spectra.append(merged.with_(name=name) if name else merged)
        identities.append([name_key(name), *(exposure.target for exposure in exposures)])

    together = Spectra.concatenate(spectra)
    texts = {target: np.array(column, str) for target, column in labels.items()}
    return Labelled(together, texts, same_object(together, identities)), np.array(splits)


def _common_split(rows: list[Entry]) -> str:
    splits = {row.split or "train" for row in rows}
    if len(splits) > 1:
        raise in_two_sets(str(rows[0].name or rows[0].file), splits)
    return splits.pop()


def in_two_sets(name: str, splits: set[str]) -> SpectaxonError:
    """The error for an object that would be both learned from and scored."""
    first, second = sorted(splits, key=["train", "validation", "test"].index)[:2]
    return SpectaxonError(
        f"{name} is in both the {first.replace('train', 'training')} and the {second} set: keep one"
    )


def _common_label(rows: list[Entry], target: str, taxonomy: Taxonomy | None) -> str:
    texts = [row.labels[target] for row in rows if row.labels[target]]
    meanings: set[float | str] = set()
    for text in texts:
        meanings.add(
            taxonomy.parse(text)[0]
            if taxonomy and taxonomy.classes and taxonomy.knows(text)
            else text.upper()
        )
    if len(meanings) > 1:
        raise SpectaxonError(
            f"the rows of {rows[0].name or rows[0].file} differ in {target}: make them agree"
        )
    return texts[0] if texts else ""


def _exposure(entry: Entry, units: ReadOptions, catalogues: dict[Path, Spectra]) -> Exposure:
    """From a file of several objects, the one with the entry's name."""
    try:
        if entry.file not in catalogues:
            exposures = read_file(entry.file, units)
            large = [exposure for exposure in exposures if not exposure.small_aperture] or exposures
            if len(large) == 1 and len(large[0].spectra) == 1:
                return large[0]
            if large[0].target and all(exposure.target == large[0].target for exposure in large):
                return replace(large[0], spectra=merge(large), image=None)
            catalogues[entry.file] = Spectra.concatenate([exposure.spectra for exposure in large])
        catalogue = catalogues[entry.file]
        found = np.flatnonzero(catalogue.name == entry.name)
        if not found.size:
            raise SpectaxonError(f"holds several objects: give one's name, such as '{catalogue.name[0]}'")
        return Exposure(merge([Exposure(one) for one in catalogue[found]]))
    except SpectaxonError as error:
        return Exposure(Spectra.unreadable(stem(entry.file), str(entry.file), str(error)))
