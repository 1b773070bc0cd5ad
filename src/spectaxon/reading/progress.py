"""A progress bar for reading."""

from collections.abc import Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterator[Item], total: int, title: str, unit: str, step: int = 1) -> Iterator[Item]:
    """`items`, with a bar that counts to `total` by `step`: on a terminal, and for long work only."""
    with tqdm(desc=title, total=total, unit=unit, delay=1, leave=False, disable=None) as bar:
        for item in items:
            yield item
            bar.update(step)
