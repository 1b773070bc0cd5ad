"""A positive number whose relative error matters, such as a temperature across the whole sequence."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spectaxon.errors import SpectaxonError
from spectaxon.models.heads import statistics
from spectaxon.models.heads.head import Rows
from spectaxon.models.heads.numeric import Numeric


@dataclass(kw_only=True)
class Logarithmic(Numeric):
    """The network learns its logarithm, which is what `centre` and `unit` are of."""

    kind = "logarithmic"

    def scaled(self, values: np.ndarray) -> np.ndarray:
        if (values <= 0).any():
            raise SpectaxonError(f"the target {self.name} is logarithmic, so its labels must be above 0")
        return np.log(values)

    def activate(self, sums: Tensor) -> Tensor:
        logarithms = super().activate(sums)
        value = logarithms[..., :1].exp()
        return torch.cat([value, value * logarithms[..., 1:]], -1)

    def monitor(self, members: Tensor, target: Tensor) -> dict[str, Tensor]:
        return super().monitor(members, target.exp())

    def cautions(self, members: Tensor, label_range: list[float]) -> dict[str, Tensor]:
        return super().cautions(members.log(), np.log(label_range).tolist())

    def scores(self, rows: Rows, texts: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        share = np.abs(np.asarray(rows[self.name], float) / self.label_values(texts) - 1)
        return super().scores(rows, texts, counts) | {"relative68": statistics.quantile(share, 0.68, counts)}
