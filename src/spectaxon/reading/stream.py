"""Files and folders to batches of spectra, with each object's exposures merged."""

import pickle
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile

from spectaxon.errors import SpectaxonError, checks_keywords
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import ReadOptions
from spectaxon.reading import merging
from spectaxon.reading.folders import Paths, find_files
from spectaxon.reading.lists import lists_among, read_list
from spectaxon.reading.parcels import Parcel, read_parcels
from spectaxon.reading.progress import progress
from spectaxon.spectrum import Spectra

SAMPLES_PER_BATCH = 2**17  # few, so that classifying keeps up with reading


@checks_keywords
def read(
    paths: Paths, *, merge: bool = True, wavelength_unit: str = "", flux_unit: str = "", columns: str = ""
) -> Spectra:
    """Every spectrum in some files and folders. Formats are told from the contents, not from the names.

    Args:
        paths: A file or a folder, or several. Folders are searched with their subfolders.
        merge: Whether exposures whose headers name the same target become one spectrum.
        wavelength_unit: Such as "nm". It beats the files' own; with neither, the range decides.
        flux_unit: Such as "Jy" or "ABmag". It beats the files' own.
        columns: What a table's columns hold, in order, such as "wavelength,skip,reflectance,error".

    Returns:
        The objects, in the order of their files. A file that cannot be read is an object without samples,
        whose `problem` says why.

    Example:
        >>> spectra = spectaxon.read(["night1/", "vesta.txt"], wavelength_unit="um")
        >>> readable = spectra[spectra.problem == ""]
    """
    stated = ReadOptions(str(wavelength_unit), str(flux_unit), str(columns))
    return Spectra.concatenate(list(stream(find_files(paths), stated, merge=merge)))


def stream(files: dict[Path, bool], stated: ReadOptions, *, merge: bool = True) -> Iterator[Spectra]:
    """`read`, a batch at a time, for `files` as `find_files` returns them."""
    with started_stream(files, stated, merge=merge) as batches:
        yield from batches


@contextmanager
def started_stream(
    files: dict[Path, bool], stated: ReadOptions, *, merge: bool
) -> Iterator[Iterator[Spectra]]:
    """As `stream`. Workers begin on many files at once, while the caller does other things."""
    lists, files = lists_among(files)
    listed = (spectra for entries in lists for spectra in read_list(entries, stated, merge))
    with read_parcels(files, stated) as parcels:
        yield listed if lists and not files else chain(listed, _in_batches(_objects(parcels, merge)))


def _objects(parcels: Iterator[Parcel], merge: bool) -> Iterator[Spectra]:
    """In the order of their first files.

    Exposures wait on disk until all of their object's have been seen.
    """
    with SpooledTemporaryFile(max_size=2**26) as spool:
        waiting: dict[Hashable, list[int]] = {}
        for parcel in parcels:
            offset = spool.tell()
            key = _grouping_key(parcel, merge)
            if key is None and not waiting:
                yield pickle.loads(parcel.data).spectra  # made just now, never by anyone else
            else:
                spool.write(parcel.data)
                waiting.setdefault(offset if key is None else key, []).append(offset)

        def unspool(offset: int) -> Exposure:
            spool.seek(offset)
            return pickle.load(spool)

        for offsets in progress(iter(waiting.values()), len(waiting), "Processing", "object"):
            exposures = [unspool(offset) for offset in offsets]
            yield exposures[0].spectra if len(offsets) == 1 else merging.merge(exposures)


def _in_batches(parts: Iterator[Spectra]) -> Iterator[Spectra]:
    batch, samples = list(islice(parts, 1)), 0
    if not batch:
        raise SpectaxonError("no spectra found: there are only tables of labels or results")
    for part in parts:
        samples += len(batch[-1].flux)
        if samples + len(part.flux) > SAMPLES_PER_BATCH:
            yield Spectra.concatenate(batch)
            batch, samples = [], 0
        batch.append(part)
    yield Spectra.concatenate(batch)


def _grouping_key(exposure: Parcel, merge: bool) -> Hashable:
    """Equal for the exposures that become one object. None for one that joins no other."""
    if merge and exposure.target is not None:
        return exposure.target
    return exposure.image  # copies of one exposure count once, even without merging
