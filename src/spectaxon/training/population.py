"""Fitting the classes of colours, so that they tell asteroids apart through whichever filters look at them.

Each step invents a set of filters and a noise level for one survey. The loss is the classes' cross-entropy
there, plus some of the likelihood, which keeps the mixture a true picture of the asteroids.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from spectaxon.colours.population import KNOTS, Population, log_density
from spectaxon.colours.posterior import ALBEDO_ERROR
from spectaxon.data.colour_surveys import CREDITS, Survey
from spectaxon.taxonomy import Taxonomy

STEPS = 3000
BATCH = 256
RATE = 0.02
LIKELIHOOD = 0.25  # its weight beside the cross-entropy
SURVEY_SHARES = {"spectra": 0.65, "ecas": 0.25, "gaia": 0.1}
NOISE = (0.003, 0.06)  # mag per band
MODES, OWN_MODES = 16, 5
MEMBERS_PER_COMPONENT, MOST_COMPONENTS = 120, 4


def fit_population(
    surveys: dict[str, Survey], taxonomy: Taxonomy, *, steps: int = STEPS, seed: int = 0
) -> Population:
    """The mixture for `taxonomy`, with the classes as common as they are among the spectra."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    shares = {name: _shares(survey, taxonomy) for name, survey in surveys.items()}
    counts = shares["spectra"].sum(0)
    sizes = np.where(counts > 0, 1 + counts // MEMBERS_PER_COMPONENT, 0).clip(max=MOST_COMPONENTS)
    mixture = _Mixture(taxonomy, torch.from_numpy(np.repeat(np.arange(len(counts)), sizes.astype(int))))
    optimiser = torch.optim.Adam(mixture.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.1)
    while schedule.last_epoch < steps - 1:
        name = rng.choice(list(SURVEY_SHARES), p=list(SURVEY_SHARES.values()))
        view, values, noise = _invented_photometry(surveys[name], rng)
        usable = np.flatnonzero(np.isfinite(values).all(1))
        if len(usable) < BATCH / 8:
            continue
        rows = rng.choice(usable, BATCH)
        # The mix of classes is the survey's own, so that what it chose to observe does not bend the
        # densities.
        population = mixture(shares[name][usable].sum(0))
        loss = _loss(
            population, *(torch.from_numpy(each) for each in (view, values[rows], noise, shares[name][rows]))
        )
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(mixture.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return replace(mixture(counts), credits=CREDITS)


class _Mixture(nn.Module):
    """Means and spreads as sums of smooth curves, so that a rare class cannot take any shape."""

    def __init__(self, taxonomy: Taxonomy, classes: Tensor) -> None:
        super().__init__()
        self.taxonomy, self.classes = taxonomy, classes
        apart = torch.from_numpy(np.log(KNOTS[:, None] / KNOTS)).square()
        smooth = (
            0.25**2 * (-apart / 0.5).exp()
            + 0.06**2 * (-apart / 0.03).exp()
            + 0.02**2 * (-apart / 0.004).exp()
        )
        variances, curves = torch.linalg.eigh(smooth)
        self.modes = torch.block_diag(curves[:, -MODES:] * variances[-MODES:].sqrt(), torch.tensor([[0.7]]))
        self.centre = torch.zeros(len(KNOTS) + 1)
        self.centre[-1] = 2.3  # an albedo of 0.12
        size = (len(classes), MODES + 1)
        self.shared_mean = nn.Parameter(torch.zeros(size[1]))
        self.mean = nn.Parameter(0.1 * torch.randn(size))
        self.shared_spread = nn.Parameter(0.4 * torch.eye(size[1]))
        self.log_scale = nn.Parameter(torch.zeros(size))
        self.own_spread = nn.Parameter(0.1 * torch.randn(*size, OWN_MODES))
        self.within_class = nn.Parameter(torch.zeros(len(classes)))
        self.double()

    def forward(self, counts: np.ndarray) -> Population:
        same_class = self.classes[:, None] == self.classes
        within = self.within_class - (same_class * self.within_class.exp()).sum(1).log()
        log_share = within + torch.from_numpy(counts + 0.5).log()[self.classes]
        spread = torch.cat([self.log_scale.exp()[..., None] * self.shared_spread, self.own_spread], 2)
        mean = self.centre + (self.shared_mean + self.mean) @ self.modes.T
        return Population(self.taxonomy, self.classes, log_share.log_softmax(0), mean, self.modes @ spread)


def _shares(survey: Survey, taxonomy: Taxonomy) -> np.ndarray:
    """[objects, classes]. A class that only stands for others, as X does without an albedo, is shared out."""
    shares = taxonomy.read(survey.label).shares
    finer = taxonomy.fallbacks.get("albedo", {})
    for coarse in set(finer.values()):
        members = [taxonomy.classes.index(name) for name in finer if finer[name] == coarse]
        mix = shares[:, members].sum(0) + 1
        shares[:, members] += np.outer(shares[:, taxonomy.classes.index(coarse)], mix / mix.sum())
        shares[:, taxonomy.classes.index(coarse)] = 0
    return shares


def _invented_photometry(
    survey: Survey, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The view [values, knots + 1], noisy values [objects, values] and their covariance."""
    # The bands lie where some one object has data.
    channels = np.flatnonzero(np.isfinite(survey.magnitudes[rng.integers(len(survey.label))]))
    if len(channels) > 30 and rng.random() < 0.6:  # most surveys stop near 1 µm
        channels = channels[survey.view[channels] @ KNOTS < rng.uniform(9300, 11000)]
    if len(channels) < 3:
        channels = np.arange(len(survey.error))
    count = min(int(rng.integers(3, 9)), len(channels))
    cuts = np.sort(rng.choice(np.arange(1, len(channels)), count - 1, replace=False))
    groups = np.array_split(channels, count) if rng.random() < 0.5 else np.split(channels, cuts)
    if len(survey.error) <= 8:  # it is photometry already
        groups = list(np.sort(rng.choice(channels, count, replace=False))[:, None])
    level = np.exp(rng.uniform(*np.log(NOISE)))
    view = np.stack([survey.view[group].mean(0) for group in groups])
    bands = np.stack([survey.magnitudes[:, group].mean(1) for group in groups], 1)
    variance = np.array([np.mean(survey.error[group] ** 2) for group in groups]) + level**2

    colours = np.diff(np.eye(len(groups)), axis=0)
    values = (bands + level * rng.normal(size=bands.shape)) @ colours.T
    view = np.pad(colours @ view, (0, 1))
    noise = np.pad(colours * variance @ colours.T, (0, 1))
    if rng.random() < 0.6:
        return view[:-1], values, noise[:-1, :-1]
    view[-1, -1], noise[-1, -1] = 1, ALBEDO_ERROR**2
    albedo = -2.5 * np.log10(survey.albedo) + ALBEDO_ERROR * rng.normal(size=len(values))
    return view, np.column_stack([values, albedo]), noise


def _loss(population: Population, view: Tensor, values: Tensor, noise: Tensor, shares: Tensor) -> Tensor:
    residual = values.T[..., None] - (view @ population.mean.T)[:, None]
    covariance = (population.covariance(view) + noise[..., None])[:, :, None]
    joint = log_density(residual, covariance, len(view))[0] + population.log_share
    members = torch.eye(shares.shape[1], dtype=shares.dtype)[population.classes]
    by_class = joint.softmax(1) @ members
    complexes = population.taxonomy.complex_of
    same_complex = torch.from_numpy(complexes[:, None] == complexes).to(shares)
    surprise = -0.5 * ((by_class + 1e-12).log() + (by_class @ same_complex + 1e-12).log())
    return (shares * surprise).sum(1).mean() - LIKELIHOOD * joint.logsumexp(1).mean()
