"""From a run's `targets` and their labels to a head for each."""

import numpy as np

from spectaxon.classifier.results import OWN_COLUMNS
from spectaxon.errors import SpectaxonError
from spectaxon.models.heads.categorical import Categorical
from spectaxon.models.heads.head import Head
from spectaxon.models.heads.no_class import NO_CLASS
from spectaxon.models.heads.ordered import Ordered
from spectaxon.models.heads.registry import head_class
from spectaxon.preprocess.pipeline import Options
from spectaxon.reading.labels import are_numbers
from spectaxon.taxonomy import Taxonomy
from spectaxon.training.settings import Config, HeadConfig, NetworkConfig, TaxonomyConfig

MOST_CLASSES = 1000
RESERVED = (
    *OWN_COLUMNS,
    NO_CLASS,
    "split",
    "probability",
    "subtype",
    "delta",
    "c",
    "p",
    "ranking",
    "complex",
    "slope",
)


def stated_taxonomies(config: Config) -> dict[str, Taxonomy | None]:
    """For each target, the taxonomy that the settings give it, if any."""
    taxonomies: dict[str, Taxonomy | None] = {}
    for name in config.targets:
        if name in RESERVED or name in taxonomies:
            raise SpectaxonError(f"the target '{name}' would share its name with another column: rename it")
        settings = _taxonomy_settings(config, name)
        taxonomies[name] = settings.build() if name == "class" or settings.classes else None
    return taxonomies


def make_head(config: Config, name: str, texts: np.ndarray) -> Head:
    """The head of the target `name`, whose labels in all of the data set are `texts`."""
    stated, taxonomy = config.heads.get(name, HeadConfig()), _taxonomy_settings(config, name)
    texts = texts[texts != ""]
    kind = stated.kind
    common: Options = {"name": name, "weight": stated.weight, "is_shown": stated.shown}
    if not stated.shown and name == config.targets[0]:
        raise SpectaxonError(f"the first target is always shown: leave out heads.{name}.shown")
    if stated.calibrate is not None:
        common["is_calibrated"] = stated.calibrate
    if not kind and name != "class" and not taxonomy.classes and are_numbers(texts):
        kind = "numeric"
    if kind and not issubclass(head_class(kind), Categorical):
        if name == "class" or stated.classes or not head_class(kind).headline:
            raise SpectaxonError(f"heads.{name}.kind={kind} does not suit that target: leave it out")
        return head_class(kind)(**common)

    if not taxonomy.classes:
        taxonomy = taxonomy.model_copy(update={"classes": _classes_in(texts, name, taxonomy.ordered)})
    if not isinstance(config.model, NetworkConfig):  # the papers' method answers with its nearest template
        taxonomy = taxonomy.model_copy(update={"fallbacks": {}, "reddened": {}})
    built = taxonomy.build()
    own_class = head_class(kind or ("ordered" if built.ordered else "categorical"))
    assert issubclass(own_class, Categorical)
    head = own_class(**common, taxonomy=built)

    model = config.model
    if isinstance(model, NetworkConfig) and model.design == "paper":
        head.outputs = "sigmoid"
    if isinstance(head, Ordered):
        is_network = isinstance(model, NetworkConfig)
        head.point = "mean" if is_network and head.outputs == "softmax" else "best"
        head.width = model.target_width if isinstance(model, NetworkConfig) else 0.0
    return head


def _taxonomy_settings(config: Config, name: str) -> TaxonomyConfig:
    stated = config.heads.get(name, HeadConfig())
    if name != "class":
        return TaxonomyConfig(
            name=name, classes=stated.classes, notation=stated.notation, ordered=stated.kind == "ordered"
        )
    if stated.kind or stated.classes:
        raise SpectaxonError("the target class follows `taxonomy`: set taxonomy.classes or taxonomy.ordered")
    return config.taxonomy


def _classes_in(texts: np.ndarray, name: str, ordered: bool) -> list[str]:
    """Each label once, whatever its case, in its commonest spelling."""
    spellings, counts = np.unique(texts, return_counts=True)
    by_upper_case: dict[str, str] = {}
    for spelling in spellings[np.argsort(-counts, kind="stable")].tolist():
        label = spelling.rstrip(":? ") or spelling  # marks of doubt
        by_upper_case.setdefault(label.upper(), label)
    classes = list(by_upper_case.values())
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise SpectaxonError(
            f"the target {name} has {len(classes):,} classes: it needs 2 to {MOST_CLASSES:,}"
        )
    try:
        return sorted(classes, key=float)
    except ValueError:
        if ordered:
            setting = "taxonomy.classes" if name == "class" else f"+heads.{name}.classes"
            raise SpectaxonError(f"the order of the target {name} is unknown: list it in {setting}") from None
        return sorted(classes)
