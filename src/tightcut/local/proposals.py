"""The greedy moves of the capped search. Each is one kernel call, so that threads seldom queue.

A move makes an order, and returns its best prefix with that prefix's conductance. The prefix is
empty unless it beats the ``value`` given.
"""

from tightcut.arrays import Indices, Mask
from tightcut.jit import kernel
from tightcut.local.bridges import bridge
from tightcut.local.greedy import grow, peel
from tightcut.local.patch import Patch, sweep_connected
from tightcut.local.scales import CLEARLY, least_prefix

Proposal = tuple[Indices, float]


@kernel
def best_prefix(patch: Patch, cap: float, value: float, order: Indices) -> Proposal:
    """Sweep an order as it is."""
    taken, _, values = sweep_connected(patch, order, cap)
    size, value = least_prefix(values, patch.n_seeds, value)
    return taken[:size], value


@kernel
def swollen(
    patch: Patch, cap: float, value: float, members: Indices, pinned: Mask, volume: float
) -> Proposal:
    """Grow ``members`` to ``volume``, and peel them back."""
    return best_prefix(patch, cap, value, peel(patch, grow(patch, members, volume), pinned))


@kernel
def regrown(
    patch: Patch, cap: float, value: float, members: Indices, pinned: Mask, kept: float
) -> Proposal:
    """Peel ``members`` to the volume ``kept``, and grow them just past the cap."""
    core = head(patch, peel(patch, members, pinned), kept)
    return best_prefix(patch, cap, value, grow(patch, core, 1.05 * cap / CLEARLY))


@kernel
def joined(
    patch: Patch, cap: float, value: float, order: Indices, kept: float, volume: float
) -> tuple[Proposal, Mask]:
    """Bridge the pieces of an order's head to the seeds, and swell them to ``volume``.

    The mask marks the seeds and the bridges.
    """
    members, pinned = bridge(patch, head(patch, order, kept), value)
    return swollen(patch, cap, value, members, pinned, volume), pinned


@kernel
def head(patch: Patch, order: Indices, volume: float) -> Indices:
    """Return the longest prefix within ``volume``, but no fewer nodes than there are seeds."""
    for i in range(len(order)):
        volume -= patch.volumes[order[i]]
        if volume < 0:
            return order[: max(i, patch.n_seeds)]
    return order
