"""HST's extracted spectra: the x1d, x1dsum and sx1 files of STIS and COS."""

import zlib
from collections.abc import Hashable

import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import ReadOptions
from spectaxon.io.fits import FitsFile, Hdu, Header
from spectaxon.spectrum import Spectra


class Hst(Instrument):
    """An extension per exposure, with a row of arrays per echelle order, segment or stripe."""

    name = "HST"

    def recognises_fits(self, file: FitsFile) -> bool:
        """Whether it has the pipelines' rows of arrays, as opposed to a row per sample."""
        is_hst = file.header.text("TELESCOP") == "HST" or file.header.text("INSTRUME") in ("STIS", "COS")
        if not is_hst:
            return False
        tables = file.tables("wavelength", "flux")
        return bool(tables) and all(table.columns.values["flux"].ndim == 2 for table in tables)

    def read_fits(self, file: FitsFile, name: str, stated: ReadOptions) -> list[Exposure]:
        """The whole file as one exposure of its target."""
        name = file.header.text("TARGNAME") or name
        orders = []
        checksum = 0  # tells copies, since a sum and its parts may share their ROOTNAME
        for table in file.tables("wavelength", "flux"):
            good = _good(table, file.header)
            values, units = table.columns.values, table.columns.units
            error = values.get("error", np.full(good.shape, np.nan))
            for row, flux in enumerate(values["flux"]):
                used = slice(values["nelem"][row] if "nelem" in values else None)
                order = Spectra.from_samples(
                    length=np.array([len(flux[used])]),
                    wavelength=values["wavelength"][row, used].astype(float),
                    flux=flux[used].astype(float),
                    error=error[row, used].astype(float),
                    good=good[row, used],
                    name=name,
                    kind="flux",
                    wavelength_unit=stated.wavelength_unit or units["wavelength"],
                    flux_unit=stated.flux_unit or units["flux"] or "flam",
                )
                orders.append(order)
                checksum = zlib.crc32(order.flux.tobytes() + order.wavelength.tobytes(), checksum)
        exposure = Exposure(
            orders[0],
            orders=tuple(orders[1:]),
            instrument=self.name,
            target=_target(file.header),
            image=(name, checksum),
            photometric=True,
        )
        return [exposure]


def _good(table: Hdu, primary: Header) -> np.ndarray:
    """SDQFLAGS lists the serious bits of DQ, and COS gives what it rejects no weight in DQ_WGT."""
    values = table.columns.values
    good = np.ones(values["flux"].shape, bool)
    if "dq_wgt" in values:
        good &= values["dq_wgt"] > 0
    unlisted = 0 if "dq_wgt" in values else ~0
    serious = table.header.get("SDQFLAGS", primary.get("SDQFLAGS", unlisted))
    if "dq" in values:
        good &= (values["dq"].astype(int) & serious) == 0
    return good


def _target(header: Header) -> Hashable:
    """Observers reuse names such as STAR-1, so the position must agree too, unless the target moves."""
    name = header.text("TARGNAME")
    if not name:
        return None
    if header.get("MTFLAG") in ("T", True):
        return ("HST", name)
    return ("HST", name, round(header.number("RA_TARG"), 2), round(header.number("DEC_TARG"), 2))


INSTRUMENT = Hst()
