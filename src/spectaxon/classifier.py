"""Preprocessing, a model and a taxonomy together: what a checkpoint holds."""

from dataclasses import dataclass, field

import torch
from astropy.table import Table
from numpy.typing import ArrayLike
from torch import Tensor, nn

from spectaxon.instruments.gaia import BANDS as GAIA_DR3_BANDS
from spectaxon.models.distance import mean_square_difference
from spectaxon.models.mlp import MLP
from spectaxon.models.template import TemplateClassifier
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.noise import is_noise_dominated
from spectaxon.preprocess.pipeline import Options, Pipeline, coverage
from spectaxon.reading.sources import Source, batches
from spectaxon.results import Columns, Prediction, tabulate, to_table
from spectaxon.spectrum import Kind, Spectra
from spectaxon.taxonomy import Taxonomy

FOREIGN = "unlike the training data"
AT_RANGE_END = "at the end of the trained range: the true type may lie beyond"
END_MARGIN = 2  # subclasses: a star beyond the range is drawn about this far into it


@dataclass(kw_only=True)
class Card:
    """What a model was made from, and how well it did."""

    kind: Kind = ""  # of the training spectra
    gaia_dr3: bool = False  # trained on Gaia DR3's reflectance scale
    simulated: bool = False
    finished: bool = True
    measures_ebv: bool = False
    rough: bool = False  # the training spectra themselves look like noise, as unresolved lines do
    trained_range: list[float] = field(default_factory=list)  # of the labels, for ordered classes
    credits: str = ""
    scores: Options = field(default_factory=dict)


class Classifier(nn.Module):
    prototypes: Tensor  # each class's mean spectrum on the grid, NaN where it has none
    distance_limit: Tensor  # from the nearest prototype, beyond which an object is foreign
    temperature: Tensor

    def __init__(
        self, preprocess: Pipeline, model: MLP | TemplateClassifier, taxonomy: Taxonomy, card: Card
    ) -> None:
        super().__init__()
        self.preprocess, self.model, self.taxonomy, self.card = preprocess, model, taxonomy, card
        self.name = ""
        shape = len(taxonomy.classes), len(preprocess.grid.wavelength)
        self.register_buffer("prototypes", torch.full(shape, torch.nan))
        self.register_buffer("distance_limit", torch.tensor(torch.inf))
        self.register_buffer("temperature", torch.tensor(1.0))

    def classify(
        self, source: Source, flux: ArrayLike | None = None, *, all_classes: bool = False, **options: object
    ) -> Table:
        """A row per object, from `Spectra`, paths, a specutils-like object, or wavelengths and `flux`.

        `options` go to `spectaxon.read` for paths, and to `Spectra.from_arrays` for arrays.
        """
        parts = batches(source, flux, options)
        return to_table(part for spectra in parts for part in self.columns(spectra, all_classes=all_classes))

    @torch.no_grad()
    def columns(self, spectra: Spectra, *, all_classes: bool = False) -> list[Columns]:
        least = max(self.preprocess.n_inputs // 4, len(self.taxonomy.classes), len(self.prototypes[0]))
        return [
            tabulate(chunk, self.predict(self.prepare(chunk)), self.taxonomy, all_classes=all_classes)
            for chunk in spectra.chunks(least_length=least)
        ]

    def prepare(self, spectra: Spectra) -> Batch:
        """Preprocessed, with the objects marked that this classifier must not be asked about."""
        on_grid = self.preprocess.on_grid(spectra)
        batch = self.preprocess(on_grid)
        if not self.card.rough:
            batch = batch.decline("too noisy: no shape stands out of the noise", is_noise_dominated(on_grid))
        gaia = spectra.sampled_at(GAIA_DR3_BANDS)
        before = {"no usable data: every value is zero, missing or masked": spectra.count(spectra.good) == 0}
        if self.card.gaia_dr3:
            before["not Gaia DR3 data, the only kind this model knows: use bus"] = ~gaia
        else:
            before["Gaia DR3 is not on the ground-based scale: use the model gaia-dr3"] = gaia
        declined = {key: torch.from_numpy(which).to(batch.flux.device) for key, which in before.items()}
        batch = Batch(batch.wavelength, batch.flux, batch.good, batch.error, declined | batch.declined)
        if self.card.kind == "reflectance":
            is_flux = torch.from_numpy(spectra.kind == "flux").to(batch.flux.device)
            return batch.decline(f"{FOREIGN}: a flux, not a reflectance", is_flux)
        return batch

    def predict(self, batch: Batch) -> Prediction:
        """From a batch that `prepare` returned."""
        inputs = self.preprocess.inputs(batch)
        output = self.model.predict(inputs.flux, inputs.good)
        probability = temper(output.members.mean(0), self.temperature)
        foreign = ~probability.isfinite().all(1)
        if output.foreign is not None:
            foreign |= output.foreign > 0.5
        if self.distance_limit.isfinite():
            foreign |= self.distance_to_prototypes(batch) > self.distance_limit

        values = {"coverage": coverage(batch)}
        everyone = torch.ones_like(foreign)
        cautions = {
            "trained on simulated spectra": everyone & self.card.simulated,
            "the model's training was not finished": everyone & (not self.card.finished),
        }
        if self.taxonomy.ordered:
            subtype, error = self.subtype(probability)
            ebv = output.ebv if output.ebv is not None and self.card.measures_ebv else error * torch.nan
            values |= {"subtype": subtype, "subtype_err": error, "ebv": ebv}
            first, last = self.card.trained_range
            cautions[AT_RANGE_END] = (subtype < first + END_MARGIN) | (subtype > last - END_MARGIN)
        declined = batch.declined | {FOREIGN: foreign}
        return Prediction(probability, output.members, values, output.per_class, declined, cautions)

    def subtype(self, probability: Tensor) -> tuple[Tensor, Tensor]:
        """The best class under the papers' recipes, else the posterior mean; and the rms spread about it."""
        position = torch.arange(probability.shape[-1], device=probability.device, dtype=probability.dtype)
        continuous = isinstance(self.model, MLP) and not self.model.paper
        subtype = probability @ position if continuous else position[probability.argmax(-1)]
        return subtype, (probability * (position - subtype[..., None]) ** 2).sum(-1).sqrt()

    def prepared_prototypes(self) -> Batch:
        known = self.prototypes.isfinite()
        return self.preprocess(self.preprocess.grid.batch(self.prototypes.double(), known))

    def distance_to_prototypes(self, batch: Batch) -> Tensor:
        means = self.prepared_prototypes()
        means = means[means.usable]
        scale = self.model.scale if isinstance(self.model, TemplateClassifier) else "fixed"
        squares, _ = mean_square_difference(batch.flux, means.flux, batch.good, scale, means.good)
        return squares.amin(0).clamp(min=0).sqrt()


def temper(probability: Tensor, temperature: Tensor | float) -> Tensor:
    return (probability.log() / temperature).softmax(-1)
