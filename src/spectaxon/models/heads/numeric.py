"""A number with an error, such as a temperature."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import hardtanh, smooth_l1_loss

from spectaxon.errors import SpectaxonError
from spectaxon.models.heads import statistics
from spectaxon.models.heads.head import Head, ResultColumns, Rows, to_array

ERROR_LOSS_WEIGHT = 0.1  # the value comes first
LOG_ERROR_RANGE = (-7.0, 3.0)  # in units
ONE_SIGMA = 0.6827
RANGE_MARGIN = 0.05  # of the labels' range
KINDS = 10


@dataclass(kw_only=True)
class Numeric(Head):
    """The network gives (value − `centre`) / `unit`, and with `has_error` the log of its likely miss."""

    kind = "numeric"
    headline = "sigma"

    is_calibrated: bool = True  # the misses on its own training objects would give too small an error
    centre: float = 0.0
    unit: float = 0.0  # 0: the training labels' mean and standard deviation set both
    has_error: bool = True
    error_factor: float = 1.15  # 68% of Laplace's distribution lies within this many mean misses
    rounding: float = 0.03  # units; a smaller miss counts as its square
    meaning: str = ""  # in words, for a refusal
    highest: float | None = None  # beyond this value no target can be judged

    @property
    def size(self) -> int:
        return 2 if self.has_error else 1

    def key(self, what: str) -> str:
        return f"{self.name}_{what}"

    def label_values(self, texts: np.ndarray) -> np.ndarray:
        """Labels as numbers; NaN in a gap."""
        try:
            return np.where(texts == "", "nan", texts).astype(float)
        except ValueError as error:
            raise SpectaxonError(f"the target {self.name} needs numbers: {error}") from None

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Labels on the scale on which the network learns them."""
        return values

    def fit(self, texts: np.ndarray) -> list[float]:
        values = self.label_values(texts)
        if not self.unit:
            scaled = self.scaled(values)
            self.centre, self.unit = float(np.nanmean(scaled)), float(np.nanstd(scaled)) or 1.0
        return [float(np.nanmin(values)), float(np.nanmax(values))]

    def sort_key(self, texts: np.ndarray) -> np.ndarray:
        return self.label_values(texts)

    def encode(self, texts: np.ndarray) -> Tensor:
        return torch.from_numpy(self.scaled(self.label_values(texts))).float()

    def kinds_of_object(self, target: Tensor) -> Tensor:
        """Equal shares of the objects, in order of their labels."""
        inner = torch.linspace(0, 1, KINDS + 1, device=target.device)[1:-1]
        kind = (target[:, None] > target.nanquantile(inner)).sum(1, keepdim=True)
        return ((kind == torch.arange(KINDS, device=target.device)) & target.isfinite()[:, None]).float()

    def loss(self, sums: Tensor, target: Tensor) -> Tensor:
        """Nearly the absolute miss, which a wrong label cannot dominate; the error is fitted to that miss."""
        value, *errors = sums.unbind(-1)
        scaled = (target - self.centre) / self.unit
        wanted = scaled.nan_to_num()
        loss = smooth_l1_loss(value, wanted.expand_as(value), reduction="none", beta=self.rounding)
        if self.has_error:
            log_error = hardtanh(errors[0], *LOG_ERROR_RANGE)  # a clamp, with a cheaper gradient
            # Laplace's negative log likelihood, shifted so that it is never below zero.
            misfit = (value.detach() - wanted).abs() * (-log_error).exp() + (log_error - LOG_ERROR_RANGE[0])
            loss = loss.add(misfit, alpha=ERROR_LOSS_WEIGHT)
        return loss * (wanted == scaled)

    def monitor(self, members: Tensor, target: Tensor) -> dict[str, Tensor]:
        miss = self.answer(members) - target
        return {"sigma": (miss - miss.nanmean()).square().nanmean().sqrt()}

    def calibrate(self, members: Tensor, texts: np.ndarray) -> None:
        """Scales the errors so that they cover 68% of the labels."""
        if self.has_error:
            miss = np.abs(to_array(self.answer(members)) - self.label_values(texts))
            self.error_factor = float(np.quantile(miss / to_array(self._spread(members)), ONE_SIGMA))

    def inherits(self, other: Head) -> bool:
        return self.kind == other.kind

    def activate(self, sums: Tensor) -> Tensor:
        value = self.centre + self.unit * sums[..., :1]
        return torch.cat([value, self.unit * sums[..., 1:].clamp(*LOG_ERROR_RANGE).exp()], -1)

    def pooled(self, draws: Tensor) -> Tensor:
        values, errors = draws[..., :1], draws[..., 1:]
        return torch.cat([values.mean(0), (errors.square().mean(0) + values.var(0)).sqrt()], -1)

    def answer(self, members: Tensor) -> Tensor:
        return members[..., 0].mean(0)

    def columns(self, members: Tensor, albedo: np.ndarray) -> ResultColumns:
        columns = {self.name: to_array(self.answer(members))}
        if self.has_error:
            columns[self.key("err")] = to_array(self.error_factor * self._spread(members))
        return columns

    def refusals(self, members: Tensor) -> dict[str, Tensor]:
        if self.highest is None:
            return super().refusals(members)
        reason = f"{self.meaning or self.name} is over {self.highest:g}, beyond the trained range"
        return {reason: self.answer(members) > self.highest} | super().refusals(members)

    def cautions(self, members: Tensor, label_range: list[float]) -> dict[str, Tensor]:
        if not label_range:
            return {}
        (lowest, highest), value = label_range, self.answer(members)
        margin = RANGE_MARGIN * (highest - lowest)
        return {
            f"{self.name} is beyond the trained range": (value < lowest - margin) | (value > highest + margin)
        }

    def scores(self, rows: Rows, texts: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        """An object without an answer is left out."""
        value = np.asarray(rows[self.name], float)
        error = np.asarray(rows[self.key("err")], float) if self.has_error else np.nan * value
        return statistics.misses(value, error, self.label_values(texts), counts)

    def error(self, rows: Rows, texts: np.ndarray) -> float:
        return statistics.rms_with_guesses(np.asarray(rows[self.name], float), self.label_values(texts))

    def _spread(self, members: Tensor) -> Tensor:
        """Each member's own error, and their disagreement."""
        return (members[..., 1].square().mean(0) + members[..., 0].var(0, correction=0)).sqrt()
