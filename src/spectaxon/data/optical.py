"""Optical spectra of stars: MILES, MKCLASS's standards and Pickles' composites, and STELIB to test on."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectaxon.data import calibrations
from spectaxon.data.dataset import FOLDS, Dataset
from spectaxon.data.stars import not_stars, read_listed
from spectaxon.reading.labelled import Labelled
from spectaxon.taxonomy import Taxonomy, luminosity_number, mk_number

MILES = "MILES (Sánchez-Blázquez et al. 2006, MNRAS 371, 703), with the parameters of Cenarro et al. 2007"
CREDITS = (
    f"Trained on {MILES}, the standards of MKCLASS (Gray & Corbally 2014, AJ 147, 80) and the composites of "
    "Pickles 1998 (PASP 110, 863). Tested on STELIB (Le Borgne et al. 2003, A&A 402, 433)."
)
PARAMETERS = ("teff", "logg", "feh")
LAST_SCARCE_TYPE = 20  # A0; MILES has few hotter stars, so there the standards get typical parameters


def optical(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """With `class`, `luminosity`, `teff`, `logg` and `feh`. The test stars are those that MILES lacks."""
    train = observed = _typed(read_listed(folder / "miles" / "labels.csv", ("class", *PARAMETERS)), taxonomy)
    for library in ("mkclass", "pickles", "pickles_cool"):
        train = train.join(
            _with_typical_parameters(_typed(read_listed(folder / library / "labels.csv"), taxonomy))
        )
    stelib = _typed(read_listed(folder / "stelib" / "labels.csv"), taxonomy)
    is_new = ~np.isin(_star_names(stelib), _star_names(observed))
    return Dataset(
        train=train,
        test=stelib[is_new & (stelib.labels["class"] != "")],
        folds=np.arange(len(train)) % FOLDS,
        impostors=not_stars(folder),
        credits=CREDITS,
    )


def miles(folder: Path, taxonomy: Taxonomy) -> Dataset:
    """The stars with a type in `taxonomy`: every other one to train on, and the rest to test on."""
    stars = _typed(read_listed(folder / "miles" / "labels.csv"), taxonomy)
    stars = stars[stars.labels["class"] != ""]
    is_test = np.arange(len(stars)) % 2 == 1
    return Dataset(train=stars[~is_test], test=stars[is_test], credits=f"Spectra and types of {MILES}.")


def _typed(stars: Labelled, taxonomy: Taxonomy) -> Labelled:
    """With a gap for a type such as Am, and `luminosity` from the types that have one."""
    texts = [re.sub("^0(?=[3-9])", "O", text) for text in stars.labels["class"]]  # as MILES misspells some
    labels = {
        "class": np.array([text if taxonomy.knows(text) else "" for text in texts]),
        "luminosity": np.array([text if np.isfinite(luminosity_number(text)) else "" for text in texts]),
    }
    return replace(stars, labels=stars.labels | labels)


def _with_typical_parameters(standards: Labelled) -> Labelled:
    teff, logg = [], []
    for text in standards.labels["class"]:
        subtype, luminosity = mk_number(text), luminosity_number(text)
        is_scarce = subtype < LAST_SCARCE_TYPE and np.isfinite(luminosity)
        teff.append(f"{calibrations.typical_teff(subtype, luminosity):.0f}" if is_scarce else "")
        logg.append(f"{calibrations.typical_log_g(subtype, luminosity):.2f}" if is_scarce else "")
    return replace(standards, labels=standards.labels | {"teff": np.array(teff), "logg": np.array(logg)})


def _star_names(stars: Labelled) -> list[str]:
    """HD002857 and HD 2857 are one star, as are BD+17 4708 and BD+174708."""
    return [re.sub(r"(?<=[A-Z])0+", "", re.sub(r"[^A-Z\d]", "", name.upper())) for name in stars.spectra.name]
