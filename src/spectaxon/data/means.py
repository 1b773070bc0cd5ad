"""A taxonomy's published class means, as spectra."""

import numpy as np
import torch

from spectaxon.errors import SpectaxonError
from spectaxon.instruments import ecas
from spectaxon.preprocess.pipeline import Options
from spectaxon.preprocess.splines import interpolate
from spectaxon.spectrum import Spectra


def class_means(means: Options, classes: list[str]) -> Spectra:
    """A spectrum for each of `classes`, in order, from the `means` of a taxonomy's config.

    Those give either ECAS colours or reflectances, which `upsample` interpolates to steps of 5 Å.
    """
    try:
        if "ecas_colours" in means:
            axis = ecas.BANDS
            colours = np.array([means["ecas_colours"][name] for name in classes])
            values = ecas.reflectance_from_colours(colours)
        else:
            axis = 10 * np.array(means["wavelength_nm"], float)
            values = np.array([means["reflectance"][name] for name in classes], float).reshape(-1, len(axis))
    except (KeyError, ValueError):
        raise SpectaxonError(
            "taxonomy.means needs a reflectance for every class at every wavelength_nm"
        ) from None
    if means.get("upsample"):
        fine = torch.arange(axis[0] - 50, axis[-1] + 51, 5, dtype=torch.float64)
        knots = torch.from_numpy(axis).repeat(len(classes), 1)
        values = interpolate(knots, torch.from_numpy(values), fine).numpy()
        axis = fine.numpy()
    return Spectra.from_arrays(axis, values, name=classes, wavelength_unit="angstrom")
