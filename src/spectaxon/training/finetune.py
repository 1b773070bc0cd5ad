"""Starting from a trained model, `init=`: its settings, and then its weights."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import torch

from spectaxon.classifier import checkpoint, shipped
from spectaxon.classifier.classifier import Classifier
from spectaxon.errors import SpectaxonError
from spectaxon.models.backbones import OWN, PERCEPTRONS
from spectaxon.models.heads.head import Head
from spectaxon.models.heads.numeric import Numeric
from spectaxon.models.network import Network
from spectaxon.training.settings import Config, NetworkConfig, check


def load_source(config: Config) -> Classifier:
    """The classifier that `config.init` names, with weights that can be trained."""
    path = shipped.find(config.init or "")
    own = config.model.class_path if isinstance(config.model, NetworkConfig) else None
    return Classifier.unpack(checkpoint.read(path), path, own)


def inherit_settings(config: Config, overridden: Sequence[str]) -> Config:
    """`config` with the source's preprocessing and shape; and its classes and augmentation, unless stated."""
    source, values = load_source(config), config.model_dump()
    is_network = isinstance(source.model, Network)
    if is_network != isinstance(config.model, NetworkConfig):
        kind, model = ("a network", "finetune") if is_network else ("templates", "refined")
        raise SpectaxonError(f"init={config.init} holds {kind}: use model={model}")
    values["preprocess"] |= source.preprocess.options
    if is_network:
        options = source.model.options
        values["model"] = {
            key: value
            for key, value in values["model"].items()
            if key not in (config.model.model_extra or {})
        }
        values["model"] |= options["arguments"] | {"members": options["members"]}
        values["model"]["design"] = "paper" if options["backbone"] == "paper" else "softmax"
        values["model"]["name"] = "mlp" if options["backbone"] in (*PERCEPTRONS, OWN) else options["backbone"]

    sections = {key.partition(".")[0] for key in overridden}
    if not sections & {"augment", "recipe"}:
        values["augment"] = source.card.augment
    if "targets" not in sections and "class" not in source.heads:
        values["targets"] = [source.main_head.name]
    taxonomy = source.heads["class"].classes_in() if "class" in source.heads else None
    if taxonomy and config.data.name == "files" and not sections & {"taxonomy", "recipe"}:
        values["taxonomy"] = asdict(taxonomy)
    return check(values)


def inherit_scales(heads: dict[str, Head], source: Classifier) -> None:
    """Gives each of `heads` that is a number the zero and the unit of the source's outputs for it."""
    for name, head in heads.items():
        theirs = source.heads.get(name)
        if isinstance(head, Numeric) and isinstance(theirs, Numeric):
            heads[name] = replace(head, centre=theirs.centre, unit=theirs.unit)


@torch.no_grad()
def inherit_weights(network: Network, source: Network) -> None:
    """Copies the backbone, and the outputs of each target that means the same in both."""
    network.backbone.load_state_dict(source.backbone.state_dict())
    network.centre.copy_(source.centre)
    network.gain.copy_(source.gain)
    theirs = {head.name: head for head in source.heads}
    for head in network.heads:
        if head.name in theirs and head.inherits(theirs[head.name]):
            size = min(head.size, theirs[head.name].size)  # a number may gain an error
            for ours, trained in zip(network.output.parameters(), source.output.parameters(), strict=True):
                ours[..., network.outputs_of(head.name)][..., :size] = trained[
                    ..., source.outputs_of(head.name)
                ][..., :size]


@torch.no_grad()
def inherit_knowledge(classifier: Classifier, source: Classifier) -> None:
    """What the source knew stays known: its classes' mean spectra, its label ranges and its credits."""
    card = classifier.card
    card.credits = f"{card.credits} Fine-tuned from a model with these credits: {source.card.credits}"
    card.terms = f"{card.terms} {source.card.terms}".strip()
    card.simulated |= source.card.simulated
    card.domain.kind = card.domain.kind or source.card.domain.kind
    for name, (lowest, highest) in source.card.domain.label_ranges.items():
        ours = card.domain.label_ranges.get(name)
        if ours and classifier.heads[name].inherits(source.heads[name]):
            card.domain.label_ranges[name] = [min(ours[0], lowest), max(ours[1], highest)]
    if classifier.taxonomy and classifier.main_head.inherits(source.main_head):
        flux = classifier.prototypes.flux
        flux.copy_(
            torch.where(flux.isnan().all(1, keepdim=True), source.prototypes.flux.to(flux.device), flux)
        )
