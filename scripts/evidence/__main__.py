"""Draws the docs' figures, and prints the tables of docs/results.md that no single run writes.

    python scripts/build_checkpoints.py && python scripts/evidence [GROUP...]

Objects are classified by the cross-validation folds that the first script leaves in outputs/shipped/, so no
model is shown one that it was trained on.
"""

import logging
import sys

from asteroids import asteroids
from colours import colours
from optical import optical
from stars import stars

GROUPS = {"stars": stars, "optical": optical, "asteroids": asteroids, "colours": colours}

if __name__ == "__main__":
    logging.disable(logging.INFO)
    for name in sys.argv[1:] or GROUPS:
        GROUPS[name]()
