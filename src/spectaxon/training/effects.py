"""Overrides that would change nothing. Whoever types one expects it to, so it is an error."""

from collections.abc import Iterable, Iterator

from spectaxon.errors import SpectaxonError
from spectaxon.models.backbones import locate, takes
from spectaxon.training.settings import Config, NetworkConfig

FILE_SETTINGS = ["data.train", "data.test", "data.wavelength_unit", "data.flux_unit", "data.columns"]
LEARNING = ["model.learning_rate", "model.ramp_epochs", "model.decay_epochs", "model.batch_size"]
FROM_INIT = ["model.hidden", "model.members", "model.design", "model.gain", "preprocess", "bands"]
TEMPLATES_FROM_INIT = ["model.templates", "model.scale", "model.sharpness"]


def refuse_idle_overrides(config: Config, overridden: Iterable[str]) -> None:
    """Raises for the first of the `overridden` keys that has no effect on a run with these settings."""
    if config.freeze and not (config.init and isinstance(config.model, NetworkConfig)):
        raise SpectaxonError("freeze has no effect without a trained network to start from: give init=")
    for name in config.heads:
        if name not in config.targets:
            raise SpectaxonError(f"heads.{name} has no effect: it is not one of targets={config.targets}")
    idle = list(_idle(config))
    for key in overridden:
        for prefixes, reason in idle:
            if any(key == prefix or key.startswith(prefix + ".") for prefix in prefixes):
                raise SpectaxonError(f"{key} has no effect {reason}")


def _idle(config: Config) -> Iterator[tuple[list[str], str]]:
    """Keys that do nothing, and why."""
    data, model = config.data, config.model
    if data.name != "files":
        yield FILE_SETTINGS, f"on data={data.name}: add data=files"
    if data.name != "simulated" and not data.validation and not config.callbacks:
        yield ["data.seed"], "without data=simulated or data.validation"
    if config.init:
        yield FROM_INIT + TEMPLATES_FROM_INIT, "with init=, which brings its own: leave it out"
    if config.preprocess.grid.get("name") != "passbands":
        yield ["bands"], "on this preprocessing: add preprocess=passbands"
        if not config.compare:
            yield ["data.span_nm"], "on this preprocessing: add preprocess=passbands"
    if "class" not in config.targets:
        yield ["taxonomy"], "unless class is one of the targets"
    if not _has_order(config):
        yield ["model.target_width", "augment.steps.blend"], "on classes without an order"
    if not config.taxonomy.means:
        yield ["augment.least_per_class"], "in a taxonomy without published class means"

    if isinstance(model, NetworkConfig):
        if model.gain != config.preprocess.input_gain:
            yield ["preprocess.input_gain"], "on this model: set model.gain"
        if model.class_path and not takes(locate(model.class_path), "hidden"):
            yield ["model.hidden"], f"on {model.class_path}, which takes no such argument"
        return
    yield ["preprocess.input_gain"], "on templates"
    if not model.refine:
        yield [*LEARNING, "callbacks", "init"], "on templates that are not trained: use model=refined"


def _has_order(config: Config) -> bool:
    taxonomy = config.taxonomy
    if "class" in config.targets and (taxonomy.ordered or taxonomy.values or taxonomy.notation == "mk"):
        return True
    return any(head.kind == "ordered" for head in config.heads.values())
