"""Tells a file's format from its contents, and hands it to that format's reader."""

import re
import warnings
from dataclasses import replace
from pathlib import Path

from spectaxon.errors import SpectaxonError, one_line
from spectaxon.instruments.exposure import Exposure
from spectaxon.instruments.iue import is_iue, read_iue
from spectaxon.io.columns import UnitOverrides, to_spectra
from spectaxon.io.contents import NotASpectrum, read_bytes, to_text
from spectaxon.io.fits import read_fits
from spectaxon.io.tables import read_ecsv, read_votable
from spectaxon.io.text import read_text


def stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def read_file(path: Path, stated: UnitOverrides, shown: Path | None = None) -> list[Exposure]:
    exposures = parse(read_bytes(path), stem(path), stated)
    return [
        replace(exposure, spectra=exposure.spectra.with_(file=str(shown or path))) for exposure in exposures
    ]


def parse(data: bytes, name: str, stated: UnitOverrides = UnitOverrides()) -> list[Exposure]:  # noqa: B008 (frozen)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parse(data, name, stated)
    except SpectaxonError:
        raise
    except Exception as error:  # the libraries raise all kinds of errors on damaged files
        raise SpectaxonError(f"truncated or damaged file: {one_line(error)[:100]}") from error


def refuse_web_page(data: bytes) -> None:
    if re.search(rb"<(!doctype html|html|body)\b", data[:2000], re.IGNORECASE):
        raise SpectaxonError("an HTML page, not data: the download probably failed")


def _parse(data: bytes, name: str, stated: UnitOverrides) -> list[Exposure]:
    if data.startswith(b"SIMPLE  ="):
        header, columns = read_fits(data)
        if is_iue(header, columns):
            return read_iue(header, columns, name, stated)
        name = " ".join(str(header.get("OBJECT") or header.get("TARGETID") or name).split())
    elif b"# %ECSV" in data[:10]:
        columns = read_ecsv(data)
    elif b"VOTABLE" in data[:2000]:
        columns = read_votable(data)
    elif b"<Product_Observational" in data[:2000]:
        raise NotASpectrum("a PDS4 label without its data file: put the file that it names beside it")
    else:
        refuse_web_page(data)
        columns = read_text(to_text(data))
    return [Exposure(to_spectra(columns, name, stated))]
