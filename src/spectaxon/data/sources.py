"""Where the data sets come from. `lists/` says which of a publisher's files is which object."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import yaml
from astropy.io import fits

from spectaxon.data import surveys
from spectaxon.data.ultraviolet import METALLICITIES
from spectaxon.instruments.gaia import BANDS as GAIA_BANDS
from spectaxon.io.contents import read_bytes
from spectaxon.reading.formats import parse

SMASS = "http://smass.mit.edu/data"
PDS = "https://sbnarchive.psi.edu/pds4/non_mission"
CLASSY = "https://raw.githubusercontent.com/maxmahlke/classy/8dc18d0808bb34c9959a9e3e6625158dc27e5824/data/mahlke2022/csv"
CK04 = "https://ssb.stsci.edu/trds/grid/ck04models"
MANGA = "https://raw.githubusercontent.com/sdss/mangadap/996b46cb9739126fe0fbe69c1a50d8490d924853/mangadap/data/spectral_templates"
MAHLKE_CHECKSUMS = {
    "class_visnir.csv": "32a4ba5263b685dd1fd727966493766dc72adf372bcbb8c8fe76134312cae887",
    "class_vis.csv": "3520b0b05de7b42ce33a8ae8af18557bb8528e5667d6ca857bf92da0742bb8d3",
    "class_asteroids.csv": "9d6ffde34154e3d85b672332d16529db619a2cc8285cf72121c0be4a4a78fda7",
}
PICKLES_ROWS = 1895
GAIA_OBJECTS = (
    *(3064, 2971, 3046, 3031, 3008, 3038, 2986, 3028, 2992, 3106),
    *(3077, 3106, 2991, 3027, 3030, 2998, 2964, 2974, 3062, 3019),
)  # in each of its files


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
    within: str = ""  # the archive's folder, where several hold files of the same names
    # The rows that a text file must have: a server that sends no length can stop anywhere unnoticed.
    rows: dict[str, int] = field(default_factory=dict)

    def is_in(self, folder: Path) -> bool:
        """Whether all of its files are in the data folder already."""
        return all((folder / name).is_file() for name in self.files)


@dataclass(frozen=True)
class Source:
    """What `spectaxon fetch NAME` brings: its `downloads`, and a labels file in each folder of `lists`."""

    about: str
    downloads: Callable[[], list[Download]]
    lists: tuple[str, ...] = ()


def listing(folder: str) -> tuple[list[str], dict[str, list[object]]]:
    """The label columns of one of the data folder's folders, and each file's labels."""
    contents = yaml.safe_load((Path(__file__).parent / "lists" / f"{folder}.yaml").read_text("utf-8"))
    return contents["columns"], contents["files"]


def _composites(folder: str) -> list[Download]:
    downloads = []
    for name in listing(folder)[1]:
        url, file = (
            f"https://cdsarc.cds.unistra.fr/ftp/J/PASP/110/863/{name.removesuffix('.gz')}.gz",
            f"{folder}/{name}",
        )
        downloads.append(Download(url, {file: _read_spectra}, rows={file: PICKLES_ROWS}))
    return downloads


def _iue() -> list[Download]:
    downloads = _composites("pickles")
    for name in listing("uv_stars")[1]:
        url = f"https://archive.stsci.edu/hlsps/reference-atlases/cdbs/{name.removesuffix('.gz')}"
        downloads.append(Download(url, {f"uv_stars/{name}": _read_spectra}, optional=True))
    return downloads


def _ultraviolet() -> list[Download]:
    downloads = [*_iue(), *_composites("pickles_cool")]
    for folder in METALLICITIES:
        for teff in (*range(3500, 13_001, 250), *range(14_000, 50_001, 1000)):
            name = f"{folder}/{folder}_{teff}.fits"
            downloads.append(Download(f"{CK04}/{name}", {f"ck04/{name}.gz": fits.getdata}))
    return downloads


def _library(folder: str) -> list[Download]:
    return [
        Download(f"{MANGA}/{folder}/{name.removesuffix('.gz')}", {f"{folder}/{name}": _read_spectra})
        for name in listing(folder)[1]
    ]


def _optical() -> list[Download]:
    files: dict[str, Callable[[Path], object]] = {
        f"mkclass/{name}": _read_spectra for name in listing("mkclass")[1]
    }
    standards = Download("https://www.appstate.edu/~grayro/mkclass/mklib.tar.gz", files, within="libnor36")
    return [
        *_library("miles"),
        *_library("stelib"),
        standards,
        *_composites("pickles"),
        *_composites("pickles_cool"),
    ]


def _bus_classes() -> Download:
    return Download(
        f"{SMASS}/smass/Bus.Taxonomy.txt",
        {"smass2/Bus.Taxonomy.txt": surveys.read_bus_classes},
        sha256="0ce970a6972dd7c49d512848b9736d00b621c9d6395a035bd1b4f3780d4b56c6",
    )


def _smass2() -> list[Download]:
    spectra = Download(
        f"{SMASS}/smass/smass2data.tar.gz",
        {"smass2/smass2data.tar.gz": read_bytes},
        sha256="dacf575eb1403c08bdfbffcd5dbfe12503a588e09b04ed19cc4572584a57fa97",
    )
    return [spectra, _bus_classes()]


def _ecas() -> list[Download]:
    return [
        Download(
            f"{PDS}/gbo.ast.ecas.phot.zip",
            {"ecas/ecasmean.tab": surveys.read_colours, "ecas/albedos.tab": surveys.read_albedos},
            rows={"ecas/ecasmean.tab": 589, "ecas/albedos.tab": 951},
        ),
        Download(
            f"{PDS}/ast_taxonomy_v1.1.zip",
            {"taxonomy/taxonomy10.tab": surveys.read_tholen_classes},
            rows={"taxonomy/taxonomy10.tab": 2615},
        ),
    ]


def _gaia_dr3() -> list[Download]:
    downloads = []
    for name, objects in zip(surveys.GAIA_FILES, GAIA_OBJECTS, strict=True):
        url = f"https://cdn.gea.esac.esa.int/Gaia/gdr3/Solar_system/sso_reflectance_spectrum/{name}"
        file = f"gaia_dr3/{name}"
        rows = objects * len(GAIA_BANDS) + 1  # with the headings
        downloads.append(Download(url, {file: _read_spectra}, rows={file: rows}))
    return [*downloads, _bus_classes(), *_mahlke2022()[-1:]]


def _mithneos() -> list[Download]:
    downloads = []
    for name in listing("mithneos")[1]:
        run = name.split(".")[1]
        url = f"{SMASS}/spex/{run}/{name.removesuffix('.gz')}"
        downloads.append(Download(url, {f"mithneos/{name}": _reaches_the_infrared}))
    return downloads


def _reaches_the_infrared(path: Path) -> bool:
    """These files differ in length, so a cut one shows only by where it ends."""
    (exposure,) = parse(read_bytes(path), path.name)
    return bool(exposure.spectra.wavelength[-1] > 23_000)


def _mahlke2022() -> list[Download]:
    return [
        Download(f"{CLASSY}/{name}", {f"mahlke2022/{name}": read_bytes}, sha256=checksum)
        for name, checksum in MAHLKE_CHECKSUMS.items()
    ]


def _primass() -> list[Download]:
    files: dict[str, Callable[[Path], object]] = {
        f"primass/{name}": _read_spectra for name in listing("primass")[1]
    }
    return [Download(f"{PDS}/gbo.ast.primass-l.spectra_V1_0.zip", files)]


SOURCES = {
    "iue": Source("Pickles' 51 composites, and 35 CALSPEC test stars", _iue, ("pickles", "uv_stars")),
    "ultraviolet": Source(
        "Those, 57 cooler composites, and ATLAS9 models",
        _ultraviolet,
        ("pickles", "uv_stars", "pickles_cool"),
    ),
    "miles": Source("MILES's 983 optical spectra of stars", partial(_library, "miles"), ("miles",)),
    "optical": Source(
        "MILES, STELIB, MKCLASS's standards and Pickles' composites",
        _optical,
        ("miles", "stelib", "mkclass", "pickles", "pickles_cool"),
    ),
    "smass2": Source("1,341 asteroid spectra, with Bus & Binzel's classes", _smass2),
    "ecas": Source("589 asteroids' eight colours, with Tholen's classes", _ecas),
    "gaia_dr3": Source("60,518 asteroid reflectances, for non-commercial use", _gaia_dr3),
    "mithneos": Source("370 of DeMeo's visible and near-infrared spectra", _mithneos, ("mithneos",)),
    "mahlke2022": Source("5,906 asteroid spectra, with Mahlke's classes", _mahlke2022),
    "primass": Source("417 visible spectra of mostly dark asteroids", _primass, ("primass",)),
}
