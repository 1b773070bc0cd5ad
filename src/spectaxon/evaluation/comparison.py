"""Which of several runs a test set can tell apart, by a paired bootstrap."""

from dataclasses import dataclass

import numpy as np

from spectaxon.evaluation.metrics import INTERVAL
from spectaxon.evaluation.report import Report

FALSE_ALARMS = 0.05  # the chance that any of a set of equally good runs is called worse


@dataclass(frozen=True)
class Contender:
    """A run's headline score: on the test objects as they are, and then on each resample of them."""

    name: str
    resampled: np.ndarray

    @property
    def score(self) -> float:
        """On the objects as they are."""
        return float(self.resampled[0])


def best_of(contenders: list[Contender], higher_is_better: bool) -> Contender:
    """The one with the best score."""
    sign = -1 if higher_is_better else 1
    return min(contenders, key=lambda contender: sign * contender.score)


def tied_with_best(contenders: list[Contender], higher_is_better: bool) -> list[bool]:
    """For runs on the same objects: whether each one's difference from the best could be chance.

    The best was picked by looking, so each comparison gets only a share of the false alarms (Bonferroni).
    """
    best, sign = best_of(contenders, higher_is_better), -1 if higher_is_better else 1
    share = FALSE_ALARMS / 2 / max(len(contenders) - 1, 1)
    tied = []
    for contender in contenders:
        worse_by = sign * (contender.resampled[1:] - best.resampled[1:])
        worse_by = worse_by[np.isfinite(worse_by)]
        tied.append(not len(worse_by) or bool(np.quantile(worse_by, share) <= 0))
    return tied


def draw(
    report: Report, contenders: list[Contender], tied: list[bool], score_name: str, n_objects: int
) -> None:
    """One figure of all the runs' scores and intervals, `comparison`."""
    title = f"{score_name} on {n_objects:,} objects, with 95% intervals"
    margin = 0.5 + 0.07 * max(len(contender.name) for contender in contenders)
    size = (5 + margin, 1.9 + 0.26 * len(contenders))
    with report.figure("comparison", title, size=size, left=margin) as (axes,):
        for label, colour, wanted in (("not told from the best", "C0", True), ("worse", "C3", False)):
            rows = [row for row, is_tied in enumerate(tied) if is_tied == wanted]
            if rows:
                low, high = np.nanquantile([contenders[row].resampled[1:] for row in rows], INTERVAL, axis=1)
                axes.hlines(rows, low, high, color=colour)
                axes.plot([contenders[row].score for row in rows], rows, "o", color=colour, label=label)
        axes.set_yticks(range(len(contenders)), [contender.name for contender in contenders])
        axes.set(xlabel=score_name, ylim=(len(contenders) - 0.5, -1.5))
        axes.legend(loc="upper center", ncols=2)
