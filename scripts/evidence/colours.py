"""Colours cross-validated by asteroid, beside an SVC trained for just those bands."""

from functools import partial

import numpy as np
from common import rng
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from spectaxon.colours.classify import colour_columns
from spectaxon.colours.population import KNOTS
from spectaxon.data.colour_surveys import colour_surveys
from spectaxon.data.dataset import FOLDS, data_folder
from spectaxon.photometry.filters import find_filters
from spectaxon.photometry.tables import columns_of
from spectaxon.training.config import compose
from spectaxon.training.population import fit_population

AXIS = np.arange(3000.0, 11_500, 50)


def computed_griz(spectra):
    """The spectra that cover 0.45-0.9 µm, and their magnitudes.

    They go on straight to the blue, level to the red.
    """
    channels, filters = spectra.view @ KNOTS, find_filters("sdss")[1:]
    spectra = spectra[np.isfinite(spectra.magnitudes[:, channels < 9100]).all(1)]
    curves = []
    for row in spectra.magnitudes:
        blue_slope = (row[0] - row[2]) / (channels[2] - channels[0])
        inside = np.interp(AXIS, channels[np.isfinite(row)], row[np.isfinite(row)])
        curves.append(10 ** (-0.4 * (inside + blue_slope * (channels[0] - AXIS).clip(0))))
    weights = np.stack([each.weights(AXIS) for each in filters])
    return spectra, np.array([each.sun for each in filters]) - 2.5 * np.log10(curves @ weights.T)


def row(populations, title, survey, table, filters):
    taxonomy, folds = populations[0].taxonomy, survey.number % FOLDS
    truth = taxonomy.complex_of[taxonomy.read(survey.label).index]
    hit, stated = np.zeros((2, len(truth)))
    for fold, population in enumerate(populations):
        part = columns_of({name: column[folds == fold] for name, column in table.items()}, ())
        found = colour_columns(population, part, find_filters(filters), {})
        hit[folds == fold] = found["complex"] == truth[folds == fold]
        stated[folds == fold] = np.nan_to_num(found["complex_probability"])
    gap = np.abs(np.bincount((10 * stated).astype(int), hit - stated)).sum() / len(hit)

    inputs = np.column_stack(
        [
            np.log(x) if name == "albedo" else x
            for name, x in table.items()
            if "-" in name[:2] or name == "albedo"
        ]
    )
    inputs = np.where(np.isfinite(inputs), inputs, np.nanmedian(inputs, 0))
    peer = cross_val_predict(
        make_pipeline(StandardScaler(), SVC(C=3)), inputs, truth, cv=PredefinedSplit(folds)
    )
    print(
        f"| {title} | {len(hit):,} | {hit.mean():.1%} | {np.mean(peer == truth):.1%} | {gap:.3f} | "
        f"{np.sum(stated == 0)} |"
    )


def colours():
    taxonomy = compose("taxonomy=mahlke").taxonomy.build()
    surveys = colour_surveys(data_folder(), taxonomy, taxonomy)
    populations = [
        fit_population({name: each[each.number % FOLDS != fold] for name, each in surveys.items()}, taxonomy)
        for fold in range(FOLDS)
    ]
    scored, ecas = partial(row, populations), surveys["ecas"]
    print(
        "| Photometry | Objects | By complex | The SVC | Calibration error | Declined |\n" + "|---" * 6 + "|"
    )
    from_v = {
        f"{band}-v": column - ecas.magnitudes[:, 3]
        for band, column in zip("subvwxpz", ecas.magnitudes.T, strict=True)
        if band != "v"
    }
    scored("ECAS's eight bands, with albedos", ecas, from_v | {"albedo": ecas.albedo}, "ecas")
    scored("ECAS's b, v, w and x", ecas, {name: from_v[name] for name in ("b-v", "w-v", "x-v")}, "ecas")
    spectra, griz = computed_griz(surveys["spectra"])
    for noise in (0.02, 0.1):
        table = dict(zip(("g-r", "r-i", "i-z"), -np.diff(rng.normal(griz, noise)).T, strict=True))
        table |= {f"{band}_err": np.full(len(griz), noise) for band in "griz"}
        scored(f"SDSS griz, **computed**, with {noise} mag of noise", spectra, table, "sdss")
