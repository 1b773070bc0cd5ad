"""Rows that can be traced, and why an object got its class."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from astropy.io import fits, votable
from astropy.table import Table
from helpers import star
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import spectaxon
from spectaxon.classifier.explanation import deciding
from spectaxon.classifier.shipped import find
from spectaxon.data.means import class_means
from spectaxon.io.origin import iso_date, position
from spectaxon.training.config import compose

load = cache(spectaxon.load)
VISIBLE = np.arange(4400.0, 9201, 25)


def mean_of(name):
    mean = class_means(compose("taxonomy=bus").taxonomy.means, [name])
    return np.interp(VISIBLE, mean.wavelength, mean.flux)


def band(centre, width):
    return np.exp(-0.5 * ((VISIBLE - centre) / width) ** 2)


def write_star(name="a.fits", **cards):
    axis, flux, _ = star(15)
    hdu = fits.table_to_hdu(Table({"wavelength": axis, "flux": flux}))
    fits.HDUList([fits.PrimaryHDU(header=fits.Header(cards)), hdu]).writeto(name)


def test_positions_and_dates_in_any_usual_form():
    assert (
        position("12:30:00", "-00:30:00")
        == position(187.5, -0.5)
        == position("12h30m00s", "-0 30 00")
        == (187.5, -0.5)
    )
    assert all(np.isnan(position(*pair)).all() for pair in [("", ""), (None, 3), (400, 0), (0, 0)])
    assert iso_date("13/08/78", "15:07:00") == "1978-08-13T15:07:00" and iso_date("soon") == ""


@pytest.mark.parametrize("suffix", ["ecsv", "fits", "vot"])
def test_a_result_file_says_where_its_rows_and_numbers_come_from(cli, suffix):
    write_star(**{"RA": "12:30:00", "DEC": "-45:00:00", "DATE-OBS": "2001-02-03", "TELESCOP": "Mine"})
    assert cli("classify", "a.fits", "-o", f"out.{suffix}").status == 0
    table = Table.read(f"out.{suffix}")
    assert tuple(table["ra", "dec", "date", "instrument"][0]) == (187.5, -45, "2001-02-03", "Mine")
    assert (table["ra"].unit, table["teff"].unit, table["teff_err"].unit) == ("deg", "K", "K")
    meta, about = {key.lower(): value for key, value in table.meta.items()}, table["teff"].description
    if suffix == "vot":
        meta = {info.name: info.value for info in votable.parse("out.vot").resources[0].infos}
    if suffix == "fits":
        about = fits.getheader("out.fits", 1)[f"TCOMM{table.colnames.index('teff') + 1}"]
    assert about == "Effective temperature" and meta["version"].startswith("spectaxon ")
    assert np.ravel(meta["models"]).tolist() == [
        f"iue sha256:{hashlib.sha256(find('iue').read_bytes()).hexdigest()}"
    ]
    assert load("iue").classify("a.fits").colnames == table.colnames
    assert cli("classify", "a.fits", "-o", f"out.{suffix}").status == 0  # it is known as a result


def test_every_file_of_an_object_is_listed():
    names = [f"{'a long name ' * 5}{number}.fits" for number in range(12)]
    for name in names:
        write_star(name)
    Path("list.csv").write_text("file,name\n" + "".join(f"{name},one\n" for name in names))
    assert [Path(file).name for file in spectaxon.classify("list.csv")["file"][0].split("; ")] == names


def test_iues_exposures_can_be_told_apart(data):
    table = spectaxon.classify(data / "formats/iue", merge=False)
    rows = table[table["name"] == "HD 37490"]
    assert len(set(zip(rows["date"], rows["instrument"], rows["file"], strict=True))) == len(rows) > 5
    assert len(set(rows["date"])) > 3
    row = table[table["name"] == "HD 163296"][0]
    assert (row["ra"], row["dec"]) == pytest.approx((268.34, -21.95), abs=0.01)


@pytest.mark.parametrize("model", ["bus", "bus-rms"])
def test_misfit_is_about_one_for_real_members_and_grows_with_a_foreign_band(model, data):
    from spectaxon.data.surveys import smass2

    real = load(model).classify(smass2(data, load(model).taxonomy).train.spectra[::5])
    assert 0.8 < np.nanmedian(real["misfit"]) < 1.25
    plain, odd = load(model).classify(VISIBLE, [mean_of("S"), mean_of("S") * (1 - 0.15 * band(7160, 120))])
    assert plain["misfit"] < 1 and odd["misfit"] > 1.5


def evidence_for(classifier, on_grid, *names):
    best, second = (torch.tensor([classifier.taxonomy.classes.index(name)]) for name in names)
    return deciding(classifier, on_grid, best, second)[0].numpy()


@pytest.mark.parametrize("centre", [5200, 7000, 8400])
def test_the_deciding_wavelengths_are_those_of_the_one_band_that_differs(centre):
    rng, rows = np.random.default_rng(0), ["file,class"]
    for number in range(40):
        flux = (1 - 0.2 * (number % 2) * band(centre, 120)) * rng.normal(1, 0.01, len(VISIBLE))
        np.savetxt(f"{number}.txt", np.c_[VISIBLE, flux])
        rows.append(f"{number}.txt,{['plain', 'banded'][number % 2]}")
    Path("labels.csv").write_text("\n".join(rows))
    own = ("data=files", "data.train=labels.csv", "taxonomy=custom", "preprocess=plain", "logger=none")
    classifier = spectaxon.train(*own, "model=template")
    on_grid = classifier.preprocess.on_grid(spectaxon.read("1.txt"))
    evidence = evidence_for(classifier, on_grid, "banded", "plain")
    inside = (on_grid.wavelength - centre).abs().numpy() < 360
    assert evidence[inside].sum() > 0.8 * np.abs(evidence).sum()


def test_a_network_tells_ch_from_c_by_the_hydration_band():
    classifier = load("bus")
    on_grid = classifier.preprocess.on_grid(
        spectaxon.Spectra.from_arrays(VISIBLE, mean_of("C") * (1 - 0.04 * band(7000, 600)))
    )
    evidence = evidence_for(classifier, on_grid, "Ch", "C")
    assert evidence[(on_grid.wavelength - 7000).abs().numpy() < 700].sum() > 0.4 * evidence.sum() > 0


def test_the_plot_is_in_physical_units_and_shows_a_g_stars_far_ultraviolet(cli):
    axis, flux, error = star(42)
    top, residual, evidence = load("iue").plot(axis, 1e-13 * flux, error=1e-13 * error, flux_unit="flam").axes
    assert top.get_yscale() == "log" and "erg" in top.get_ylabel()
    assert top.get_ylim()[0] < 1e-13 * np.median(flux[(axis > 1700) & (axis < 1900)]) < top.get_ylim()[1]
    assert "Mg II" in [text.get_text() for text in top.texts] and residual.lines and evidence.collections
    write_star()
    assert cli("classify", "a.fits", "--plot", "plots", "--plot-format", "pdf").status == 0
    assert next(Path("plots").iterdir()).read_bytes().startswith(b"%PDF")


def test_a_sweep_names_its_jobs_and_feeds_tensorboard(cli):
    words = ["model.hidden=[4]", "trainer.max_epochs=3", "pdf=true", "hydra.sweep.dir=sweep"]
    outcome = cli("train", "-m", "model.learning_rate=0.1,0.02", *words)
    assert outcome.status == 0 and "epoch/s" not in outcome.err + outcome.out
    first, second = sorted(Path("sweep").glob("*-mlp-*"))
    assert (first.name, second.name) == ("0-mlp-4-learning_rate_0.1", "1-mlp-4-learning_rate_0.02")
    assert EventAccumulator(str(first)).Reload().Tags()["images"] == ["figure3_correlation"]
    (tensors,) = first.rglob("tensors.tsv")
    assert np.loadtxt(tensors).shape == (163, 4) and (first / "figure3_correlation.pdf").exists()
