"""Chunks of objects, classified side by side.

A chunk's steps are too small for torch to share among cores, and the loops use only one.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # more would only wait for the interpreter


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, on as many threads as torch may use. Only a few items are held at a time."""
    items, torch_threads = iter(items), torch.get_num_threads()
    first, threads = list(islice(items, 2)), min(torch_threads, MOST_THREADS)
    if len(first) < 2 or threads < 2:
        yield from map(work, chain(first, items))
        return
    pool = ThreadPoolExecutor(threads, initializer=_take_a_share, initargs=(torch_threads // threads,))
    waiting: deque[Future[Result]] = deque()
    try:
        for item in chain(first, items):
            waiting.append(pool.submit(work, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(torch_threads)  # it is also the default of threads that start later


def _take_a_share(cores: int) -> None:
    torch.get_num_threads()  # a thread's first call sets it to the default, which would undo the next line
    torch.set_num_threads(cores)
