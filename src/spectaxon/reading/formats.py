"""Tells a file's format from its contents, and offers what it holds to the instruments."""

import re
import warnings
from dataclasses import replace
from pathlib import Path

from spectaxon.errors import SpectaxonError, one_line
from spectaxon.instruments.exposure import Exposure
from spectaxon.instruments.registry import INSTRUMENTS, VOCABULARY
from spectaxon.io.columns import Columns, ReadOptions, refuse_listing
from spectaxon.io.contents import NotASpectrum, read_bytes, to_text
from spectaxon.io.fits import FitsFile, open_fits
from spectaxon.io.layouts import to_spectra
from spectaxon.io.origin import origin_in
from spectaxon.io.roles import renamed
from spectaxon.io.tables import described_format, read_described, read_ecsv, read_votable
from spectaxon.io.text import read_text
from spectaxon.photometry.tables import holds_colours
from spectaxon.reading.extensions import join_orders, read_extensions


def stem(path: Path) -> str:
    """A file's name without its extension, and without `.gz` after that."""
    return path.with_suffix("").stem if path.suffix == ".gz" else path.stem


def read_file(path: Path, stated: ReadOptions, shown: str = "") -> list[Exposure]:
    """A file's exposures, with `shown`, or else `path`, as their `file`. Raises if it cannot be read."""
    file = shown or str(path)
    exposures = parse(read_bytes(path), stem(path), stated)
    for exposure in exposures:
        exposure.spectra.file[:] = file
    return exposures


def parse(data: bytes, name: str, stated: ReadOptions = ReadOptions()) -> list[Exposure]:  # noqa: B008 (frozen)
    """The exposures in a file's unpacked bytes, called `name` where the file does not name them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parse(data, name, stated)
    except SpectaxonError:
        raise
    except Exception as error:  # the libraries raise all kinds of errors on damaged files
        raise SpectaxonError(f"truncated or damaged file: {one_line(error)[:100]}") from error


def refuse_web_page(data: bytes) -> None:
    """Raises if the bytes are HTML, as a server sends in place of a file that it lacks."""
    if re.search(rb"<(!doctype html|html|body)\b", data[:2000], re.IGNORECASE):
        raise SpectaxonError("an HTML page, not data: the download probably failed")


def _parse(data: bytes, name: str, stated: ReadOptions) -> list[Exposure]:
    if data.startswith(b"SIMPLE  ="):
        with open_fits(data, VOCABULARY) as file:
            return _with_origin(_from_fits(file, name, stated), file)
    if b"# %ECSV" in data[:10]:
        columns = read_ecsv(data, VOCABULARY)
    elif b"VOTABLE" in data[:2000]:
        columns = read_votable(data, VOCABULARY)
    elif b"<Product_Observational" in data[:2000]:
        raise NotASpectrum("a PDS4 label without its data file: put the file that it names beside it")
    else:
        refuse_web_page(data)
        columns = _text_columns(to_text(data))
    return _from_table(columns, name, stated)


def _text_columns(text: str) -> Columns:
    if described := described_format(text):
        return read_described(text, described, VOCABULARY)
    for instrument in INSTRUMENTS.values():
        text = instrument.mend_text(text)
    return read_text(text, VOCABULARY)


def _from_fits(file: FitsFile, name: str, stated: ReadOptions) -> list[Exposure]:
    for instrument in INSTRUMENTS.values():
        if instrument.recognises_fits(file):
            return [join_orders(exposure) for exposure in instrument.read_fits(file, name, stated)]
    return read_extensions(file, name, stated, _from_table)


def _with_origin(exposures: list[Exposure], file: FitsFile) -> list[Exposure]:
    """From the primary header, unless their instrument knew better."""
    if all(exposure.spectra.origin.all() for exposure in exposures):
        return exposures
    names = {name for exposure in exposures for name in exposure.spectra.name}
    origin = origin_in(file.header, of_one_object=len(names) == 1)
    if not (origin.ra >= 0 or origin.date or origin.instrument):
        return exposures
    return [replace(exposure, spectra=exposure.spectra.with_(origin=origin)) for exposure in exposures]


def _from_table(columns: Columns, name: str, stated: ReadOptions) -> list[Exposure]:
    refuse_listing(columns.values)
    if any(len(column) == 0 for column in columns.values.values()):
        raise SpectaxonError("the table has no rows")
    if stated.columns:  # first, so that an instrument's flags hold under the stated names too
        columns, stated = renamed(columns, stated.column_names()), replace(stated, columns="")
    for instrument in INSTRUMENTS.values():
        if instrument.recognises_table(columns):
            return instrument.read_table(columns, name, stated)
    if columns.first("wavelength") is None and holds_colours(list(columns.headings.values())):
        raise NotASpectrum("a table of colours, not a spectrum: classify it on its own, with --filters")
    return [Exposure(to_spectra(columns, name, stated))]
