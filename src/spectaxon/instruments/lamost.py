"""LAMOST's spectra: the rows of an image up to release 7, and tables since."""

import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.instruments.sdss import coefficient_axis, is_unflagged
from spectaxon.io.columns import ReadOptions
from spectaxon.io.fits import FitsFile, Hdu
from spectaxon.io.images import row_to_spectra
from spectaxon.io.planes import error_from_ivar

ROWS = ("flux", "ivar", "wavelength", "andmask", "ormask")


class Lamost(Instrument):
    """One object per file, as F_λ on a relative scale. At medium resolution it has a table per arm."""

    name = "LAMOST"

    def recognises_fits(self, file: FitsFile) -> bool:
        """Whether it has either of the survey's layouts."""
        if file.header.text("TELESCOP").upper() != "LAMOST":
            return False
        return file.hdus[0].shape[:-1] == (len(ROWS),) or bool(file.tables("flux", "ivar"))

    def read_fits(self, file: FitsFile, name: str, stated: ReadOptions) -> list[Exposure]:
        """The coadded spectrum, without the single exposures that went into it."""
        name = file.header.text("DESIG", "OBJECT", "OBJNAME") or name
        tables = file.tables("flux", "ivar")
        coadded = [table for table in tables if table.name.upper().startswith("COADD")]
        arms = [_from_table(table) for table in coadded or tables] or [_from_image(file.hdus[0])]
        parts = []
        for arm in arms:
            error = error_from_ivar(arm["ivar"])
            good = (error > 0) & is_unflagged(arm.get("andmask", arm.get("pixmask", np.zeros(len(error)))))
            values = {"wavelength": arm["wavelength"], "flux": arm["flux"], "error": error, "mask": ~good}
            parts.append(row_to_spectra(values, "Angstrom", "flam", name, stated))
        return [Exposure(parts[0], orders=tuple(parts[1:]), instrument=self.name)]


def _from_table(table: Hdu) -> dict[str, np.ndarray]:
    arm = {name: values.ravel() for name, values in table.columns.values.items()}
    if "wavelength" not in arm:
        arm["wavelength"] = 10 ** arm["loglam"].astype(float)
    return arm


def _from_image(image: Hdu) -> dict[str, np.ndarray]:
    arm = dict(zip(ROWS, image.data, strict=True))
    if not (np.diff(arm["wavelength"]) > 0).all():  # the earliest files have another flux in that row
        arm["wavelength"] = coefficient_axis(image.header, image.shape[-1])
    return arm


INSTRUMENT = Lamost()
