"""The stellar models' types, luminosity classes and parameters, beside a constant."""

import csv
from dataclasses import replace

import numpy as np
from astropy.table import vstack
from common import RUNS, blurred, dataset_of, each, noisy

import spectaxon
from spectaxon.data.dataset import FOLDS, data_folder
from spectaxon.data.stars import iue
from spectaxon.taxonomy import luminosity_number, mk_number

HEADER = (
    "| Model and stars | Stars | Declined | Type | I, III or V | Always V | Teff | log g | [Fe/H] | "
    "E(B−V) |\n" + "|---" * 10 + "|"
)


def within68(found, error, truth, style, relative=False):
    """With the share of the labels that the error bars cover."""
    known = np.isfinite(found - truth)
    if not known.any():
        return ""
    miss = np.abs(found - truth)[known]
    size = np.percentile(miss / truth[known] if relative else miss, 68)
    return f"{size:{style}} ({np.mean(miss <= error[known]):.0%})"


def row(title, table, labels):
    cells = [
        within68(table["subtype"], table["subtype_err"], np.array([*map(mk_number, labels["class"])]), ".2f")
    ]
    truth = np.array([*map(luminosity_number, labels.get("luminosity", labels["class"]))])
    scored = np.isin(truth, [1, 3, 5]) & (table["class"] != "")
    best = 1 + 2 * np.argmax([table[f"luminosity_probability_{name}"] for name in ("I", "III", "V")], 0)
    cells += [f"{np.mean((best == truth)[scored]):.1%}", f"{np.mean(truth[scored] == 5):.1%}"]
    for name, style in {"teff": ".1%", "logg": ".2f", "feh": ".2f", "ebv": ".3f"}.items():
        if name in labels and f"{name}_err" in table.colnames:
            values = np.where(labels[name] == "", "nan", labels[name]).astype(float)
            cells.append(within68(table[name], table[f"{name}_err"], values, style, name == "teff"))
        else:
            cells.append("")
    print(f"| {title} | {len(table)} | {np.sum(table['class'] == '')} | {' | '.join(cells)} |")


def ultraviolet():
    test = iue(data_folder(), spectaxon.load("iue").taxonomy).test
    with (data_folder() / "uv_stars" / "parameters.csv").open() as file:
        listed = {entry["name"]: entry for entry in csv.DictReader(file)}
    labels = dict(test.labels)
    for key in ("teff", "ebv"):
        labels[key] = np.array([listed.get(name, {}).get(key, "") for name in test.spectra.name])
    row("`iue`, the test stars", spectaxon.load("iue").classify(test.spectra, all_classes=True), labels)


def optical():
    print(HEADER)
    ultraviolet()
    dataset = dataset_of("optical")
    rows = np.flatnonzero(["MILES" in file for file in dataset.train.spectra.file])
    rows = rows[np.argsort(dataset.folds[rows], kind="stable")]
    miles, folds = dataset.train[rows], dataset.folds[rows]
    models = [spectaxon.load(RUNS / "optical" / f"fold-{fold}") for fold in range(FOLDS)]
    spectra, axis = miles.spectra, miles.spectra.wavelength
    variants = {
        "cross-validated": spectra,
        "blurred to 40 Å": each(spectra, blurred(40)),
        "at a signal-to-noise ratio of 20": each(spectra, noisy(20)),
        "3900–5000 Å only": replace(spectra, good=spectra.good & (axis > 3900) & (axis < 5000)),
        "shifted by 500 km/s": replace(spectra, wavelength=axis * (1 + 500 / 299_792)),
        "normalised": each(
            spectra,
            lambda axis, flux: (flux / np.polynomial.Chebyshev.fit(axis, flux, 9)(axis).clip(0.02), True),
        ),
    }
    for title, changed in variants.items():
        parts = [
            model.classify(changed[folds == fold], all_classes=True) for fold, model in enumerate(models)
        ]
        row(f"`optical`, MILES, {title}", vstack(parts), miles.labels)
    stelib = spectaxon.load("optical").classify(dataset.test.spectra, all_classes=True)
    row("`optical`, STELIB's stars that MILES lacks", stelib, dataset.test.labels)
