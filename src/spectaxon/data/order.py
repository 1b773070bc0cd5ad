"""The order of the training examples. It follows from the epoch's number, so resuming needs no state."""

import torch
from torch import Tensor

GOLDEN_GAMMA = -7046029254386353131  # SplitMix64's increment, as a signed integer


def shuffled(seed: int, members: int, epochs: range, count: int, device: torch.device) -> Tensor:
    """[members, epochs, count] permutations. Hashing makes thousands at once; seeded generators cannot."""
    key = torch.full((), seed, device=device)
    for numbers in (range(members), epochs, range(count)):
        key = _mix(key[..., None] + torch.arange(numbers.start, numbers.stop, device=device) * GOLDEN_GAMMA)
    return key.argsort(stable=True)


def _mix(key: Tensor) -> Tensor:
    """SplitMix64's finaliser, on signed integers that wrap round."""
    for shift, factor in ((30, -4658895280553007687), (27, -7723592293110705685), (31, 1)):
        key = (key ^ ((key >> shift) & (2 ** (64 - shift) - 1))) * factor
    return key
