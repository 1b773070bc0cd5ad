"""A new network, from a run's settings."""

from itertools import pairwise

import torch

from spectaxon.data.examples import Minibatch
from spectaxon.errors import SpectaxonError
from spectaxon.models.backbones import OWN, locate, takes
from spectaxon.models.heads.head import Head
from spectaxon.models.network import Network
from spectaxon.training.settings import NetworkConfig

MAX_WEIGHTS = 2 * 10**8
PAPER_INPUT_LENGTH = 5.0  # what the gain of 150 gives the stars' 744 inputs


def new_network(settings: NetworkConfig, n_inputs: int, heads: list[Head], seed: int) -> Network:
    """With random weights that follow from `seed`."""
    arguments, own, backbone = dict(settings.model_extra or {}), None, settings.name
    if settings.class_path:
        own, backbone = locate(settings.class_path), OWN
    elif backbone == "mlp":
        for key in arguments:
            raise SpectaxonError(f"model.{key}: there is no such setting")
        if settings.design == "paper":
            backbone = "paper"
    if not own or takes(own, "hidden"):
        arguments["hidden"] = settings.hidden

    widths = [n_inputs, *settings.hidden, sum(head.size for head in heads)]
    if settings.members * sum(below * above for below, above in pairwise(widths)) > MAX_WEIGHTS:
        raise SpectaxonError(f"more than {MAX_WEIGHTS:,} weights: lower model.members or model.hidden")
    return Network(
        n_inputs,
        heads,
        backbone=backbone,
        arguments=arguments,
        members=settings.members,
        class_path=settings.class_path or "",
        own=own,
        seed=seed,
    )


def standardise_inputs(network: Network, settings: NetworkConfig, sample: Minibatch) -> None:
    """Sets the network's input scale: the stated gain, or each input's mean and spread in `sample`."""
    if settings.gain:
        network.gain.fill_(settings.gain)
        return
    values = torch.where(sample.good, sample.values, torch.nan).cpu()
    centre = values.nanmean(0).nan_to_num()
    spread = (values - centre).square().nanmean(0).sqrt().nan_to_num()
    size = min(PAPER_INPUT_LENGTH / len(centre) ** 0.5, 1) if settings.design == "paper" else 1
    # An input that never varies in training must not count for much, or at all, later.
    varies = spread > 1e-5 * spread.max()
    network.centre.copy_(centre)
    network.gain.copy_(torch.where(varies, size / spread.clamp(min=0.1 * spread.median()), 0))
