"""A labels file: `file` and `class`, and optionally `name` and `split`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.cells import SEPARATORS, split, to_lines
from spectaxon.io.columns import UnitOverrides, plain
from spectaxon.io.contents import read_bytes, to_text
from spectaxon.reading.formats import read_file, stem
from spectaxon.reading.merging import merge
from spectaxon.reading.stream import progress
from spectaxon.spectrum import Spectra
from spectaxon.taxonomy import Labels, Taxonomy

SPLITS = {"": "", "train": "train", "training": "train", "test": "test", "testing": "test"}


@dataclass(frozen=True)
class Labelled:
    spectra: Spectra
    labels: Labels

    def __len__(self) -> int:
        return len(self.spectra)

    def __getitem__(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.spectra[rows], self.labels[rows])


@dataclass(frozen=True)
class Entry:
    file: Path
    name: str
    label: str
    split: str


def read_entries(path: Path, taxonomy: Taxonomy) -> list[Entry]:
    try:
        lines = to_lines(to_text(read_bytes(path)))
    except SpectaxonError as error:
        raise SpectaxonError(f"the labels file {path}: {error}") from None
    top, separator, names = _header(path, lines)
    entries = []
    for number, cells in enumerate(split(lines[top + 1 :], separator), top + 2):
        row = dict(zip(names, cells, strict=False))
        if not any(cells) or cells[0].startswith("#") or list(map(plain, cells)) == names:
            continue
        try:
            entries.append(_entry(row, path.parent, taxonomy))
        except SpectaxonError as error:
            raise SpectaxonError(f"{path}, line {number}: {error}") from None
    if not entries:
        raise SpectaxonError(f"the labels file {path} has no rows")
    return entries


def read_labelled(entries: list[Entry], taxonomy: Taxonomy, stated: UnitOverrides) -> Labelled:
    """The spectra that `entries` list, with the rows of one name merged."""
    objects: dict[str | Path, list[Entry]] = {}
    for entry in entries:
        objects.setdefault(entry.name or entry.file.resolve(), []).append(entry)
    catalogues: dict[Path, Spectra] = {}
    spectra = []
    for rows in progress(iter(objects.values()), len(objects), "Reading", "object"):
        if len({(taxonomy.parse(row.label)[0], row.split) for row in rows}) > 1:
            name = rows[0].name or rows[0].file
            raise SpectaxonError(f"the rows of {name} differ in class or split: make them agree")
        exposures = [_exposure(row, stated, catalogues) for row in dict.fromkeys(rows)]
        unread = [exposure.spectra for exposure in exposures if exposure.spectra.problem[0]]
        merged = unread[0] if unread else merge(exposures)
        spectra.append(merged.with_(name=rows[0].name) if rows[0].name else merged)
    return Labelled(Spectra.concatenate(spectra), taxonomy.read([rows[0].label for rows in objects.values()]))


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for top, line in enumerate(lines[:100]):
        for separator in SEPARATORS:
            names = [plain(cell) for cell in next(split([line], separator))]
            if {"file", "class"} <= set(names):
                if twice := [name for name in ("file", "class", "name", "split") if names.count(name) > 1]:
                    raise SpectaxonError(f"the labels file {path} has two '{twice[0]}' columns: remove one")
                return top, separator, names
    raise SpectaxonError(f"the labels file {path} needs a header with the columns 'file' and 'class'")


def _entry(row: dict[str, str], folder: Path, taxonomy: Taxonomy) -> Entry:
    if not row.get("file") or not row.get("class"):
        raise SpectaxonError("the row needs both a file and a class: complete it or remove it")
    taxonomy.parse(row["class"])
    if (part := row.get("split", "").lower()) not in SPLITS:
        raise SpectaxonError(f"the split '{row['split']}' must be train or test")
    file = folder / Path(row["file"].replace("\\", "/")).expanduser()
    return Entry(file, " ".join(row.get("name", "").split()), row["class"], SPLITS[part])


def _exposure(entry: Entry, stated: UnitOverrides, catalogues: dict[Path, Spectra]) -> Exposure:
    """From a file of several objects, the one with the entry's name."""
    try:
        if entry.file not in catalogues:
            exposures = read_file(entry.file, stated)
            exposure = min(exposures, key=lambda exposure: exposure.small_aperture)
            if len(exposure.spectra) == 1:
                return exposure
            catalogues[entry.file] = exposure.spectra
        catalogue = catalogues[entry.file]
        if not (found := np.flatnonzero(catalogue.name == entry.name)).size:
            raise SpectaxonError(f"holds several objects: give one's name, such as '{catalogue.name[0]}'")
        return Exposure(catalogue[found[:1]])
    except SpectaxonError as error:
        return Exposure(Spectra.unreadable(stem(entry.file), str(entry.file), str(error)))
