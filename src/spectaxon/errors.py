"""The one error that users see, and ways to raise it."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class SpectaxonError(ValueError):
    """Something the user can put right. The message is one line, with the cause and the remedy."""


def one_line(error: BaseException) -> str:
    """An error's message without line breaks, or its type's name if it has none."""
    return " ".join(str(error).split()) or type(error).__name__


def printable(text: str) -> str:
    """`text` without the control characters that would drive a terminal."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else "?" for letter in text)


def checks_keywords(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Makes an unknown keyword a `SpectaxonError` that lists the known ones, in place of a `TypeError`.

    It goes below `@classmethod`, and is not for a function with `**options`, whose names it cannot know.
    """
    known = []
    for name, parameter in inspect.signature(function).parameters.items():
        takes_keyword = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if takes_keyword and name not in ("self", "cls"):
            known.append(name)

    @functools.wraps(function)
    def checked(*args: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for keyword in keywords:
            if keyword not in known:
                raise SpectaxonError(f"the keyword '{keyword}' is unknown: choose from {', '.join(known)}")
        return function(*args, **keywords)

    return checked
