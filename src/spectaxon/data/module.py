"""The DataModule."""

from dataclasses import replace

import lightning as L
import torch

from spectaxon.data.augment.augmentation import Augmentation
from spectaxon.data.dataset import AS_OBSERVED, Dataset
from spectaxon.data.examples import Examples
from spectaxon.data.loaders import ScoringLoader, TrainingLoader
from spectaxon.errors import SpectaxonError
from spectaxon.models.heads.head import Head
from spectaxon.preprocess.batch import Batch
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.reading.labelled import Labelled


class SpectraDataModule(L.LightningDataModule):
    """Yields `Minibatch`es of a `dataset`, made by a classifier's own `preprocess` on its device.

    `heads` encode the labels. `batch_size` is each rank's, and `orders` is how many members of an ensemble
    see the examples in an order of their own. Any LightningModule can take it: `n_inputs` and `heads` tell
    the sizes.
    """

    def __init__(
        self,
        dataset: Dataset,
        preprocess: Pipeline,
        heads: dict[str, Head],
        *,
        augment: Augmentation | None = None,
        batch_size: int = 1,
        orders: int = 1,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.dataset, self.preprocess, self.heads, self.augment = dataset, preprocess, heads, augment
        self.batch_size, self.orders, self.seed = batch_size, orders, seed
        self._on_grid: dict[torch.device, Examples] = {}

    @property
    def n_inputs(self) -> int:
        """The width of a batch's `values`."""
        return self.preprocess.n_inputs

    def training_examples(self) -> Examples:
        """The training objects on the grid, before any augmentation."""
        device = self.preprocess.device
        if device not in self._on_grid:
            self._on_grid = {device: Examples.on_grid(self.dataset.train, self.preprocess, self.heads)}
        return self._on_grid[device]

    def train_dataloader(self) -> TrainingLoader:
        """Shuffled, and augmented anew in each epoch."""
        examples = self.training_examples()
        if self.augment:
            examples = self.augment.complete(examples, self._impostors())
        return TrainingLoader(
            examples,
            self.preprocess,
            self.augment,
            batch_size=self.batch_size,
            orders=self.orders,
            seed=self.seed,
            trainer=self.trainer,
        )

    def val_dataloader(self) -> ScoringLoader | list[ScoringLoader]:
        """The validation objects, if any. It is never the test set, since a Trainer makes choices by it."""
        return self._loader(self.dataset.validation) if self.dataset.validation else []

    def test_dataloader(self) -> ScoringLoader:
        """The test objects."""
        if not self.dataset.test:
            raise SpectaxonError("this data set has no test objects: give data.test, or a split column")
        return self._loader(self.dataset.test)

    def predict_dataloader(self) -> ScoringLoader:
        """The test objects, or without any the training objects."""
        return self._loader(self.dataset.test or self.dataset.train)

    def _impostors(self) -> Batch | None:
        if not self.dataset.impostors:
            return None
        batch = self.preprocess.on_grid(self.dataset.impostors)
        as_observed = torch.from_numpy(self.dataset.impostors.note == AS_OBSERVED).to(self.preprocess.device)
        return replace(batch, about=batch.about | {AS_OBSERVED: as_observed.float()})

    def _loader(self, labelled: Labelled) -> ScoringLoader:
        return ScoringLoader(
            Examples.on_grid(labelled, self.preprocess, self.heads).prepared(self.preprocess)
        )
