"""Worker processes, for work that Python itself is the limit of."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")

MOST_WORKERS = 16


def worker_count(most: int = MOST_WORKERS) -> int:
    """One for each core that this process may use, up to `most`."""
    from joblib import cpu_count

    return min(cpu_count(), most, MOST_WORKERS)


@contextmanager
def in_workers(
    work: Callable[..., Result], tasks: list[tuple[Any, ...]], workers: int
) -> Iterator[Iterator[Result]]:
    """`work(*task)` for each, in order. They start at once, and stop with the `with` block.

    Workers outlive it, and stay in the folder where they began.
    """
    from joblib import Parallel, delayed

    with _deaf_to_ctrl_c():
        results = Parallel(workers, return_as="generator", batch_size=1)(
            delayed(work)(*task) for task in tasks
        )
    try:
        yield results
    finally:
        with warnings.catch_warnings(action="ignore"):  # that some of their work goes unused
            results.close()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Processes that start meanwhile stay so, and leave it to this one to stop them and say so."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
