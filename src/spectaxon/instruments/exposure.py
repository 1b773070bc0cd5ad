from collections.abc import Hashable
from dataclasses import dataclass

from spectaxon.spectrum import Spectra


@dataclass(frozen=True)
class Exposure:
    """What a file holds. The other fields are set where its header identifies the observation."""

    spectra: Spectra
    target: Hashable = None  # equal for exposures of one object
    image: Hashable = None  # equal for copies of one exposure
    camera: str = ""  # "SW" or "LW"
    small_aperture: bool = False

    @property
    def photometric(self) -> bool:
        return bool(self.camera) and not self.small_aperture
