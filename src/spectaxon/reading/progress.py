"""A progress bar for reading."""

from collections.abc import Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterator[Item], total: int, title: str, unit: str) -> Iterator[Item]:
    """`items`, with a bar that counts to `total`: on a terminal, and for long work only."""
    return iter(tqdm(items, desc=title, total=total, unit=unit, delay=1, leave=False, disable=None))
