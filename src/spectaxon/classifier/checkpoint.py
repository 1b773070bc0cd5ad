"""Checkpoint files: tensors and primitive values. Reading one runs nothing that the file chooses."""

import warnings
import zipfile
from io import BytesIO
from pathlib import Path

import torch

from spectaxon.classifier.migration import from_format_1
from spectaxon.errors import SpectaxonError, one_line
from spectaxon.preprocess.pipeline import Options
from spectaxon.storage import atomic

FORMAT_VERSION = 2
MAX_BYTES = 4 * 2**30


def write(contents: Options, path: Path) -> None:
    """Puts `contents` at `path`, whole or not at all."""
    packed = BytesIO()  # torch would hide a full disk behind an error of its own
    torch.save(contents, packed)
    with atomic(path) as draft:
        draft.write_bytes(packed.getbuffer())


def read(path: Path) -> Options:
    """The contents of the checkpoint at `path`, on the CPU and in the current format."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > MAX_BYTES:
                raise SpectaxonError(
                    f"{path} is larger than the limit of {MAX_BYTES >> 30} GB for a checkpoint"
                )
            if archive.testzip():  # torch writes checksums, but does not check them
                raise SpectaxonError(f"the checkpoint {path} is damaged: a checksum fails; copy it again")
        with warnings.catch_warnings(action="ignore"):
            contents = torch.load(path, map_location="cpu", weights_only=True)
    except SpectaxonError:
        raise
    except OSError as error:
        raise SpectaxonError(f"cannot open the checkpoint {path}: {error.strerror or error}") from None
    except Exception:  # torch raises many kinds, and its advice is to unpickle unsafely
        raise SpectaxonError(f"{path} is damaged, or is not a spectaxon checkpoint") from None
    return up_to_date(contents, path)


def up_to_date(contents: object, source: object) -> Options:
    """A checkpoint's `contents` in the current format. `source` is for messages."""
    if not isinstance(contents, dict) or not isinstance(contents.get("format_version"), int):
        raise SpectaxonError(f"{source} is not a spectaxon checkpoint: give a run's model.ckpt")
    if contents["format_version"] > FORMAT_VERSION:
        raise SpectaxonError(f"{source} has format version {contents['format_version']}: upgrade spectaxon")
    try:
        return from_format_1(contents) if contents["format_version"] == 1 else contents
    except SpectaxonError:
        raise
    except (LookupError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise SpectaxonError(f"the checkpoint {source} is damaged: {one_line(error)[:100]}") from None
