"""The one split search: a gene's best cut of a node, for a node in each lane."""

from typing import Any, NamedTuple

import numpy as np

from mirdist.kernels.entropy import ANY_WEIGHT, PAIR_STRIDE, PAIRS, ROUNDING, EntropyTables, entropy
from mirdist.kernels.jit import bare_helper
from mirdist.kernels.lanes import (
    LANES,
    as_bits,
    everywhere,
    lane_numbers,
    load,
    row,
    where,
)
from mirdist.kernels.lookups import HAS_AVX512, PAGE, look_up, look_up_short
from mirdist.kernels.members import (
    IS_POSITIVE,
    MOST_WEIGHT,
    PADDING,
    SAMPLE_SHIFT,
    TALLY_SHIFT,
    UNRANKED,
    weights_of,
)
from mirdist.kernels.nodes import SIZE, START, TALLY, field, set_field
from mirdist.kernels.squares import sort_lanes, transpose

_LONGEST_SHORT_RANKS = 8 * PAGE  # past this, picking from every page is slower than memory
_NO_CUT = 2**31 - 1


class SearchSpace(NamedTuple):
    ranks: np.ndarray  # genes x pairs of training samples: their `stored_rank`s
    tables: EntropyTables
    members: np.ndarray  # a row for each tree being grown, of which a node owns a stretch
    in_order: np.ndarray  # members x lanes, in the order of the last search's genes


class Splits(NamedTuple):
    """A vector each. The gain ratio is `gains / informations`."""

    gains: Any
    informations: Any
    left_sizes: Any  # 0 where the gene is constant
    left_tallies: Any


@bare_helper
def _rank_members(
    space: SearchSpace, batch: np.ndarray, genes: Any, count: int, n_pairs: int
) -> None:
    starts, sizes, members = row(batch, START), row(batch, SIZE), row(space.members, 0)
    for first in range(0, count, LANES):
        for lane in range(LANES):
            own = lane_numbers() < sizes[lane] - first
            member = where(own, load(members, starts[lane] + first) & UNRANKED, 0)
            ranks, pairs = row(space.ranks, genes[lane]), member >> (SAMPLE_SHIFT + 1)
            if n_pairs > _LONGEST_SHORT_RANKS:
                both = look_up(ranks, pairs)
            else:
                both = look_up_short(ranks, pairs, n_pairs)
            ranked = where((member & 1 << SAMPLE_SHIFT) == 0, both << 16, both) & ~UNRANKED | member
            set_field(space.in_order, first + lane, where(own, ranked, PADDING))
        transpose(row(space.in_order, first))


@bare_helper
def _sweep(space: SearchSpace, positive: Any, negative: Any, count: int, reach: int) -> Any:
    in_order, tables = row(space.in_order, 0), space.tables
    left_positive = left_negative = best_size = best_tally = everywhere(np.int32(0))
    least = everywhere(np.int32(_NO_CUT))
    for size in range(1, count):
        member, following = load(in_order, (size - 1) * LANES), load(in_order, size * LANES)
        weight, is_positive = member & MOST_WEIGHT, (member & IS_POSITIVE) != 0
        left_positive = where(is_positive, left_positive + weight, left_positive)
        left_negative = where(is_positive, left_negative, left_negative + weight)
        after = entropy(tables, left_positive, left_negative, reach)
        after = after + entropy(tables, positive - left_positive, negative - left_negative, reach)
        parts_values = (following > (member | UNRANKED)) & (following != PADDING)
        better = parts_values & (after + ROUNDING < least)
        least = where(better, after, least)
        best_size = where(better, size, best_size)
        best_tally = where(better, left_positive << TALLY_SHIFT | left_negative, best_tally)

    left_positive, left_negative = weights_of(best_tally)
    left_weight, weight = left_positive + left_negative, positive + negative
    gain = entropy(tables, positive, negative, reach) - least
    sides_reach = ANY_WEIGHT if reach == PAIRS else reach
    split = entropy(tables, left_weight, weight - left_weight, sides_reach)
    return Splits(gain, split, best_size, best_tally)


@bare_helper
def best_splits(space: SearchSpace, batch: np.ndarray, genes: Any, count: int) -> Splits:
    """In each lane, the cut with the most information gain; the lowest, if several tie.

    No lane has over `count` members.
    """
    # A call with a constant is compiled for it. All branches give the same numbers.
    if space.ranks.shape[1] == PAGE:
        _rank_members(space, batch, genes, count, PAGE)
    else:
        _rank_members(space, batch, genes, count, space.ranks.shape[1])
    sort_lanes(space.in_order, count)

    positive, negative = weights_of(field(batch, TALLY))
    weight = positive + negative
    if HAS_AVX512 and not as_bits(weight >= 4 * PAGE):
        if not as_bits(weight >= PAGE):
            return _sweep(space, positive, negative, count, PAGE)
        if not as_bits(weight >= 2 * PAGE):
            return _sweep(space, positive, negative, count, 2 * PAGE)
        return _sweep(space, positive, negative, count, 4 * PAGE)
    if not as_bits(max(positive, negative) >= PAIR_STRIDE):
        return _sweep(space, positive, negative, count, PAIRS)
    return _sweep(space, positive, negative, count, ANY_WEIGHT)
