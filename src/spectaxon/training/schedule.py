"""What changes from epoch to epoch. All of it follows from the epoch's number, so resuming needs no state."""

import torch
from torch import Tensor

FINAL_RATE = 0.01  # of the full one, where a decay ends


def ramp(epochs: range, length: int) -> Tensor:
    """Rises linearly, reaching 1 in epoch number `length`, counted from 1."""
    return ((torch.tensor(epochs, dtype=torch.float64) + 1) / max(length, 1)).clamp(max=1)


def decay(epochs: range, length: int | None) -> Tensor:
    """Half a cosine over `length` epochs."""
    progress = (torch.tensor(epochs, dtype=torch.float64) / (length or torch.inf)).clamp(max=1)
    return 1 - (1 - FINAL_RATE) * (1 - torch.cos(torch.pi * progress)) / 2


def shuffled(seed: int, members: int, epochs: range, count: int, device: torch.device) -> Tensor:
    """[members, epochs, count] permutations. Hashing makes thousands at once; seeded generators cannot."""
    key = torch.tensor(seed, device=device)
    for numbers in (range(members), epochs, range(count)):
        key = _mix(
            key[..., None] + torch.arange(numbers.start, numbers.stop, device=device) * -7046029254386353131
        )
    return key.argsort(stable=True)


def _mix(key: Tensor) -> Tensor:
    """SplitMix64's finaliser, on signed integers that wrap round."""
    for shift, factor in ((30, -4658895280553007687), (27, -7723592293110705685), (31, 1)):
        key = (key ^ ((key >> shift) & (2 ** (64 - shift) - 1))) * factor
    return key
