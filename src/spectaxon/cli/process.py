"""What a command may do with a process that is its own, to start and end sooner."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_is_own = False


def own_this_process() -> None:
    """Says that the process runs nothing but one command."""
    global _is_own
    _is_own = True
    atexit.register(_hush)  # before any library's, so it runs after them


def is_own_process() -> bool:
    """False where a program has called the command, and will go on."""
    return _is_own


@contextmanager
def importing_quickly() -> Iterator[None]:
    """Imports leave no garbage, and searching for it takes a fifth of their time, and more at exit."""
    if not is_own_process():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _hush() -> None:
    """As the interpreter ends, Triton would report what `gc.freeze` has kept as leaks."""
    if "triton" in sys.modules:
        sys.stderr.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
