"""Which files a list of files and folders stands for."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from spectaxon.errors import SpectaxonError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_COMPANION = re.compile(
    r"readme.*|licen[cs]e.*|thumbs\.db|desktop\.ini|.*md5sum.*"
    r"|.*\.(md|rst|pdf|png|jpe?g|gif|svg|e?ps|py|ipynb|sh|log|json|ya?ml|ckpt|lbl|bib)",
    re.IGNORECASE,
)


def find_files(paths: Paths) -> dict[Path, bool]:
    """Each file once, in order, and whether the user named it or it only lay in a folder."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    given = [Path(path) for path in paths]
    found: dict[str, tuple[Path, bool]] = {}
    for path in given:
        named = not os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on some unusable names)
        for candidate, real in [(path, "")] if named else _walk(path):
            file = _described_file(candidate)
            found.setdefault(real if real and file is candidate else os.path.realpath(file), (file, named))
    if not found:
        raise SpectaxonError(f"no files in {', '.join(map(str, given)) or 'an empty list'}")
    return dict(found.values())


def _walk(folder: Path) -> Iterable[tuple[Path, str]]:
    """Each file, with its real path where that is plain to see."""
    unlisted: list[OSError] = []
    top = folder.resolve()
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=unlisted.append, followlinks=True):
        real = Path(parent).resolve()
        # A link may lead back to a folder that has been walked, or to one above the first.
        if real in seen or real in top.parents:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        here = Path(parent)
        for name in sorted(files):
            if not name.startswith(".") and not _COMPANION.fullmatch(name):
                resolved = os.path.join(real, name)  # noqa: PTH118 (a Path takes several times as long)
                yield here / name, "" if os.path.islink(resolved) else resolved  # noqa: PTH114
    for error in unlisted:  # so that each gets a row with the reason
        yield Path(error.filename), ""


def _described_file(path: Path) -> Path:
    """A PDS4 label stands for the data file beside it."""
    if path.suffix.lower() == ".xml" and os.access(path, os.R_OK) and path.is_file():
        with path.open("rb") as file:
            named = re.search(r"<file_name>([^</]+)<", file.read(2**18).decode(errors="replace"))
        if named and (path.parent / named[1]).is_file():
            return path.parent / named[1]
    return path
