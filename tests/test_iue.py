import shutil

import numpy as np
import pytest
from helpers import write_mxlo

import spectaxon

ONES = np.ones(100)


def test_quality_flags_become_the_mask_and_the_large_aperture_wins():
    quality = np.where(np.arange(100) == 7, -1024, 0)
    write_mxlo("a.mxlo", {"SMALL": (0.6 * ONES, 0.01, 0), "LARGE": (ONES, 0.1, quality)})
    spectra = spectaxon.read("a.mxlo")
    assert spectra.name.tolist() == ["HD 1"]
    assert np.flatnonzero(~spectra.good).tolist() == [7]
    assert (spectra.flux == 1).all()


def test_exposures_are_weighted_by_their_errors_and_a_copy_counts_once():
    write_mxlo("a.mxlo", {"LARGE": (ONES, 1.0, 0)}, image=1)
    write_mxlo("b.mxlo", {"LARGE": (2 * ONES, 0.5, 0)}, image=2)
    write_mxlo("c.mxlo", {"SMALL": (9 * ONES, 0.01, 0)}, image=3)
    shutil.copy("a.mxlo", "a again.mxlo")
    merged = spectaxon.read(".")
    np.testing.assert_allclose(merged.flux, (1 + 2 * 4) / 5)
    np.testing.assert_allclose(merged.error, 5**-0.5)
    assert len(spectaxon.read(".", merge=False)) == 3


def test_a_small_aperture_camera_is_scaled_to_the_other_where_they_overlap():
    write_mxlo("a.mxlo", {"LARGE": (ONES, 0.1, 0)})
    write_mxlo("b.mxlo", {"SMALL": (0.5 * ONES, 0.1, 0)}, camera="LWP", start=1300)
    merged = spectaxon.read(".")
    assert merged.wavelength[[0, -1]].tolist() == [1150, 1498]
    np.testing.assert_allclose(merged.flux, 1)
    assert "small aperture" in merged.note[0]


@pytest.mark.parametrize("other", [{"name": "HD 2"}, {"ra": 10.1}, {"name": ""}])
def test_one_object_needs_the_same_name_and_position(other):
    write_mxlo("a.mxlo", {"LARGE": (ONES, 1, 0)}, image=1, name="" if other.get("name") == "" else "HD 1")
    write_mxlo("b.mxlo", {"LARGE": (ONES, 1, 0)}, image=2, **other)
    assert len(spectaxon.read(".")) == 2


def test_high_dispersion_and_truncated_files_are_refused(tmp_path):
    write_mxlo("a.mxhi", {"LARGE": (ONES, 1, 0)}, DISPERSN="HIGH")
    (tmp_path / "b.mxlo").write_bytes((tmp_path / "a.mxhi").read_bytes()[:6000])
    high, cut = spectaxon.read(".").problem
    assert "high-dispersion" in high and "truncated" in cut


def test_every_real_file_is_read_but_the_echelle_one(data):
    spectra = spectaxon.read([data / "formats", data / "uv_stars"], merge=False)
    unread = spectra[spectra.problem != ""]
    assert unread.name.tolist() == ["lwp01951"] and "echelle" in unread.problem[0]
    assert len(spectra) == 8 + 22 + 55  # asteroids, distinct IUE exposures, test stars


def test_mxlo_and_vo_read_the_same(data):
    mxlo, vo = (
        spectaxon.read(data / "formats/iue" / name) for name in ("lwp13058.mxlo.gz", "lwp13058mxlo_vo.fits")
    )
    np.testing.assert_allclose(mxlo.wavelength, vo.wavelength, atol=1e-3)
    for field in ("flux", "error", "good", "name"):
        np.testing.assert_array_equal(getattr(mxlo, field), getattr(vo, field))
