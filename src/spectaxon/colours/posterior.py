"""Each class's probability, from whichever measurements an object has."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn.functional import pad

from spectaxon.colours.population import KNOTS, Population, log_density
from spectaxon.photometry.filters import Filter
from spectaxon.photometry.measured import Measured, Photometry
from spectaxon.preprocess.curves import synthetic_photometry

ZERO_POINT_ERROR = 0.005  # of each value, whatever the table says
ALBEDO_ERROR = 0.1  # mag; the usual scatter between surveys is already in the classes' spread
FREE = 1e4  # the variance of a brightness, which says nothing of the class
LEAST_INSIDE = 0.9  # of a band's light, within the knots
# Anything that is no asteroid: a random walk from knot to knot, in magnitudes.
STRANGER_SHARE, STRANGER_STEP = 0.02, 0.25
BLOCK = 2**18  # numbers at a time, so that they stay in the cache


@dataclass(frozen=True)
class Posterior:
    """Per object."""

    probability: np.ndarray  # [objects, classes]
    stranger: np.ndarray  # the probability that it is no asteroid
    chi2: np.ndarray  # from the nearest component
    colours: np.ndarray  # how many independent colours it has


def is_inside(measured: Measured) -> bool:
    """Whether its bands lie within the classes' range."""
    return all(each.weights(KNOTS).sum() >= LEAST_INSIDE for each in measured.filters)


