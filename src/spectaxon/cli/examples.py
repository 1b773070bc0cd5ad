"""`spectaxon examples`."""

from pathlib import Path

from spectaxon.data.demo import write_examples


def examples(folder: Path) -> int:
    """Writes the simulated files into `folder`. Returns the exit status."""
    count = write_examples(folder)
    print(f"Wrote {count} simulated spectra, with labels, to {folder}. Try: spectaxon classify {folder}")
    return 0
