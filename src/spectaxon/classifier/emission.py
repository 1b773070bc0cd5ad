"""Strong Balmer emission, as of Be and Herbig stars."""

import numpy as np
import torch

from spectaxon.preprocess.batch import Batch

EMISSION = "Balmer emission, as of a Be, Herbig or active star: the type is less sure"
LINES = (6563.0, 4861.3)  # Å
CORE, SIDES = 16.0, (30.0, 80.0)  # Å from the line, which leaves room for 500 km/s
LEAST_EXCESS, LEAST_SIGMAS = 0.08, 4.0


def has_emission(on_grid: Batch) -> np.ndarray:
    """Which objects rise at Hα or Hβ above everything to either side."""
    found = torch.zeros_like(on_grid.good[:, 0])
    for centre in LINES:
        distance = (on_grid.wavelength - centre).abs()
        core, sides = distance < CORE, (distance > SIDES[0]) & (distance < SIDES[1])
        if core.any() and sides.sum() > 3:
            flux = torch.where(on_grid.good, on_grid.flux, torch.nan)
            low, middle, high = flux[:, sides].nanquantile(flux.new_tensor([0.16, 0.5, 0.84]), 1)
            peak = flux[:, core].nan_to_num().amax(1)
            found |= (peak > (1 + LEAST_EXCESS) * high) & (peak - middle > LEAST_SIGMAS * (high - low) / 2)
    return found.cpu().numpy()
