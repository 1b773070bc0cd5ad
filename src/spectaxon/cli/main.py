import gc
import logging
import os
import sys
from importlib import import_module

from spectaxon.cli.arguments import parser
from spectaxon.errors import SpectaxonError, one_line


def main() -> None:
    try:
        sys.exit(run(sys.argv[1:]))
    finally:
        if "triton" in sys.modules:  # it reports frozen objects as leaks
            gc.unfreeze()


def run(argv: list[str]) -> int:
    """Returns the exit status."""
    if argv[:1] == ["train"] and not {"-h", "--help"} & set(argv):
        name, options = "train", {"argv": argv[1:]}  # these are Hydra's to parse
    else:
        options = vars(parser().parse_args(argv or ["--help"]))
        name = options.pop("command")
        logging.basicConfig(format="%(message)s")
        logging.getLogger("spectaxon").setLevel(logging.INFO)
    try:
        # Imports make no garbage, and looking for it takes a fifth of their time.
        gc.disable()
        command = getattr(import_module(f"spectaxon.cli.{name}"), name)
        gc.freeze()
        gc.enable()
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
