"""IUE's archive products: NEWSIPS MXLO, MAST's VO files and INES."""

import numpy as np
from astropy.io.fits import Header

from spectaxon.errors import SpectaxonError
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Columns, UnitOverrides
from spectaxon.spectrum import Spectra

UNCALIBRATED = 2  # the quality bit of pixels beyond a camera's range


def is_iue(header: Header, columns: Columns) -> bool:
    return header.get("TELESCOP") == "IUE" and "CAMERA" in header and "quality" in columns.values


def read_iue(header: Header, columns: Columns, name: str, stated: UnitOverrides) -> list[Exposure]:
    if header.get("DISPERSN") == "HIGH":
        raise SpectaxonError(
            "IUE high-dispersion (echelle) spectrum: use INES's copy rebinned to low dispersion"
        )
    values = columns.values
    axis = "wave" if "wave" in values else "wavelength"
    flux, error, quality = (np.atleast_2d(values[key]) for key in ("flux", "sigma", "quality"))
    if "deltaw" in values:  # MXLO: a row per aperture, with the first wavelength and the step
        pixel = np.arange(flux.shape[1])
        wavelength = values[axis][:, None] + values["deltaw"][:, None].astype(float) * pixel
        quality = np.where(pixel < values["npoints"][:, None], quality, UNCALIBRATED)
        apertures = values["aperture"].astype(str).tolist()
    else:
        wavelength = np.atleast_2d(values[axis])
        # MAST's VO file of an image with both apertures holds the large one.
        apertures = [str(header.get("APERTURE"))]

    exposures = []
    for row, aperture in enumerate(apertures):
        small = aperture.strip() == "SMALL"
        keys = ("OBJECT", "RA", "DEC")
        target, *position = (header.get(key, header.get("LS"[small] + key)) for key in keys)
        target = " ".join(str(target or "").split())
        inside = np.abs(quality[row]) & UNCALIBRATED == 0
        spectra = Spectra.from_samples(
            np.array([inside.sum()]),
            wavelength[row, inside].astype(float),
            flux[row, inside].astype(float),
            error[row, inside].astype(float),
            quality[row, inside] == 0,
            name=target or name,
            kind="flux",
            wavelength_unit=stated.wavelength_unit or columns.units[axis],
            flux_unit=stated.flux_unit or columns.units["flux"],
        )
        place = [round(angle, 3) if isinstance(angle, float | int) else None for angle in position]
        image = header.get("IMAGE")
        exposures.append(
            Exposure(
                spectra.with_(note="small aperture: the fluxes are not photometric") if small else spectra,
                target=(target, *place) if target else None,
                image=(header["CAMERA"], image, small) if image else None,
                camera=str(header["CAMERA"])[:2],
                small_aperture=small,
            )
        )
    if len(exposures) == 2 and exposures[0].target == exposures[1].target:
        return [max(exposures, key=lambda e: (e.spectra.good.any(), not e.small_aperture))]
    return exposures
