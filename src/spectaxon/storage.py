"""Where the package's own files are, and how files are written."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def bundled(folder: str) -> Path:
    """`conf` or `checkpoints`: inside the package in a wheel, at the top of a checkout otherwise."""
    package = Path(__file__).resolve().parent
    if (package / folder).is_dir():
        return package / folder
    return package.parents[1] / folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only when the writing has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}.part")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
