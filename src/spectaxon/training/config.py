"""A run's settings, checked before any work starts. `conf/` holds the values."""

from typing import Annotated, Literal

import hydra
from omegaconf import OmegaConf
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from spectaxon.errors import SpectaxonError
from spectaxon.models.distance import Scale
from spectaxon.preprocess.pipeline import Options
from spectaxon.storage import bundled
from spectaxon.taxonomy import Taxonomy

Count = Annotated[int, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class TrainerConfig(Section):
    max_epochs: Annotated[int, Field(ge=1, le=10**7)]
    accelerator: Literal["cpu", "cuda", "gpu", "auto"]
    check_val_every_n_epoch: PositiveInt
    checkpoint_every_n_epochs: PositiveInt
    enable_progress_bar: bool


class LearningConfig(Section):
    learning_rate: PositiveFloat
    ramp_epochs: Count
    decay_epochs: PositiveInt | None
    batch_size: PositiveInt
    calibrate: bool


class MLPConfig(LearningConfig):
    name: Literal["mlp"]
    design: Literal["paper", "softmax"]
    hidden: Annotated[list[Annotated[int, Field(ge=1, le=16384)]], Field(max_length=32)]
    members: Annotated[int, Field(ge=1, le=4096)]
    gain: PositiveFloat | None
    target_width: Annotated[float, Field(ge=0)]
    optimizer: Literal["sgd", "adamw"]
    momentum: Annotated[float, Field(ge=0, lt=1)]
    weight_decay: Annotated[float, Field(ge=0)]
    kernel: bool

    @field_validator("hidden", mode="before")
    @classmethod
    def one_layer(cls, value: object) -> object:
        return [value] if isinstance(value, int) else value


class TemplateConfig(LearningConfig):
    name: Literal["template"]
    templates: Literal["auto", "published", "means", "standards"]
    scale: Scale
    sharpness: PositiveFloat
    refine: bool


class DataConfig(Section):
    name: str
    seed: Count = 0
    span_nm: list[float] | None = None
    train: str | None = None
    test: str | None = None
    wavelength_unit: str = ""
    flux_unit: str = ""


class PreprocessConfig(Section):
    grid: Options
    steps: dict[str, Options]
    min_coverage: Annotated[float, Field(gt=0, le=1)]
    features: Options | None = None
    input_gain: float | None
    template_scale: Scale


class AugmentConfig(Section):
    copies: Annotated[int, Field(ge=1, le=1000)]
    least_per_class: Count
    steps: dict[str, Options | None]


class TaxonomyConfig(Section):
    name: str
    classes: Annotated[list[str], Field(min_length=2)]
    notation: Literal["plain", "mk", "tholen"] = "plain"
    aliases: dict[str, str] = {}
    complexes: dict[str, list[str]] = {}
    albedo_splits: dict[str, dict[str, float]] = {}
    means: Options | None = None

    def build(self) -> Taxonomy:
        names = {name.upper() for name in self.classes}
        if len(names) < len(self.classes) or not {name.upper() for name in self.aliases.values()} <= names:
            raise SpectaxonError(
                "taxonomy.classes must differ in more than case, and hold each alias's class"
            )
        return Taxonomy(**self.model_dump(exclude={"means"}))


class Config(Section):
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    resume: str | None
    trainer: TrainerConfig
    model: MLPConfig | TemplateConfig = Field(discriminator="name")
    bands: Options
    preprocess: PreprocessConfig
    taxonomy: TaxonomyConfig
    data: DataConfig
    augment: AugmentConfig | None
    compare: dict[str, Options]


def check(values: Options) -> Config:
    try:
        return Config(**values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        parts = [part for part in error["loc"] if isinstance(part, str) and part not in ("mlp", "template")]
        message = "there is no such setting" if error["type"] == "extra_forbidden" else error["msg"].lower()
        value = "" if isinstance(error["input"], dict) else f"={error['input']}"
        raise SpectaxonError(f"{'.'.join(parts)}{value}: {message}") from None


def compose(*overrides: str) -> Config:
    """The settings that `spectaxon train` would have with these overrides."""
    with hydra.initialize_config_dir(str(bundled("conf")), version_base="1.3"):
        return check(OmegaConf.to_container(hydra.compose("config", list(overrides)), resolve=True))  # type: ignore[arg-type]