@torch.no_grad()
def posterior(population: Population, photometry: Photometry, albedo: np.ndarray) -> Posterior:
    """Projects the classes through the filters, and adds each object's errors. `albedo` is NaN if unknown."""
    measured, device = photometry.measured, population.mean.device
    population = _with_strangers(population)
    filters = list(dict.fromkeys(each for one in measured for each in one.filters))
    signs = np.zeros((len(measured), len(filters)))
    for row, one in enumerate(measured):
        signs[row, [filters.index(each) for each in one.filters]] = (1, -1)[: len(one.filters)]
    brightness = _brightnesses(measured)
    values = np.stack([one.values for one in measured], 1)
    present, colours = _independent(np.isfinite(values), signs, brightness)
    for column in brightness.T:  # near zero, so that FREE is wide enough for any brightness
        used = present & (column > 0)
        values -= column * (np.where(used, values, 0).sum(1) / used.sum(1).clip(1))[:, None]
    variances, reach = _errors(photometry, filters, signs)

    def tensor(array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float64, device=device)

    weights = tensor(np.stack([each.weights(KNOTS) for each in filters]))
    in_bands = -2.5 * synthetic_photometry(10 ** (-0.4 * population.mean[:, :-1]), weights).log10()
    mean = torch.cat([tensor(signs) @ in_bands.T, population.mean[None, :, -1]])
    mean[:-1, -1] -= tensor(np.array([one.solar for one in measured]))  # as if the Sun's were off already
    view = torch.block_diag(tensor(signs) @ (weights / weights.sum(1, keepdim=True)), tensor(np.ones((1, 1))))
    floor = ZERO_POINT_ERROR**2 * np.eye(len(measured)) + FREE * brightness @ brightness.T
    covariance = population.covariance(view)
    covariance += torch.block_diag(tensor(floor), tensor(np.full((1, 1), ALBEDO_ERROR**2)))[..., None]

    known = np.column_stack([present, np.isfinite(albedo)])
    size = len(measured) + bool(known[:, -1].any())
    values = np.where(known, np.column_stack([values, -2.5 * np.log10(albedo)]), 0)[:, :size]
    count = colours + known[:, -1]
    by_error = tensor(np.pad(reach[:, None] * reach, ((0, 1), (0, 1), (0, 0)))[:size, :size])
    members = tensor(np.eye(len(population.taxonomy.classes) + 1))[population.classes]
    probability = np.empty((len(values), members.shape[1]), "f4")
    chi2 = np.empty(len(values), "f4")
    step = max(BLOCK // (size * len(members)), 1)
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        has = tensor(known[rows, :size].T)
        both = has[:, None] * has
        own = both * (by_error @ tensor(variances[rows].T)) + torch.diag_embed(1 - has.T).permute(1, 2, 0)
        total = torch.addcmul(own[..., None], both[..., None], covariance[:size, :size, None])
        residual = (tensor(values[rows].T)[..., None] - mean[:size, None]) * has[..., None]
        density, misfit = log_density(residual, total, tensor(count[rows, None]))
        probability[rows] = ((density + population.log_share).softmax(1) @ members).cpu().numpy()
        chi2[rows] = misfit[:, :-2].amin(1).cpu().numpy()
    of_classes = probability[:, :-1]
    of_classes /= of_classes.sum(1, keepdims=True).clip(1e-30)
    return Posterior(of_classes, probability[:, -1], chi2, colours)


def _with_strangers(population: Population) -> Population:
    """With two more components, of a class after the taxonomy's: anything at all, and any asteroid."""
    share, spread = population.log_share.exp(), population.spread
    mean = share @ population.mean
    walk = torch.block_diag(STRANGER_STEP * torch.ones(len(KNOTS), len(KNOTS)).tril(), torch.ones(1, 1)).to(
        spread
    )
    about_mean = torch.cat([spread, (population.mean - mean)[..., None]], 2) * share.sqrt()[:, None, None]
    of_all = torch.linalg.qr(about_mean.mT.flatten(0, 1)).R.T
    return replace(
        population,
        classes=pad(population.classes, (0, 2), value=len(population.taxonomy.classes)),
        log_share=pad(population.log_share, (0, 2), value=np.log(STRANGER_SHARE)),
        mean=torch.cat([population.mean, mean.expand(2, -1)]),
        spread=torch.cat([pad(spread, (0, len(walk) - spread.shape[2])), walk[None], of_all[None]]),
    )


def _brightnesses(measured: list[Measured]) -> np.ndarray:
    """[measurements, systems]: the magnitudes that share an unknown brightness.

    Each system has its own, since an asteroid's changes between one survey's night and another's.
    """
    systems = [one.filters[0].system if len(one.filters) == 1 else None for one in measured]
    distinct = [system for system in dict.fromkeys(systems) if system is not None]
    shared = [[system == each for each in distinct] for system in systems]
    return np.array(shared, float).reshape(len(measured), len(distinct))


def _independent(
    present: np.ndarray, signs: np.ndarray, brightness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Without what follows from earlier columns, as g-i does from g-r and r-i; and each object's colours."""
    keys = np.ascontiguousarray(np.packbits(present, axis=1))
    _, first, which = np.unique(keys.view(f"S{keys.shape[1]}")[:, 0], return_index=True, return_inverse=True)
    design = np.column_stack([signs, brightness])
    patterns = present[first]
    if np.linalg.matrix_rank(design) < len(design):
        for pattern in patterns:
            for column in np.flatnonzero(pattern):
                so_far = design[: column + 1][pattern[: column + 1]]
                pattern[column] = np.linalg.matrix_rank(so_far) == len(so_far)
    colours = patterns.sum(1) - (patterns @ brightness > 0).sum(1)
    return patterns[which], colours[which]


def _errors(
    photometry: Photometry, filters: list[Filter], signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Independent variances [objects, sources], and how each reaches the values [measurements, sources].

    A band's error is shared by its colours. Where an object's is missing, it has the band's usual one.
    """
    rows, variances, reach = len(photometry.measured[0].values), [], []
    stated = np.array([one.error is not None for one in photometry.measured])
    for each, of_band in zip(filters, (signs * ~stated[:, None]).T, strict=True):
        if of_band.any():
            variances.append(_variance(photometry.band_errors.get(each), each.usual_error, rows))
            reach.append(of_band)
    for one, of_column in zip(photometry.measured, np.eye(len(stated)), strict=True):
        if one.error is not None:
            usual = np.linalg.norm([each.usual_error for each in one.filters])
            variances.append(_variance(one.error, float(usual), rows))
            reach.append(of_column)
    return np.stack(variances, 1), np.stack(reach, 1)


def _variance(error: np.ndarray | None, usual: float, rows: int) -> np.ndarray:
    if error is None:
        return np.full(rows, usual**2, "f4")
    return np.square(np.nan_to_num(error, nan=usual).clip(max=100), dtype="f4")
