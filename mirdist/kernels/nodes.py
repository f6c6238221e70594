"""Nodes that wait to be split, in a queue for each number of members.

A waiting node is a row of fields. A batch is the transpose: a vector for each field, with a node in
each lane. An idle lane holds zeros.
"""

from typing import Any, NamedTuple

import numpy as np

from mirdist.kernels.jit import bare_helper
from mirdist.kernels.lanes import LANES, converted, everywhere, load, row, store
from mirdist.kernels.squares import transpose

# Its members are `SIZE` from `START`, and its gene set is `N_GENES` from `FIRST_GENE`. From `TESTS`
# on, each field has a bit for each of `LANES` test samples.
ROOT, TREE, KEY_LOW, KEY_HIGH, START, SIZE, TALLY, FIRST_GENE, N_GENES, TESTS = range(10)
NO_NODE = -1


class Queues(NamedTuple):
    nodes: np.ndarray
    heads: np.ndarray  # for each size, the first node; no queue has size 0
    following: np.ndarray  # for each node, the next in its queue
    free: np.ndarray  # from `n_used[0]` on, the rows of `nodes` that are not in use
    n_used: np.ndarray


@bare_helper
def field(batch: np.ndarray, number: int) -> Any:
    return load(row(batch, number), 0)


@bare_helper
def set_field(batch: np.ndarray, number: int, values: Any) -> None:
    store(row(batch, number), 0, values)


@bare_helper
def keys_of(batch: np.ndarray) -> Any:
    high = converted(field(batch, KEY_HIGH), np.uint64)
    return high << 32 | converted(field(batch, KEY_LOW), np.uint64)


@bare_helper
def set_keys(batch: np.ndarray, keys: Any) -> None:
    set_field(batch, KEY_LOW, converted(keys, np.int32))
    set_field(batch, KEY_HIGH, converted(keys >> 32, np.int32))


@bare_helper
def next_node(queues: Queues, n_used: int, size: int) -> Any:
    """The fields, to be filled, of a node that has joined its queue."""
    number, head = row(queues.free, n_used)[0], row(queues.heads, size)
    row(queues.following, number)[0], head[0] = head[0], number
    return row(queues.nodes, number)


@bare_helper
def put_batch(queues: Queues, batch: np.ndarray) -> None:
    """Queue the nodes whose size is not 0. This spoils the batch."""
    for first in range(0, len(batch), LANES):
        transpose(row(batch, first))
    n_used = row(queues.n_used, 0)[0]
    for lane in range(LANES):  # a branch on the size would be a coin toss
        size = row(batch, lane)[SIZE]
        node = next_node(queues, n_used, size)
        store(node, 0, field(batch, lane))
        for first in range(LANES, len(batch), LANES):
            store(node, first, field(batch, first + lane))
        n_used += size > 0
    row(queues.n_used, 0)[0] = n_used


@bare_helper
def take_batch(queues: Queues, batch: np.ndarray, size: int) -> None:
    """Fill a batch with the largest nodes, from `size` down."""
    heads, n_used, lane = row(queues.heads, 0), row(queues.n_used, 0)[0], 0
    while size and lane < LANES:
        number = heads[size]
        while number != NO_NODE and lane < LANES:
            node = row(queues.nodes, number)
            set_field(batch, lane, load(node, 0))
            for first in range(LANES, len(batch), LANES):
                set_field(batch, first + lane, load(node, first))
            lane, n_used = lane + 1, n_used - 1
            row(queues.free, n_used)[0], number = number, row(queues.following, number)[0]
        heads[size] = number
        size -= 1
    row(queues.n_used, 0)[0] = n_used
    for first in range(0, len(batch), LANES):
        for idle in range(lane, LANES):
            set_field(batch, first + idle, everywhere(np.int32(0)))
        transpose(row(batch, first))
