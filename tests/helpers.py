import json

import numpy as np
import torch
from astropy.io import fits

from spectaxon.data.simulated import simulate
from spectaxon.training.config import compose


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def tensors(folder):
    return torch.load(folder / "model.ckpt", weights_only=True)["tensors"]


def star(subtype=15, seed=0):
    """A simulated star's wavelengths (Å), F_λ and errors."""
    spectrum = simulate(np.array([subtype]), np.random.default_rng(seed), scatter=0)
    return spectrum.wavelength, spectrum.flux, spectrum.error


def pipeline(*overrides):
    from spectaxon.training.build import build_pipeline

    return build_pipeline(compose(*overrides), None)


def write_mxlo(path, rows, *, camera="SWP", image=1, name="HD  1", ra=10.0, start=1150.0, step=2.0, **header):
    """`rows` maps an aperture to (flux, sigma, quality)."""
    flux, sigma, quality = (
        np.array(x) for x in zip(*(np.broadcast_arrays(*row) for row in rows.values()), strict=True)
    )
    size, unit = flux.shape[1], "ERG/CM2/S/A"
    columns = [
        fits.Column("APERTURE", "5A", array=list(rows)),
        fits.Column("NPOINTS", "1I", array=[size] * len(rows)),
        fits.Column("WAVELENGTH", "1E", "ANGSTROM", array=[start] * len(rows)),
        fits.Column("DELTAW", "1E", "ANGSTROM", array=[step] * len(rows)),
        fits.Column("SIGMA", f"{size}E", unit, array=sigma),
        fits.Column("QUALITY", f"{size}I", array=quality),
        fits.Column("FLUX", f"{size}E", unit, array=flux),
    ]
    primary = fits.PrimaryHDU()
    primary.header.update({"TELESCOP": "IUE", "CAMERA": camera, "IMAGE": image, "DISPERSN": "LOW", **header})
    for aperture in rows:
        primary.header.update(
            {f"{aperture[0]}OBJECT": name, f"{aperture[0]}RA": ra, f"{aperture[0]}DEC": 5.0}
        )
    fits.HDUList([primary, fits.BinTableHDU.from_columns(columns)]).writeto(path)
