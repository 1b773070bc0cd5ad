"""Rebuilds the classes that colours are compared with, in checkpoints/colours/. Needs SPECTAXON_DATA.

python scripts/build_colour_classes.py [TAXONOMY...]
"""

import sys

from spectaxon.data.colour_surveys import colour_surveys
from spectaxon.data.dataset import data_folder
from spectaxon.storage import bundled
from spectaxon.training.config import compose
from spectaxon.training.population import fit_population


def taxonomy_called(name):
    return compose(f"taxonomy={name}").taxonomy.build()


if __name__ == "__main__":
    for name in sys.argv[1:] or ("mahlke", "bus", "demeo", "tholen"):
        taxonomy = taxonomy_called(name)
        surveys = colour_surveys(data_folder(), taxonomy, taxonomy_called("mahlke"))
        fit_population(surveys, taxonomy).save(bundled("checkpoints") / "colours" / f"{name}.pt")
