"""The entry point, and the one place where errors become a line of text."""

import io
import logging
import os
import sys
import threading
from importlib import import_module
from typing import Any

from spectaxon.cli.arguments import parser
from spectaxon.cli.process import importing_quickly, own_this_process
from spectaxon.errors import SpectaxonError, one_line


def main() -> None:
    """Runs the command line, and exits with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal has σ and Å
        sys.stdout.reconfigure(errors="replace")
    logging.raiseExceptions = False  # on a full disk the run itself fails, and says so once
    threading.excepthook = _unless_disk_error
    own_this_process()
    sys.exit(run(sys.argv[1:]))


def _unless_disk_error(failure: threading.ExceptHookArgs) -> None:
    """TensorBoard's writer hands its failure to the main thread too, which reports it."""
    if not issubclass(failure.exc_type, OSError):
        threading.__excepthook__(failure)


def run(argv: list[str]) -> int:
    """Runs the command in `argv`. Returns the exit status."""
    options: dict[str, Any]
    if argv[:1] == ["train"] and not {"-h", "--help"} & set(argv):
        name, options = "train", {"argv": argv[1:]}  # these are Hydra's to parse
    else:
        options = vars(parser().parse_args(argv or ["--help"]))
        name = options.pop("command")
        logging.basicConfig(format="%(message)s")
        logging.getLogger("spectaxon").setLevel(logging.INFO)
    try:
        with importing_quickly():
            command = getattr(import_module(f"spectaxon.cli.{name}"), name)
        return command(**options)
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (SpectaxonError, OSError) as error:
        print(f"spectaxon: {one_line(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print("; ".join(["spectaxon: stopped", *map(str, stop.args)]), file=sys.stderr)
        return 130
