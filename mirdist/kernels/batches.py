"""Chooses the splits of a batch of nodes: draws genes for each, and keeps the best."""

from typing import Any, NamedTuple

import numpy as np

from mirdist.kernels.entropy import ROUNDING
from mirdist.kernels.jit import bare_helper
from mirdist.kernels.lanes import (
    LANES,
    as_bits,
    converted,
    everywhere,
    lane_numbers,
    load,
    row,
    store,
    where,
)
from mirdist.kernels.lookups import look_up
from mirdist.kernels.nodes import FIRST_GENE, N_GENES, SIZE, START, field, keys_of, set_field
from mirdist.kernels.random import scaled, subkeys
from mirdist.kernels.split_search import SearchSpace, best_splits
from mirdist.kernels.squares import transpose

_NO_SPLIT = -np.inf


class DrawSpace(NamedTuple):
    set_genes: np.ndarray
    picks: np.ndarray  # draws x lanes
    genes: np.ndarray  # for each lane the gene drawn, and in the end the best
    in_best_order: np.ndarray  # members x lanes


@bare_helper
def _draw_genes(space: DrawSpace, batch: np.ndarray, draw: int, drawing: Any) -> Any:
    """The next of a Fisher-Yates shuffle of each lane's genes, traced back through its swaps."""
    n_left = converted(field(batch, N_GENES) - draw, np.uint64)
    place = converted(scaled(subkeys(keys_of(batch), draw), n_left), np.int32) + draw
    set_field(space.picks, draw, place)
    for earlier in range(draw - 1, -1, -1):
        place = where(place == field(space.picks, earlier), earlier, place)
    return look_up(row(space.set_genes, 0), where(drawing, field(batch, FIRST_GENE) + place, 0))


@bare_helper
def _write_members(in_order: np.ndarray, batch: np.ndarray, members: Any, count: int) -> None:
    starts, sizes = row(batch, START), row(batch, SIZE)
    for first in range(0, count, LANES):
        transpose(row(in_order, first))
        for lane in range(LANES):
            own, at = lane_numbers() < sizes[lane] - first, starts[lane] + first
            store(members, at, where(own, field(in_order, first + lane), load(members, at)))


@bare_helper
def choose_splits(
    search: SearchSpace, space: DrawSpace, batch: np.ndarray, n_draws: int, count: int
) -> tuple[Any, Any]:
    """Sort each node by its drawn gene with the best gain ratio, the first of a tie.

    Returns the size (0 if no gene can split it) and tally of each left child. The draw goes on
    past `n_draws` while every gene so far is constant in the node.
    """
    best_genes = left_sizes = left_tallies = everywhere(np.int32(0))
    to_beat, drawing, drawn = everywhere(_NO_SPLIT), field(batch, N_GENES) > 0, 0
    while as_bits(drawing):
        genes = _draw_genes(space, batch, drawn, drawing)
        set_field(space.genes, 0, genes)
        found = best_splits(search, batch, row(space.genes, 0), count)
        # A ratio wins only if it is higher by more than rounding can explain.
        informations = converted(found.informations, np.float64)
        lowest = converted(found.gains - ROUNDING, np.float64) / informations
        highest = converted(found.gains + ROUNDING, np.float64) / informations
        better = drawing & (found.left_sizes > 0) & (lowest > to_beat)
        to_beat, best_genes = where(better, highest, to_beat), where(better, genes, best_genes)
        left_sizes = where(better, found.left_sizes, left_sizes)
        left_tallies = where(better, found.left_tallies, left_tallies)
        for member in range(count):
            so_far = field(space.in_best_order, member)
            set_field(
                space.in_best_order, member, where(better, field(search.in_order, member), so_far)
            )
        drawn += 1
        may_improve = to_beat < 1.0 if drawn < n_draws else left_sizes == 0
        drawing = may_improve & (field(batch, N_GENES) > drawn)
    set_field(space.genes, 0, best_genes)
    _write_members(space.in_best_order, batch, row(search.members, 0), count)
    return left_sizes, left_tallies
