"""The median, for a `Loop`. NumPy's would allocate at each call, and takes seconds to compile."""

import numpy as np

from spectaxon.loops import in_loop

FEW = 12  # values; more are not sorted


@in_loop
def median(values: np.ndarray, count: int) -> float:
    """Of the first `count` values, which it reorders."""
    if count > FEW:
        _part_at_middle(values, count)
    else:
        for end in range(1, count):  # an insertion sort, with no branch to mispredict
            for i in range(end, 0, -1):
                values[i - 1], values[i] = min(values[i - 1], values[i]), max(values[i - 1], values[i])
    upper = lower = values[count // 2]
    if count % 2 == 0:
        lower = values[0]
        for i in range(1, count // 2):
            lower = max(lower, values[i])
    return lower / 2 + upper / 2


@in_loop
def _part_at_middle(values: np.ndarray, count: int) -> None:
    """Hoare's selection: no value before the middle one is larger, and none after it is smaller."""
    middle, low, high = count // 2, 0, count - 1
    while low < high:
        pivot, i, j = values[middle], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        low, high = i if j < middle else low, j if i > middle else high
