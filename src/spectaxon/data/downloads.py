"""Where the data sets come from, and fetching them into the data folder."""

import csv
import errno
import gzip
import logging
import re
import sys
import time
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import yaml

from spectaxon.data import surveys
from spectaxon.errors import SpectaxonError, one_line
from spectaxon.instruments.gaia import BANDS as GAIA_BANDS
from spectaxon.io.contents import MAX_BYTES, read_bytes
from spectaxon.reading.formats import parse, refuse_web_page
from spectaxon.storage import atomic

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30
PAUSES_SECONDS = (1.0, 3.0)  # before each further attempt
PICKLES_ROWS = 1895
GAIA_OBJECTS = (
    *(3064, 2971, 3046, 3031, 3008, 3038, 2986, 3028, 2992, 3106),
    *(3077, 3106, 2991, 3027, 3030, 2998, 2964, 2974, 3062, 3019),
)  # in each of its files
_FAILURES = (OSError, ValueError, LookupError, zipfile.BadZipFile, zlib.error)
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)
ABOUT = {
    "iue": "Pickles' 51 composites, and 35 CALSPEC test stars",
    "smass2": "1,341 asteroid spectra, with Bus & Binzel's classes",
    "ecas": "589 asteroids' eight colours, with Tholen's classes",
    "gaia_dr3": "60,518 asteroid reflectances, with Bus & Binzel's classes",
}


def _read_spectra(path: Path) -> object:
    return parse(read_bytes(path), path.name)


@dataclass(frozen=True)
class Download:
    """One address, and the files of the data folder that come from it."""

    url: str
    # Where each file goes, and a reader that fails, or finds nothing, if it is not that file.
    files: dict[str, Callable[[Path], object]]
    sha256: str | None = None
    optional: bool = False
    # The rows that a text file must have: a server that sends no length can stop anywhere unnoticed.
    rows: dict[str, int] = field(default_factory=dict)

    def is_in(self, folder: Path) -> bool:
        """Whether all of its files are in the data folder already."""
        return all((folder / name).is_file() for name in self.files)


def star_lists() -> dict[str, dict[str, list[str]]]:
    """The stars to fetch: by folder and then by file name, each star's name and class."""
    return yaml.safe_load(Path(__file__).with_name("stars.yaml").read_text("utf-8"))


def catalogue() -> dict[str, list[Download]]:
    """Each data set's downloads, by the names in `ABOUT`."""
    stars = star_lists()
    smass = "http://smass.mit.edu/data/smass"
    bus_classes = Download(
        f"{smass}/Bus.Taxonomy.txt",
        {"smass2/Bus.Taxonomy.txt": surveys.read_bus_classes},
        sha256="0ce970a6972dd7c49d512848b9736d00b621c9d6395a035bd1b4f3780d4b56c6",
    )
    iue = []
    for name in stars["pickles"]:
        url = f"https://cdsarc.cds.unistra.fr/ftp/J/PASP/110/863/{name}.gz"
        file = f"pickles/{name}"
        iue.append(Download(url, {file: _read_spectra}, rows={file: PICKLES_ROWS}))
    for name in stars["uv_stars"]:
        url = f"https://archive.stsci.edu/hlsps/reference-atlases/cdbs/{name.removesuffix('.gz')}"
        iue.append(Download(url, {f"uv_stars/{name}": _read_spectra}, optional=True))
    gaia = []
    for name, objects in zip(surveys.GAIA_FILES, GAIA_OBJECTS, strict=True):
        url = f"https://cdn.gea.esac.esa.int/Gaia/gdr3/Solar_system/sso_reflectance_spectrum/{name}"
        file = f"gaia_dr3/{name}"
        rows = objects * len(GAIA_BANDS) + 1  # with the headings
        gaia.append(Download(url, {file: _read_spectra}, rows={file: rows}))
    return {
        "iue": iue,
        "smass2": [
            Download(
                f"{smass}/smass2data.tar.gz",
                {"smass2/smass2data.tar.gz": read_bytes},
                sha256="dacf575eb1403c08bdfbffcd5dbfe12503a588e09b04ed19cc4572584a57fa97",
            ),
            bus_classes,
        ],
        "ecas": [
            Download(
                "https://sbnarchive.psi.edu/pds4/non_mission/gbo.ast.ecas.phot.zip",
                {"ecas/ecasmean.tab": surveys.read_colours, "ecas/albedos.tab": surveys.read_albedos},
                rows={"ecas/ecasmean.tab": 589, "ecas/albedos.tab": 951},
            ),
            Download(
                "https://sbnarchive.psi.edu/pds4/non_mission/ast_taxonomy_v1.1.zip",
                {"taxonomy/taxonomy10.tab": surveys.read_tholen_classes},
                rows={"taxonomy/taxonomy10.tab": 2615},
            ),
        ],
        "gaia_dr3": [*gaia, bus_classes],
    }


