"""Files and folders to batches of spectra, with each object's exposures merged."""

import logging
import pickle
from collections.abc import Hashable, Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from spectaxon.errors import SpectaxonError, checks_keywords
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import ReadOptions
from spectaxon.io.contents import NotASpectrum
from spectaxon.reading import merging
from spectaxon.reading.folders import Paths, find_files
from spectaxon.reading.formats import read_file, stem
from spectaxon.reading.lists import lists_among, read_list
from spectaxon.reading.progress import progress
from spectaxon.spectrum import Spectra

log = logging.getLogger(__name__)

FILES_FOR_WORKERS = 1000  # fewer are read sooner than worker processes start
SAMPLES_PER_BATCH = 2**19


class _Pickled(NamedTuple):
    """An exposure ready for the spool, with the fields that it is grouped by."""

    target: Hashable
    image: Hashable
    data: bytes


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
    """`read`, a batch at a time, for `files` as `find_files` returns them.

    Exposures wait on disk until all of their object's have been seen.
    """
    lists, files = lists_among(files)
    for entries in lists:
        yield from read_list(entries, stated, merge)
    if lists and not files:
        return
    with SpooledTemporaryFile(max_size=2**26) as spool:
        objects: dict[Hashable, list[int]] = {}
        for in_file in progress(_read_all(files, stated), len(files), "Reading", "file"):
            for pickled in in_file:
                offset = spool.tell()
                spool.write(pickled.data)
                objects.setdefault(_grouping_key(pickled, offset, merge), []).append(offset)
        if not objects:
            raise SpectaxonError("no spectra found: there are only tables of labels or results")

        def unspool(offset: int) -> Exposure:
            spool.seek(offset)
            return pickle.load(spool)  # written just above, never by anyone else

        batch: list[Spectra] = []
        samples = 0
        for offsets in progress(iter(objects.values()), len(objects), "Processing", "object"):
            exposures = [unspool(offset) for offset in offsets]
            batch.append(exposures[0].spectra if len(offsets) == 1 else merging.merge(exposures))
            samples += len(batch[-1].flux)
            if samples > SAMPLES_PER_BATCH:
                yield Spectra.concatenate(batch)
                batch, samples = [], 0
        if batch:
            yield Spectra.concatenate(batch)


def _grouping_key(exposure: _Pickled, offset: int, merge: bool) -> Hashable:
    """Equal for the exposures that become one object."""
    if merge and exposure.target is not None:
        return exposure.target
    if exposure.image is not None:  # copies of one exposure count once, even without merging
        return exposure.image
    return offset  # no other exposure has it


def _read_all(files: dict[Path, bool], stated: ReadOptions) -> Iterator[list[_Pickled]]:
    if len(files) < FILES_FOR_WORKERS:
        return (_read_one(Path(), path, named, stated) for path, named in files.items())
    from joblib import Parallel, cpu_count, delayed

    workers = Parallel(min(cpu_count(), 16), return_as="generator", batch_size=64)
    return workers(delayed(_read_one)(Path.cwd(), path, named, stated) for path, named in files.items())


def _read_one(here: Path, path: Path, named: bool, stated: ReadOptions) -> list[_Pickled]:
    """Workers outlive a call, so they are told where the caller stands."""
    try:
        exposures = read_file(here / path, stated, shown=path)
    except SpectaxonError as error:
        if isinstance(error, NotASpectrum) and not named:
            log.info("Passed over %s: %s", path, error)
            return []
        exposures = [Exposure(Spectra.unreadable(stem(path), str(path), str(error)))]
    return [_Pickled(exposure.target, exposure.image, pickle.dumps(exposure)) for exposure in exposures]
