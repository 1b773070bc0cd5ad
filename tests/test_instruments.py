"""The instruments' registry, and what one new file can add."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

import spectaxon
from spectaxon import Spectra, instruments
from spectaxon.instruments import ecas, gaia, registry
from spectaxon.instruments.registry import INSTRUMENTS, identify
from spectaxon.io.columns import Vocabulary
from spectaxon.reading import formats

NEW_INSTRUMENT = """
import numpy as np

from spectaxon.instruments.base import Instrument
from spectaxon.instruments.exposure import Exposure
from spectaxon.io.columns import Vocabulary
from spectaxon.spectrum import Spectra


class Toy(Instrument):
    name = "Toy"
    bands = np.array([4000.0, 5000.0, 6000.0])
    vocabulary = Vocabulary(roles={"counts": "flux"}, flags={"is_ok": lambda flag: flag == 1})

    def recognises_fits(self, file):
        return file.header.get("TELESCOP") == "TOY"

    def read_fits(self, file, name, stated):
        exposures = []
        for row, flux in enumerate(file.hdus[0].data):
            spectra = Spectra.from_arrays(self.bands, flux, name=name)
            exposures.append(Exposure(spectra, self.name, target=name, image=row, photometric=True))
        return exposures

    def superseded(self, exposures):
        return exposures[:1]


INSTRUMENT = Toy()
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The registry as it would be with one more module in the package."""
    (tmp_path / "toy.py").write_text(NEW_INSTRUMENT)
    monkeypatch.setattr(instruments, "__path__", [*instruments.__path__, str(tmp_path)])
    monkeypatch.setitem(INSTRUMENTS, "Toy", registry._discover()["Toy"])
    vocabulary = Vocabulary.union(instrument.vocabulary for instrument in INSTRUMENTS.values())
    monkeypatch.setattr(formats, "VOCABULARY", vocabulary)
    yield
    del sys.modules["spectaxon.instruments.toy"]


def test_a_new_module_reads_merges_and_identifies_its_files(toy):
    image = np.array([[9.0] * 3, [1.0] * 3, [3.0] * 3])  # which the general reader would refuse
    fits.PrimaryHDU(image, fits.Header({"TELESCOP": "TOY"})).writeto("a.fits")
    spectra = spectaxon.read("a.fits")
    assert spectra.flux.tolist() == [2, 2, 2]
    assert identify(spectra).tolist() == ["Toy"]


def test_a_new_module_names_columns_and_flags(toy):
    Path("a.csv").write_text("wavelength,sky,counts,is_ok\n4400,7,1.5,1\n5500,7,2.5,0\n6600,7,3.5,1\n")
    spectra = spectaxon.read("a.csv")
    assert spectra.flux[spectra.good].tolist() == [1.5, 3.5]


def test_surveys_are_identified_by_their_bands():
    axes = [gaia.BANDS, gaia.BANDS[2:], ecas.BANDS, ecas.BANDS[:4], gaia.BANDS + 20, []]
    spectra = Spectra.concatenate([Spectra.from_arrays(axis, np.ones(len(axis))) for axis in axes])
    names = identify(spectra)
    assert names.dtype == object
    assert names.tolist() == ["Gaia DR3", "Gaia DR3", "ECAS", "", "", ""]


def test_only_gaia_has_a_scale_of_its_own():
    assert [name for name, instrument in INSTRUMENTS.items() if instrument.own_scale] == ["Gaia DR3"]


@pytest.mark.parametrize(
    ("column", "good"),
    [
        ("reflectance_spectrum_flag", [True, True, False]),
        ("dataqual", [False, True, True]),
        ("npts", [False, True, True]),
        ("flag", [True, False, False]),
    ],
)
def test_each_archive_says_which_flags_are_good(column, good):
    Path("a.csv").write_text(f"wavelength,flux,{column}\n4400,1.5,0\n5500,1.5,1\n6600,1.5,2\n")
    assert spectaxon.read("a.csv").good.tolist() == good


def test_gaias_objects_are_named_by_number_and_name():
    header = "source_id,number_mp,denomination,wavelength,reflectance_spectrum\n"
    Path("a.csv").write_text(header + "-42,4,vesta,374,0.8\n-42,4,vesta,418,0.9\n")
    assert spectaxon.read("a.csv").name.tolist() == ["4 vesta"]


def test_no_instrument_imports_torch():
    """The import contracts cannot see the modules that the registry finds."""
    code = "import sys, spectaxon.reading.sources; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
