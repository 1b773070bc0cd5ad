"""Keeping a run from destroying a model, or from sharing its folder with another run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from spectaxon.classifier import checkpoint
from spectaxon.errors import SpectaxonError


@contextmanager
def claimed(folder: Path, *, resume: str | None = None, sweep: bool = False) -> Iterator[None]:
    """Holds `folder` for this process. It may hold no trained model but the one to `resume`."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / ".lock", is_singleton=True)  # a claim within a claim is the same one
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise SpectaxonError(f"another run is writing into {folder}: choose another folder") from None
    try:
        if not _resumes_in_place(folder, resume):
            below = "*/model.ckpt" if sweep else "fold-*/model.ckpt"
            for path in [*folder.glob("model.ckpt"), *folder.glob(below)]:
                if _is_trained(path):
                    raise SpectaxonError(
                        f"{folder} already holds a model, which is not overwritten: "
                        f"choose another folder, delete it, or go on with resume={path}"
                    )
        yield
    finally:
        lock.release()


def _resumes_in_place(folder: Path, resume: str | None) -> bool:
    return bool(resume) and Path(resume or "").resolve() in (
        folder.resolve(),
        (folder / "model.ckpt").resolve(),
    )


def _is_trained(path: Path) -> bool:
    """A run that failed at once leaves only its random start. A file that cannot be read may be anything."""
    try:
        contents = checkpoint.read(path)
    except SpectaxonError:
        return True
    return contents.get("epochs_done") != 0 or contents.get("global_step") != 0
