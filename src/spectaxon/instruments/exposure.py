"""One observation, with what merging needs to know about it."""

from collections.abc import Hashable
from dataclasses import dataclass

from spectaxon.spectrum import Spectra


@dataclass(frozen=True, eq=False)
class Exposure:
    """What a file holds. An instrument sets the other fields where a header identifies the observation."""

    spectra: Spectra
    instrument: str = ""  # the name of the instrument whose rules merge it
    target: Hashable = None  # equal for exposures of one object
    image: Hashable = None  # equal for copies of one exposure
    camera: str = ""  # equal for an instrument's exposures of one wavelength range
    small_aperture: bool = False  # some of the light was lost
    photometric: bool = False  # the flux level is right, so merging does not rescale it
    orders: tuple[Spectra, ...] = ()  # further orders or arms, which are joined to `spectra` on reading
