"""Plain loops over samples, which Numba compiles once there is enough work to repay that.

Importing Numba takes longer than Python takes over a few spectra. Both give the same numbers.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

MOST_INTERPRETED = 60_000  # values through all loops, over which Python takes half as long as that import
# Threads may run a loop side by side, and dividing by zero gives infinity, as it does in NumPy.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}

_unregistered: list[Callable[..., Any]] = []
_compiling = threading.Lock()


class Loop:
    """A decorator for a function that fills some of the arrays that it is given.

    Numba's cache watches only that function's own file: after editing `medians.py`, delete `__pycache__`.
    """

    values_seen = 0

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self.compiled: Callable[..., None] | None = None
        self.__doc__ = function.__doc__

    def __call__(self, *arguments: Any) -> None:
        Loop.values_seen += _largest(arguments)
        if Loop.values_seen <= MOST_INTERPRETED:
            with np.errstate(all="ignore"):
                self.function(*arguments)
            return
        with _compiling:
            self.compiled = self.compiled or _compile(self.function)
        self.compiled(*arguments)


def in_loop(function: Function) -> Function:
    """Lets a `Loop` call `function`."""
    _unregistered.append(function)
    return function


def cached(compiled: Any) -> Any:
    """A Numba function that keeps its machine code on disk, if any folder can be written."""
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def _compile(function: Callable[..., None]) -> Callable[..., None]:
    from numba import njit
    from numba.extending import register_jitable

    while _unregistered:
        register_jitable(error_model="numpy", forceinline=True)(_unregistered.pop())
    return cached(njit(**OPTIONS)(function))


def _largest(value: object) -> int:
    if isinstance(value, tuple):
        return max(map(_largest, value), default=0)
    return value.size if isinstance(value, np.ndarray) else 0
