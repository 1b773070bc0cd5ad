"""The kinds of head, by the names that configs and checkpoints use. A new module here adds its own."""

import pkgutil
from importlib import import_module
from pathlib import Path

from spectaxon.errors import SpectaxonError
from spectaxon.models.heads.head import Head


def head_class(kind: str) -> type[Head]:
    """The head whose `kind` that is. It lives in the module of the same name."""
    modules = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}
    kinds = sorted(modules - {"head", "registry", "statistics"})
    if kind in kinds:
        for found in vars(import_module(f"{__package__}.{kind}")).values():
            if isinstance(found, type) and issubclass(found, Head) and vars(found).get("kind") == kind:
                return found
    raise SpectaxonError(f"the kind of target '{kind}' is unknown; choose from {', '.join(kinds)}")
