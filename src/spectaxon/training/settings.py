"""A run's settings, checked before any work starts. `conf/` holds the values."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PositiveFloat,
    PositiveInt,
    Tag,
    ValidationError,
    field_validator,
)

from spectaxon.classifier.card import Choice
from spectaxon.errors import SpectaxonError
from spectaxon.io.cells import is_number
from spectaxon.io.columns import plain
from spectaxon.models.distance import Scale
from spectaxon.preprocess.pipeline import Options
from spectaxon.taxonomy import Notation, Taxonomy, mk_number

Count = Annotated[int, Field(ge=0)]
NonNegative = Annotated[float, Field(ge=0)]
Width = Annotated[int, Field(ge=1, le=16384)]
ColumnName = Annotated[str, BeforeValidator(lambda name: plain(str(name)))]
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, int | str) else value)


class Section(BaseModel):
    """A group of settings, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class TrainerConfig(Section):
    """Any further key is an argument of Lightning's Trainer."""

    model_config = ConfigDict(extra="allow")

    max_epochs: Annotated[int, Field(ge=-1, le=10**7)]
    accelerator: Literal["cpu", "cuda", "gpu", "auto"]
    check_val_every_n_epoch: PositiveInt | None
    checkpoint_every_n_epochs: PositiveInt
    enable_progress_bar: bool

    @field_validator("max_epochs")
    @classmethod
    def _not_zero(cls, epochs: int) -> int:
        if epochs == 0:
            raise ValueError("should be at least 1, or -1 for no limit")
        return epochs


class LearningConfig(Section):
    """What both kinds of model have."""

    learning_rate: PositiveFloat
    ramp_epochs: Count
    decay_epochs: PositiveInt | None
    batch_size: PositiveInt
    calibrate: bool


class NetworkConfig(LearningConfig):
    """Any further key is an argument of the backbone's class."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)

    name: str
    class_path: str | None = Field(None, alias="_target_")
    design: Literal["paper", "softmax"]
    hidden: Annotated[list[Width], Field(max_length=32), OneOrMore]
    members: Annotated[int, Field(ge=1, le=4096)]
    gain: PositiveFloat | None
    target_width: NonNegative
    optimizer: Literal["sgd", "adamw"]
    momentum: Annotated[float, Field(ge=0, lt=1)]
    weight_decay: NonNegative
    kernel: bool


class TemplateConfig(LearningConfig):
    """The nearest template."""

    name: Literal["template"]
    templates: Literal["auto", "published", "means", "standards"]
    scale: Scale
    sharpness: PositiveFloat
    refine: bool


def _kind_of_model(model: Any) -> str:
    name = model.get("name") if isinstance(model, dict) else getattr(model, "name", None)
    return "template" if name == "template" else "network"


ModelConfig = Annotated[
    Annotated[NetworkConfig, Tag("network")] | Annotated[TemplateConfig, Tag("template")],
    Discriminator(_kind_of_model),
]


class DataConfig(Section):
    """Which objects, and which of them validate."""

    name: str
    seed: Count = 0
    validation: Annotated[float, Field(ge=0, lt=1)] | None = None
    span_nm: list[float] | None = None
    train: str | None = None
    test: str | None = None
    wavelength_unit: str = ""
    flux_unit: str = ""
    columns: Annotated[
        str, BeforeValidator(lambda value: ",".join(value) if isinstance(value, list) else value)
    ] = ""


class PreprocessConfig(Section):
    """The arguments of `Pipeline`, and what suits each kind of model after it."""

    grid: Options
    steps: dict[str, Options]
    min_coverage: Annotated[float, Field(gt=0, le=1)]
    features: Options | None = None
    input_gain: float | None
    template_scale: Scale


class AugmentConfig(Section):
    """The arguments of `Augmentation`."""

    copies: Annotated[int, Field(ge=1, le=1000)]
    least_per_class: Count
    deredden: bool = True
    no_class: Options = {}
    steps: dict[str, Options | None]


class TaxonomyConfig(Section):
    """The classes of the target `class`."""

    name: str
    classes: Annotated[list[str], Field(min_length=2)] | None
    keyword: str = ""
    notation: Notation = "plain"
    ordered: bool = False
    values: list[float] = []
    aliases: dict[str, str] = {}
    complexes: dict[str, list[str]] = {}
    albedo_splits: dict[str, dict[str, float]] = {}
    fallbacks: dict[Literal["albedo", "hydration"], dict[str, str]] = {}
    reddened: dict[str, float] = {}
    always_shown: list[str] = []
    means: Options | None = None

    def build(self) -> Taxonomy:
        """The taxonomy; without classes, if they are to come from the labels."""
        classes = self.classes or []
        names = {name.upper() for name in classes}
        if len(names) < len(classes) or not {name.upper() for name in self.aliases.values()} <= names:
            raise SpectaxonError(
                f"the {self.name} classes must differ in more than case, and hold each alias's"
            )
        values = self.values or self._evident_values(classes)
        if values and (len(values) != len(classes) or not (np.diff(values) > 0).all()):
            raise SpectaxonError(f"the {self.name} classes must be listed in rising order, with a value each")
        settings = self.model_dump(exclude={"means", "ordered", "classes", "values"})
        return Taxonomy(classes=classes, values=values, **settings)

    def _evident_values(self, classes: list[str]) -> list[float]:
        if self.notation == "mk":
            return [mk_number(name) for name in classes]
        if not self.ordered:
            return []
        if all(map(is_number, classes)):
            return [float(name.replace(",", ".")) for name in classes]
        return [float(place) for place in range(len(classes))]


class HeadConfig(Section):
    """What a column of labels is taken for, where that does not follow from the labels."""

    kind: str | None = None
    classes: Annotated[list[str], Field(min_length=2)] | None = None
    notation: Notation = "plain"
    weight: PositiveFloat = 1.0
    shown: bool = True
    calibrate: bool | None = None  # null: numbers are, and classes follow `model.calibrate`


class Config(Section):
    """Everything that a run depends on."""

    seed: Annotated[int, Field(ge=0, lt=2**32)]
    resume: str | None
    init: str | None = None
    freeze: Literal["backbone"] | None = None
    targets: Annotated[list[ColumnName], Field(min_length=1), OneOrMore] = ["class"]
    heads: dict[ColumnName, HeadConfig] = {}
    trainer: TrainerConfig
    callbacks: dict[str, Options | None] = {}
    logger: dict[str, Options | None] = {}
    model: ModelConfig
    bands: Options
    pdf: bool = False
    preprocess: PreprocessConfig
    taxonomy: TaxonomyConfig
    data: DataConfig
    augment: AugmentConfig | None
    compare: dict[str, Options]
    chosen: Choice = "by_name"


def check(values: Options) -> Config:
    """The settings, or a `SpectaxonError` that names the first wrong one."""
    try:
        return Config(**values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        path = [
            part for part in error["loc"] if isinstance(part, str) and part not in ("network", "template")
        ]
        message = "there is no such setting" if error["type"] == "extra_forbidden" else error["msg"].lower()
        value = "" if isinstance(error["input"], dict) else f"={error['input']}"
        raise SpectaxonError(f"{'.'.join(path)}{value}: {message.removeprefix('value error, ')}") from None
