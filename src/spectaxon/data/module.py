"""The DataModule."""

from collections.abc import Callable

import lightning as L
import torch
from torch.utils.data import DataLoader

from spectaxon.data.augment import Augmentation
from spectaxon.data.examples import Examples
from spectaxon.preprocess.pipeline import Pipeline
from spectaxon.reading.labels import Labelled


class Epochs:
    """The training examples of any epoch. They follow from its number, so a resumed run sees the same."""

    def __init__(self, examples: Examples, preprocess: Pipeline, augment: Augmentation | None) -> None:
        self.fixed = augment is None
        self.draw: Callable[[int], Examples]
        if augment is None:
            prepared = examples.prepared(preprocess)
            self.draw = lambda epoch: prepared
        else:
            self.draw = lambda epoch: augment(examples, epoch).prepared(preprocess)


class SpectraDataModule(L.LightningDataModule):
    """Applies a classifier's own preprocessing, on the device that it is on.

    The sets are small enough to stay there whole, so a loader has one item, which the module divides.
    """

    def __init__(
        self,
        train: Labelled,
        test: Labelled | None,
        preprocess: Pipeline,
        *,
        ordered: bool,
        augment: Augmentation | None = None,
    ) -> None:
        super().__init__()
        self.train, self.test, self.preprocess = train, test, preprocess
        self.ordered, self.augment = ordered, augment

    def examples(self, labelled: Labelled) -> Examples:
        return Examples.on_grid(labelled, self.preprocess, ordered=self.ordered)

    def epochs(self) -> Epochs:
        examples = self.examples(self.train)
        return Epochs(
            self.augment.complete(examples) if self.augment else examples, self.preprocess, self.augment
        )

    def train_dataloader(self) -> DataLoader:
        return _loader([self.epochs()])

    def val_dataloader(self) -> DataLoader:
        return _loader([self.examples(self.test).prepared(self.preprocess)] if self.test else [])

    def transfer_batch_to_device(self, batch: object, device: torch.device, dataloader_idx: int) -> object:
        return batch


def _loader(items: list) -> DataLoader:
    return DataLoader(items, batch_size=None, collate_fn=lambda item: item)  # type: ignore[arg-type]
