"""Choosing one prefix of a sweep: the least, the one nearest a size, or the natural one."""

import numpy as np

from tightcut.arrays import Floats, Indices
from tightcut.jit import kernel
from tightcut.local.patch import Patch
from tightcut.sets.balances import ROUNDING

# A smaller gain is rounding error.
CLEARLY = 1 - 1e-9


@kernel
def least_prefix(values: Floats, min_size: int, value: float) -> tuple[int, float]:
    """Return the size and value of the first best prefix, or 0 if none beats ``value``."""
    size = 0
    for i in range(min_size - 1, len(values)):
        if values[i] < value * CLEARLY:
            size, value = i + 1, values[i]
    return size, value


@kernel
def best_scale(patch: Patch, order: Indices, values: Floats, least: float) -> tuple[int, float]:
    """Minimise (normalised cut + 0.1) (size + 10)^0.1 over the prefixes of ``least`` volume.

    The normalised cut is 1 for a random set of any volume. The other factor asks a set ten times
    as large to be a quarter better, and the offsets keep tiny sets from winning by chance. A set
    past half the volume counts only if it is a whole component, and then with a handicap.
    """
    size, best, lowest, volume = patch.n_seeds, np.inf, np.inf, 0.0
    for i in range(len(order)):
        volume += patch.volumes[order[i]]
        share = volume / patch.total
        if i + 1 < patch.n_seeds or volume < least * CLEARLY:
            continue
        if share <= 0.5 + ROUNDING:
            separation = values[i] / (1 - share)
        else:
            separation = share - 0.5 if values[i] == 0 else np.inf
        if separation < lowest:  # or an earlier prefix is better, and the power can be spared
            lowest = separation
            score = (separation + 0.1) * (i + 11.0) ** 0.1
            if score < best * CLEARLY:
                size, best = i + 1, score
    return size, best


@kernel
def best_near_size(
    patch: Patch, order: Indices, values: Floats, target: int, cap: float
) -> tuple[int, float]:
    """Minimise conductance, raised by the share that the size is off, within 10% of ``target``.

    If no prefix gets that near, return the largest that is a cut, with an infinite score.
    """
    size, best, volume = patch.n_seeds, np.inf, 0.0
    for i in range(min(len(order), target + target // 10)):
        volume += patch.volumes[order[i]]
        if i + 1 < patch.n_seeds or volume > cap or values[i] == np.inf:
            continue
        score = values[i] * (1 + abs(i + 1 - target) / target)
        if i + 1 < target - target // 10:
            size = i + 1
        elif score < best * CLEARLY:
            size, best = i + 1, score
    return size, best
