"""Files and folders to batches of spectra, with each object's exposures merged."""

import logging
import pickle
from collections.abc import Hashable, Iterator
from itertools import chain, groupby, islice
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
FILES_PER_SHARE, SHARES_AHEAD = 64, 64
SAMPLES_PER_BATCH = 2**17  # few, so that classifying keeps up with reading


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

    Worker processes start on many files at once, so the caller can do other things before it asks for a
    batch. Exposures wait on disk until all of their object's have been seen.
    """
    lists, files = lists_among(files)
    listed = (spectra for entries in lists for spectra in read_list(entries, stated, merge))
    if lists and not files:
        return listed
    shares = progress(_read_all(files, stated), len(files), "Reading", "file", _files_per_share(len(files)))
    return chain(listed, _in_batches(_objects(shares, merge)))


def _objects(shares: Iterator[list[_Pickled]], merge: bool) -> Iterator[Spectra]:
    """In the order of their first files."""
    with SpooledTemporaryFile(max_size=2**26) as spool:
        waiting: dict[Hashable, list[int]] = {}
        for pickled in chain.from_iterable(shares):
            offset = spool.tell()
            key = _grouping_key(pickled, merge)
            if key is None and not waiting:
                yield pickle.loads(pickled.data).spectra  # made just now, never by anyone else
            else:
                spool.write(pickled.data)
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


def _grouping_key(exposure: _Pickled, merge: bool) -> Hashable:
    """Equal for the exposures that become one object. None for one that joins no other."""
    if merge and exposure.target is not None:
        return exposure.target
    return exposure.image  # copies of one exposure count once, even without merging


def _files_per_share(files: int) -> int:
    return 1 if files < FILES_FOR_WORKERS else FILES_PER_SHARE


def _read_all(files: dict[Path, bool], stated: ReadOptions) -> Iterator[list[_Pickled]]:
    listing, size = [(str(path), named) for path, named in files.items()], _files_per_share(len(files))
    shares = [listing[start : start + size] for start in range(0, len(listing), size)]
    if len(files) < FILES_FOR_WORKERS:
        return (_read_share("", share, stated) for share in shares)
    from joblib import Parallel, cpu_count, delayed

    workers = Parallel(min(cpu_count(), 16), return_as="generator", batch_size=1, pre_dispatch=SHARES_AHEAD)
    return workers(delayed(_read_share)(str(Path.cwd()), share, stated) for share in shares)


def _read_share(here: str, files: list[tuple[str, bool]], stated: ReadOptions) -> list[_Pickled]:
    """Workers outlive a call, so they are told where the caller stands."""
    exposures = []
    for file, named in files:
        exposures += _read_one(Path(here, file), file, named, stated)
    pickled = []
    for stands_alone, run in groupby(exposures, lambda each: each.target is None and each.image is None):
        parcels = list(run)
        if stands_alone:  # these travel together, which is many times faster
            parcels = [Exposure(Spectra.concatenate([each.spectra for each in parcels]))]
        pickled += [_Pickled(each.target, each.image, pickle.dumps(each)) for each in parcels]
    return pickled


def _read_one(path: Path, shown: str, named: bool, stated: ReadOptions) -> list[Exposure]:
    try:
        return read_file(path, stated, shown)
    except SpectaxonError as error:
        if isinstance(error, NotASpectrum) and not named:
            log.info("Passed over %s: %s", shown, error)
            return []
        return [Exposure(Spectra.unreadable(stem(path), shown, str(error)))]
