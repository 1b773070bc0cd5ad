"""Files and folders to batches of spectra, with each object's exposures merged."""

import logging
import pickle
from collections.abc import Hashable, Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile

from tqdm import tqdm

from spectaxon.errors import SpectaxonError, checks_keywords
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import UnitOverrides
from spectaxon.io.contents import NotASpectrum
from spectaxon.reading import merging
from spectaxon.reading.folders import Paths, find_files
from spectaxon.reading.formats import read_file, stem
from spectaxon.spectrum import Spectra

log = logging.getLogger(__name__)

FILES_FOR_WORKERS = 1000  # fewer are read sooner than worker processes start
SAMPLES_PER_BATCH = 2**19


@checks_keywords
def read(paths: Paths, *, merge: bool = True, wavelength_unit: str = "", flux_unit: str = "") -> Spectra:
    """Every spectrum in some files and folders. A file that cannot be read is an object with a `problem`."""
    stated = UnitOverrides(str(wavelength_unit), str(flux_unit))
    return Spectra.concatenate(list(stream(find_files(paths), stated, merge=merge)))


def stream(files: dict[Path, bool], stated: UnitOverrides, *, merge: bool = True) -> Iterator[Spectra]:
    """`read`, a batch at a time. Exposures wait on disk until all of their object's have been seen."""
    with SpooledTemporaryFile(max_size=2**26) as spool:
        objects: dict[Hashable, list[int]] = {}
        for exposures in progress(_read_all(files, stated), len(files), "Reading", "file"):
            for identity, pickled in exposures:
                key = (merge and identity[0]) or identity[1] or spool.tell()
                objects.setdefault(key, []).append(spool.tell())
                spool.write(pickled)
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
            if (samples := samples + len(batch[-1].flux)) > SAMPLES_PER_BATCH:
                yield Spectra.concatenate(batch)
                batch, samples = [], 0
        if batch:
            yield Spectra.concatenate(batch)


def progress(items: Iterator, total: int, title: str, unit: str) -> Iterator:
    """A bar, on a terminal and for long work only."""
    return iter(tqdm(items, title, total, unit=unit, delay=1, leave=False, disable=None))


def _read_all(files: dict[Path, bool], stated: UnitOverrides) -> Iterator[list[tuple[tuple, bytes]]]:
    if len(files) < FILES_FOR_WORKERS:
        return (_read_one(Path(), path, named, stated) for path, named in files.items())
    from joblib import Parallel, cpu_count, delayed

    workers = Parallel(min(cpu_count(), 16), return_as="generator", batch_size=64)
    return workers(delayed(_read_one)(Path.cwd(), path, named, stated) for path, named in files.items())


def _read_one(here: Path, path: Path, named: bool, stated: UnitOverrides) -> list[tuple[tuple, bytes]]:
    """Workers outlive a call, so they are told where the caller stands."""
    try:
        exposures = read_file(here / path, stated, shown=path)
    except SpectaxonError as error:
        if isinstance(error, NotASpectrum) and not named:
            log.info("Passed over %s: %s", path, error)
            return []
        exposures = [Exposure(Spectra.unreadable(stem(path), str(path), str(error)))]
    return [((exposure.target, exposure.image), pickle.dumps(exposure)) for exposure in exposures]
