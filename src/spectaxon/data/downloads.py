"""Where the data sets come from, and fetching them into the data folder."""

import csv
import gzip
import logging
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import yaml

from spectaxon.data import surveys
from spectaxon.errors import SpectaxonError, one_line
from spectaxon.io.contents import MAX_BYTES, read_bytes
from spectaxon.reading.formats import parse, refuse_web_page
from spectaxon.storage import atomic

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30
ABOUT = {
    "iue": "Pickles' 51 composites, and 35 CALSPEC test stars",
    "smass2": "1,341 asteroid spectra, with Bus & Binzel's classes",
    "ecas": "589 asteroids' eight colours, with Tholen's classes",
    "gaia_dr3": "60,518 asteroid reflectances, with Bus & Binzel's classes",
}


def _is_spectrum(path: Path) -> object:
    return parse(read_bytes(path), path.name)


@dataclass(frozen=True)
class Download:
    url: str
    # Where each file goes, and a reader that fails, or finds nothing, if it is not that file.
    files: dict[str, Callable[[Path], object]]
    sha256: str | None = None
    optional: bool = False

    def is_in(self, folder: Path) -> bool:
        return all((folder / name).is_file() for name in self.files)


def star_lists() -> dict[str, dict[str, list[str]]]:
    return yaml.safe_load(Path(__file__).with_name("stars.yaml").read_text("utf-8"))


def catalogue() -> dict[str, list[Download]]:
    stars, smass = star_lists(), "http://smass.mit.edu/data/smass"
    bus_classes = Download(
        f"{smass}/Bus.Taxonomy.txt",
        {"smass2/Bus.Taxonomy.txt": surveys.read_bus_classes},
        "0ce970a6972dd7c49d512848b9736d00b621c9d6395a035bd1b4f3780d4b56c6",
    )
    composites = [
        Download(
            f"https://cdsarc.cds.unistra.fr/ftp/J/PASP/110/863/{name}.gz", {f"pickles/{name}": _is_spectrum}
        )
        for name in stars["pickles"]
    ]
    calspec = "https://archive.stsci.edu/hlsps/reference-atlases/cdbs"
    test_stars = [
        Download(f"{calspec}/{name.removesuffix('.gz')}", {f"uv_stars/{name}": _is_spectrum}, optional=True)
        for name in stars["uv_stars"]
    ]
    gaia = "https://cdn.gea.esac.esa.int/Gaia/gdr3/Solar_system/sso_reflectance_spectrum"
    return {
        "iue": composites + test_stars,
        "smass2": [
            Download(
                f"{smass}/smass2data.tar.gz",
                {"smass2/smass2data.tar.gz": read_bytes},
                "dacf575eb1403c08bdfbffcd5dbfe12503a588e09b04ed19cc4572584a57fa97",
            ),
            bus_classes,
        ],
        "ecas": [
            Download(
                "https://sbnarchive.psi.edu/pds4/non_mission/gbo.ast.ecas.phot.zip",
                {"ecas/ecasmean.tab": surveys.read_colours, "ecas/albedos.tab": surveys.read_albedos},
            ),
            Download(
                "https://sbn.psi.edu/archive/bundles/ast_taxonomy/data/taxonomy10.tab",
                {"taxonomy/taxonomy10.tab": surveys.read_tholen_classes},
            ),
        ],
        "gaia_dr3": [
            *(Download(f"{gaia}/{x}", {f"gaia_dr3/{x}": _is_spectrum}) for x in surveys.GAIA_FILES),
            bus_classes,
        ],
    }


def fetch(name: str, folder: Path, mirror: str | None = None) -> None:
    """Downloads what is not there yet. A test star that its publisher has withdrawn is passed over."""
    pooch.get_logger().setLevel(logging.ERROR)
    folder.mkdir(parents=True, exist_ok=True)
    if name == "iue":
        _write_labels(folder)
    wanted, missed = [item for item in catalogue()[name] if not item.is_in(folder)], 0
    for number, item in enumerate(wanted, 1):
        url = f"{mirror.rstrip('/')}/{item.url.rpartition('/')[2]}" if mirror else item.url
        log.info("[%d/%d] %s", number, len(wanted), url)
        try:
            _download(item, url, folder)
        except (OSError, ValueError, LookupError, zipfile.BadZipFile) as error:
            reason = (
                "no connection, or no answer in time" if _is_unreachable(error) else one_line(error)[:160]
            )
            if not item.optional or _is_unreachable(error):
                raise SpectaxonError(
                    f"could not fetch {url} ({reason}): run the command again to go on"
                ) from None
            log.warning("Passed over: %s", reason)
            missed += 1
    if missed:
        raise SpectaxonError(f"{missed} test stars could not be fetched; training works with the others")


def _is_unreachable(error: Exception) -> bool:
    return any(kind.__name__ in ("ConnectionError", "Timeout") for kind in type(error).__mro__)


def _download(item: Download, url: str, folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
        downloader(url, path := Path(scratch, "download"), None)
        refuse_web_page(read_bytes(path))
        if item.sha256 and pooch.file_hash(str(path)) != item.sha256:
            raise SpectaxonError("its checksum is not the published file's")
        for name, reader in item.files.items():
            with atomic(folder / name) as draft:
                draft.write_bytes(_contents(path, name, item))
                if not reader(draft):
                    raise SpectaxonError("it holds no data")


def _contents(download: Path, name: str, item: Download) -> bytes:
    """Packed or unpacked as its name says, whichever way it came."""
    if item.url.endswith(".zip"):
        with zipfile.ZipFile(download) as archive:
            members = {Path(member).name: member for member in archive.namelist()}
            return archive.open(members[Path(name).name]).read(MAX_BYTES)
    if item.sha256:
        return download.read_bytes()
    return gzip.compress(read_bytes(download), 6) if name.endswith(".gz") else read_bytes(download)


def _write_labels(folder: Path) -> None:
    for part, stars in star_lists().items():
        if not (path := folder / part / "labels.csv").exists():
            with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(
                    [("file", "name", "class"), *((key, *row) for key, row in stars.items())]
                )
