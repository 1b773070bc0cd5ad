"""From rows of numbers with gaps to places, clusters and outlier scores."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

COMPONENTS = 10
MOST_FITTED = 5000  # objects; the others are placed among these
TYPICAL_SHARE = 0.93  # the components are fitted to these, so that the oddest cannot make their own
NEIGHBOURS = 15  # more than a handful of like outliers
CLUSTERED_COMPONENTS, MOST_CLUSTERED = 5, 2500
LINKS = 40  # of each object to its nearest, in the graph that is cut into clusters
WHITENING = 0.65  # the power of its size by which a component is divided: weak ones hold the bands and lines


@dataclass(frozen=True)
class Layout:
    """Per object."""

    place: np.ndarray  # [objects, components]
    cluster: np.ndarray  # from 1, by size
    outlier: np.ndarray  # about 1 for most


def lay_out(
    values: np.ndarray, good: np.ndarray, errors: np.ndarray | None, clusters: int, seed: int
) -> Layout:
    """`values` and `good` are [objects, features]. Spectra come with stated `errors` [objects], or zeros."""
    fitted = np.random.default_rng(seed).permutation(len(values))[:MOST_FITTED]
    filled = np.where(good, values, np.where(good, values, 0).sum(0) / good.sum(0).clip(1))
    typical = fitted
    # Each round fills the gaps better, and leaves out what fits worst. Many components would learn the gaps.
    for most in (1, 2, 2, 3, 4, COMPONENTS, COMPONENTS):
        count = min(most, len(typical) - 1, max(values.shape[1] // 2, 2))
        components = PCA(count, random_state=seed).fit(filled[typical])
        place = components.transform(filled)
        rebuilt = components.inverse_transform(place)
        filled = np.where(good, values, rebuilt)
        unexplained = np.square(filled - rebuilt).sum(1) * good.shape[1] / good.sum(1)
        variance = components.explained_variance_ + 1e-12
        off_centre = (place**2 / variance).mean(1)
        badness = (off_centre + unexplained / (np.median(unexplained) + 1e-12))[fitted]
        typical = fitted[badness <= np.quantile(badness, TYPICAL_SHARE)]

    noise = np.zeros(len(values)) if errors is None else _noise_variance(filled - rebuilt, good, errors)
    place *= variance / (variance + noise[:, None])  # what may be noise says less
    neighbours = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(fitted)), algorithm="brute")
    distance = neighbours.fit(place[fitted]).kneighbors(place)[0][:, -1] ** 2
    # The end of a sequence is far from its neighbours too, so being of another shape counts for more.
    lonely = np.sqrt(distance / (np.median(distance) + noise * values.shape[1] + 1e-12))
    foreign = unexplained / (np.median(unexplained) + noise * values.shape[1] + 1e-12)
    outlier = np.sqrt(lonely + foreign)
    spread = (place / variance ** (WHITENING / 2))[:, :CLUSTERED_COMPONENTS].astype(float)
    return Layout(place, _clusters(spread, fitted[:MOST_CLUSTERED], clusters, seed), outlier)


def _noise_variance(residual: np.ndarray, good: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """By the errors, or by how neighbouring residuals differ if that is more. A few lines do not count."""
    steps = torch.from_numpy(np.where(good[:, 1:] & good[:, :-1], np.abs(np.diff(residual)), np.nan))
    sigma = steps.nanquantile(0.75, 1).nan_to_num().numpy() / (
        1.15 * 2**0.5
    )  # a Gaussian's, at that quantile
    return np.maximum(sigma, np.minimum(errors, 1)) ** 2


def _clusters(place: np.ndarray, fitted: np.ndarray, count: int, seed: int) -> np.ndarray:
    count = min(count, len(np.unique(place[fitted], axis=0)))
    method = KMeans(count, n_init=8, random_state=seed)
    if count > 1 and len(fitted) > LINKS * count:  # a graph follows a sequence, where k-means cuts across it
        method = SpectralClustering(count, affinity="nearest_neighbors", n_neighbors=LINKS, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # of a graph that is in parts already
        labels = method.fit_predict(place[fitted])
    found = KNeighborsClassifier(1).fit(place[fitted], labels).predict(place)
    by_size = np.argsort(-np.bincount(found, minlength=count), kind="stable")
    return np.argsort(by_size)[found] + 1
