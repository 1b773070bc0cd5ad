"""IUE's archive products: NEWSIPS MXLO, MAST's VO files and INES."""

from collections.abc import Hashable

import numpy as np

from spectaxon.errors import SpectaxonError
from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import ReadOptions, Vocabulary
from spectaxon.io.fits import FitsFile, Header
from spectaxon.io.origin import iso_date, position
from spectaxon.spectrum import Origin, Spectra

UNCALIBRATED = 2  # the quality bit of pixels beyond a camera's range


class Iue(Instrument):
    """Low-dispersion spectra, from a short- or long-wavelength camera, through a large or small aperture."""

    name = "IUE"
    # Coadded spectra count the exposures that went into each sample.
    vocabulary = Vocabulary(flags={"npts": lambda count: count != 0})

    def recognises_fits(self, file: FitsFile) -> bool:
        """Whether it is one camera's image with its quality flags, as opposed to a coadded spectrum."""
        if file.header.get("TELESCOP") != "IUE" or "CAMERA" not in file.header:
            return False
        return bool(file.tables("quality"))

    def read_fits(self, file: FitsFile, name: str, stated: ReadOptions) -> list[Exposure]:
        """An exposure per aperture, or the better one if both apertures saw the same target."""
        header = file.header
        if header.get("DISPERSN") == "HIGH":
            raise SpectaxonError(
                "IUE high-dispersion (echelle) spectrum: use INES's copy rebinned to low dispersion"
            )
        columns = file.tables("quality")[0].columns
        values, units = columns.values, columns.units
        axis = "wave" if "wave" in values else "wavelength"
        flux = np.atleast_2d(values["flux"])
        error = np.atleast_2d(values["sigma"])
        quality = np.atleast_2d(values["quality"])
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
            calibrated = (np.abs(quality[row]) & UNCALIBRATED) == 0
            spectra = Spectra.from_samples(
                length=np.array([calibrated.sum()]),
                wavelength=wavelength[row, calibrated].astype(float),
                flux=flux[row, calibrated].astype(float),
                error=error[row, calibrated].astype(float),
                good=quality[row, calibrated] == 0,
                name=name,
                kind="flux",
                wavelength_unit=stated.wavelength_unit or units[axis],
                flux_unit=stated.flux_unit or units["flux"],
            )
            exposures.append(self._exposure(spectra, header, small=aperture.strip() == "SMALL"))
        if len(exposures) == 2 and exposures[0].target == exposures[1].target:
            return [max(exposures, key=_preference)]
        return exposures

    def superseded(self, exposures: list[Exposure]) -> list[Exposure]:
        """A camera's small-aperture exposures count only if it has no large one."""
        cameras = {exposure.camera for exposure in exposures if exposure.photometric}
        return [exposure for exposure in exposures if exposure.small_aperture and exposure.camera in cameras]

    def _exposure(self, spectra: Spectra, header: Header, *, small: bool) -> Exposure:
        """One aperture's spectrum, with what the header says of the observation."""
        target: Hashable = None
        name = " ".join(str(_keyword(header, "OBJECT", small) or "").split())
        if name:
            spectra = spectra.with_(name=name)
            target = (name, _angle(header, "RA", small), _angle(header, "DEC", small))
        if small:
            spectra = spectra.with_(note="small aperture: the fluxes are not photometric")
        image: Hashable = None
        camera, number = header.text("CAMERA"), header.get("IMAGE")
        if number:
            image = (camera, number, small)
        ra, dec = position(_keyword(header, "RA", small), _keyword(header, "DEC", small))
        date = iso_date(*(str(_keyword(header, key, small) or "") for key in ("DATEOBS", "TIMEOBS")))
        date = date or iso_date(header.text("DATE-OBS"), header.text("TIME-OBS"))
        spectra = spectra.with_(origin=Origin(ra, dec, date, f"{self.name} {camera}"))
        camera = camera[:2]  # "SW" or "LW": the prime and redundant cameras count as one
        return Exposure(
            spectra,
            instrument=self.name,
            target=target,
            image=image,
            camera=camera,
            small_aperture=small,
            photometric=bool(camera) and not small,
        )


def _keyword(header: Header, key: str, small: bool) -> object:
    """MXLO files keep a value per aperture, such as LOBJECT and SOBJECT."""
    value = header.get(key)
    if value is not None:
        return value
    prefix = "S" if small else "L"
    return header.get(prefix + key)


def _angle(header: Header, key: str, small: bool) -> float | None:
    """Rounded, so that pointings a few arcseconds apart are one target."""
    degrees = _keyword(header, key, small)
    return round(degrees, 3) if isinstance(degrees, float | int) else None


def _preference(exposure: Exposure) -> tuple[bool, bool]:
    """Having data comes first, and the large aperture second."""
    return bool(exposure.spectra.good.any()), not exposure.small_aperture


INSTRUMENT = Iue()
