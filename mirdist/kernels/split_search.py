"""The one split search: a gene's best cut of a node, and its gain ratio.

A group's two class weights travel as one integer, its tally, so that one addition moves a sample.
"""

from typing import Any, NamedTuple

import numpy as np

from mirdist.kernels.entropy import CUT_BITS, MAX_WEIGHT, PAIR_STRIDE
from mirdist.kernels.jit import bare_helper
from mirdist.kernels.lanes import LANES, at_most, lowest_bit, row

POSITIVE = MAX_WEIGHT + 1  # a tally is `positive weight * POSITIVE + negative weight`
NO_SPLIT = -1.0


class SearchSpace(NamedTuple):
    ranks: np.ndarray  # genes x training samples: the rank among the gene's distinct values
    x_log_x: np.ndarray
    pair_entropies: np.ndarray
    slots: np.ndarray  # a tally for each rank; zero between searches
    cuts: np.ndarray  # for each cut of the last search, its rank and the tally left of it


@bare_helper
def weights_of(tally: int) -> tuple[int, int]:
    return tally >> CUT_BITS, tally & MAX_WEIGHT


@bare_helper
def is_light(tally: int) -> bool:
    """Whether the node's members are tallied as indices into the table of pairs."""
    positive, negative = weights_of(tally)
    return (positive < PAIR_STRIDE) & (negative < PAIR_STRIDE)


@bare_helper
def _entropy(x_log_x: Any, positive: int, negative: int) -> int:
    return x_log_x[positive + negative] - x_log_x[positive] - x_log_x[negative]


@bare_helper
def _sweep(space: SearchSpace, total: int, light: bool) -> tuple[int, int]:
    """Empty the slots in rank order. Returns the least entropy, with its cut, and the cut count."""
    slots, cuts = row(space.slots, 0), row(space.cuts, 0)
    x_log_x, pairs = row(space.x_log_x, 0), row(space.pair_entropies, 0)
    best, left, n_cuts = 2**63 - 1, 0, 0
    for word in range(len(space.slots) // LANES):
        occupied = ~at_most(slots, word, 0)
        while occupied:
            rank = word * LANES + lowest_bit(occupied)
            occupied &= occupied - 1
            left += slots[rank]
            slots[rank] = 0
            if light:
                entropy = pairs[left] + pairs[total - left]
            else:
                entropy = _entropy(x_log_x, *weights_of(left))
                entropy += _entropy(x_log_x, *weights_of(total - left))
            best = min(best, entropy + n_cuts)
            cuts[n_cuts] = rank << 32 | left
            n_cuts += 1
    return best, n_cuts


@bare_helper
def best_split(
    space: SearchSpace, gene: int, members: Any, n_members: int, tally: int
) -> tuple[float, int, int]:
    """The cut with the most information gain; the lowest, if several tie.

    Each member is `its tally << 32 | its sample`. Returns the cut's gain ratio (`NO_SPLIT` if the
    gene is constant here), `rank below it << 32 | tally left of it`, and the rank above it.
    """
    ranks, slots = row(space.ranks, gene), row(space.slots, 0)
    for member in range(n_members):  # tied values share a slot, so no cut can part them
        slots[ranks[members[member] & MAX_WEIGHT]] += members[member] >> 32

    positive, negative = weights_of(tally)
    light = is_light(tally)
    if light:
        best, n_cuts = _sweep(space, positive * PAIR_STRIDE + negative, True)
    else:
        best, n_cuts = _sweep(space, tally, False)
    cuts, cut = row(space.cuts, 0), best & MAX_WEIGHT
    below = cuts[cut]
    if light:
        below += np.int64(np.uint32(below) // np.uint32(PAIR_STRIDE)) * (POSITIVE - PAIR_STRIDE)

    x_log_x = row(space.x_log_x, 0)
    left_positive, left_negative = weights_of(below & 0xFFFFFFFF)
    left_weight = left_positive + left_negative
    gain = _entropy(x_log_x, positive, negative) - (best - cut)
    ratio = gain / _entropy(x_log_x, left_weight, positive + negative - left_weight)
    return max(ratio, 0.0) if cut + 1 < n_cuts else NO_SPLIT, below, cuts[cut + 1] >> 32