def fetch(name: str, folder: Path, mirror: str | None = None) -> None:
    """Downloads what `folder` lacks of a data set. A test star that has been withdrawn is passed over.

    `mirror` is the address of one folder that holds all the files, under their publishers' names.
    """
    pooch.get_logger().setLevel(logging.ERROR)
    folder.mkdir(parents=True, exist_ok=True)
    if name == "iue":
        _write_labels(folder)
    wanted = [item for item in catalogue()[name] if not item.is_in(folder)]
    missed = 0
    for number, item in enumerate(wanted, 1):
        url = item.url
        if mirror:
            file_name = url.rpartition("/")[2]
            url = f"{mirror.rstrip('/')}/{file_name}"
        log.info("[%d/%d] %s", number, len(wanted), url)
        try:
            _download_patiently(item, url, folder)
        except _FAILURES as error:
            if _cannot_write(error):
                raise SpectaxonError(
                    f"could not save {url} ({one_line(error)}): make room, or set SPECTAXON_DATA"
                ) from None
            unreachable = _is_unreachable(error)
            reason = "no connection, or no answer in time" if unreachable else one_line(error)[:160]
            if unreachable or not item.optional:
                raise SpectaxonError(
                    f"could not fetch {url} ({reason}): run the command again to go on"
                ) from None
            log.warning("Passed over: %s", reason)
            missed += 1
    if missed:
        raise SpectaxonError(f"{missed} test stars could not be fetched; training works with the others")


def _is_unreachable(error: Exception) -> bool:
    return any(kind.__name__ in ("ConnectionError", "Timeout") for kind in type(error).__mro__)


def _cannot_write(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in _CANNOT_WRITE


def _is_lasting(error: Exception) -> bool:
    """Whether another attempt would fail too: the disk is full, or the server says that it will not serve."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return _cannot_write(error) or status in (401, 403, 404, 410)


def _download_patiently(item: Download, url: str, folder: Path) -> None:
    for pause in PAUSES_SECONDS:
        try:
            return _download(item, url, folder)
        except _FAILURES as error:
            if _is_lasting(error):
                raise
            log.info("That failed: trying again in %g s", pause)
            time.sleep(pause)
    return _download(item, url, folder)


def _download(item: Download, url: str, folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
        path = Path(scratch, "download")
        downloader(url, path, None)
        refuse_web_page(read_bytes(path))
        if item.sha256 and pooch.file_hash(str(path)) != item.sha256:
            raise SpectaxonError("its checksum is not the published file's")
        for name, reader in item.files.items():
            with atomic(folder / name) as draft:
                draft.write_bytes(_contents(path, name, item))
                if name in item.rows:
                    _check_rows(draft, item.rows[name])
                if not reader(draft):
                    raise SpectaxonError("it holds no data")


def _check_rows(path: Path, expected: int) -> None:
    """A row counts only with its line's end, so a cut within the last one shows too."""
    rows = len(re.findall(rb"^[^#\n].*\n", read_bytes(path), re.MULTILINE))
    if rows < expected:
        raise SpectaxonError(f"it is truncated, with {rows:,} of {expected:,} rows")


def _contents(download: Path, name: str, item: Download) -> bytes:
    """Packed or unpacked as its name says, whichever way it came."""
    if item.url.endswith(".zip"):
        with zipfile.ZipFile(download) as archive:
            members = {Path(member).name: member for member in archive.namelist()}
            return archive.open(members[Path(name).name]).read(MAX_BYTES)
    if item.sha256:
        return download.read_bytes()
    data = read_bytes(download)
    return gzip.compress(data, compresslevel=6) if name.endswith(".gz") else data


def _write_labels(folder: Path) -> None:
    for part, stars in star_lists().items():
        path = folder / part / "labels.csv"
        if path.exists():
            continue
        with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["file", "name", "class"])
            for file_name, name_and_class in stars.items():
                writer.writerow([file_name, *name_and_class])
