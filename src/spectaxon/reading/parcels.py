"""Many files to pickled exposures, by worker processes where that is faster."""

import logging
import pickle
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from spectaxon.errors import SpectaxonError
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import ReadOptions
from spectaxon.io.contents import NotASpectrum
from spectaxon.processes import in_workers, worker_count
from spectaxon.reading.formats import read_file, stem
from spectaxon.reading.progress import progress
from spectaxon.spectrum import Spectra

log = logging.getLogger(__name__)

FILES_FOR_WORKERS = 1000  # fewer are read sooner than worker processes start
FILES_PER_SHARE = 128


class Parcel(NamedTuple):
    """A pickled `Exposure`, with the fields that it is grouped by."""

    target: Hashable
    image: Hashable
    data: bytes


Share = tuple[list[Parcel], list[str]]  # with why other files were passed over


@contextmanager
def read_parcels(files: dict[Path, bool], stated: ReadOptions) -> Iterator[Iterator[Parcel]]:
    """In the files' order. Any workers start at once, and stop with the `with` block."""
    listing = [(str(path), named) for path, named in files.items()]
    if len(files) < FILES_FOR_WORKERS:
        yield _unpacked((_read_share("", [file], stated) for file in listing), len(files), 1)
        return
    here, starts = str(Path.cwd()), range(0, len(files), FILES_PER_SHARE)
    tasks = [(here, listing[start : start + FILES_PER_SHARE], stated) for start in starts]
    with in_workers(_read_share, tasks, worker_count()) as shares:
        yield _unpacked(shares, len(files), FILES_PER_SHARE)


def _unpacked(shares: Iterator[Share], files: int, per_share: int) -> Iterator[Parcel]:
    for parcels, passed_over in progress(shares, files, "Reading", "file", per_share):
        for reason in passed_over:
            log.info("Passed over %s", reason)
        yield from parcels


def _read_share(here: str, files: list[tuple[str, bool]], stated: ReadOptions) -> Share:
    exposures, passed_over = [], []
    for file, named in files:
        path = Path(here, file)
        try:
            exposures += read_file(path, stated, file)
        except SpectaxonError as error:
            if isinstance(error, NotASpectrum) and not named:
                passed_over.append(f"{file}: {error}")
            else:
                exposures.append(Exposure(Spectra.unreadable(stem(path), file, str(error))))

    parcels = []
    for stands_alone, run in groupby(exposures, lambda each: each.target is None and each.image is None):
        together = list(run)
        if stands_alone:  # these travel as one, which is many times faster
            together = [Exposure(Spectra.concatenate([each.spectra for each in together]))]
        parcels += [Parcel(each.target, each.image, pickle.dumps(each)) for each in together]
    return parcels, passed_over
