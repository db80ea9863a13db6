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
    """Minimise (separation + 0.2) size^0.08 over the prefixes of at least ``least`` volume.

    So a set ten times as large must be clearly better. With p its share of the volume, a set's
    separation is its conductance times (1 + 2 / size) / (1 - p)^1.5, since tiny sets and near
    halves have low conductance by chance. A whole component counts as 0.05, so that a clean part
    of it can win. Past half the volume nothing else counts, and a component counts as p.
    """
    size, best, lowest, volume = patch.n_seeds, np.inf, np.inf, 0.0
    for i in range(len(order)):
        volume += patch.volumes[order[i]]
        share = volume / patch.total
        if i + 1 < patch.n_seeds or volume < least * CLEARLY:
            continue
        if values[i] == 0:
            separation = 0.05 if share <= 0.5 + ROUNDING else share
        elif share <= 0.5 + ROUNDING:
            separation = values[i] * (1 + 2 / (i + 1)) / ((1 - share) * np.sqrt(1 - share))
        else:
            continue
        if separation < lowest:  # or an earlier prefix is better, and the power can be spared
            lowest = separation
            score = (separation + 0.2) * (i + 1.0) ** 0.08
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
