"""Grows many trees side by side, and only where a test sample goes.

Nodes of all the trees wait in queues by their number of members, and are split in batches of like
size, largest first. A node's random draws are keyed by its path from the root, so neither this
order nor a skipped branch changes a tree.
"""

from typing import Any, NamedTuple

import numpy as np

from mirdist.kernels.batches import DrawSpace, choose_splits
from mirdist.kernels.jit import bare_helper, bare_kernel
from mirdist.kernels.lanes import (
    LANES,
    as_bits,
    as_mask,
    converted,
    everywhere,
    load,
    lowest_bit,
    row,
    store,
    where,
)
from mirdist.kernels.members import leaf_is_positive, rank_of, weights_of
from mirdist.kernels.nodes import (
    FIRST_GENE,
    KEY_HIGH,
    KEY_LOW,
    N_GENES,
    NO_NODE,
    ROOT,
    SIZE,
    START,
    TALLY,
    TESTS,
    TREE,
    Queues,
    field,
    keys_of,
    next_node,
    put_batch,
    set_field,
    set_keys,
    take_batch,
)
from mirdist.kernels.random import subkey, subkeys
from mirdist.kernels.split_search import SearchSpace

LEFT_CHILD, RIGHT_CHILD = 2**32, 2**32 + 1  # counters that no draw of a gene uses
_ENOUGH_TREES = 128  # with fewer at a time, a batch's nodes differ too much in size


class GeneSets(NamedTuple):
    starts: np.ndarray
    keys: np.ndarray


class Bootstraps(NamedTuple):
    """The root of each tree, which all gene sets share."""

    members: np.ndarray
    sizes: np.ndarray
    tallies: np.ndarray


class TreeSpace(NamedTuple):
    distinct: np.ndarray  # genes x ranks: the training value with that rank
    tested: np.ndarray  # genes x test samples
    real_tests: np.ndarray  # a mask of the test samples that are not padding
    forests: np.ndarray  # for each root, its gene set
    voted: np.ndarray  # for each root, a mask of the test samples that it calls positive
    masks: np.ndarray  # scratch space, as is the next
    thresholds: np.ndarray
    right: np.ndarray  # a batch, whose nodes become their own right children
    left: np.ndarray


@bare_helper
def _divide_tests(space: TreeSpace, members: Any, genes: Any) -> None:
    starts, left_sizes, thresholds = (
        row(space.left, START),
        row(space.left, SIZE),
        row(space.thresholds, 0),
    )
    for lane in range(LANES):
        if left_sizes[lane]:
            cut, values = starts[lane] + left_sizes[lane], row(space.distinct, genes[lane])
            below, above = values[rank_of(members[cut - 1])], values[rank_of(members[cut])]
            thresholds[lane] = (np.float64(below) + np.float64(above)) / 2
    is_split, tested_left = field(space.left, SIZE) > 0, row(space.masks, 0)
    for word in range(len(space.real_tests)):
        tests = field(space.right, TESTS + word)
        lanes = as_bits(is_split & (tests != 0))  # with many words, a deep node has few of them
        while lanes:
            lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
            tested = converted(load(row(space.tested, genes[lane]), word * LANES), np.float64)
            tested_left[lane] = as_bits(tested <= thresholds[lane])
        goes_left = where(is_split, load(tested_left, 0) & tests, 0)
        set_field(space.left, TESTS + word, goes_left)
        set_field(space.right, TESTS + word, tests ^ goes_left)


@bare_helper
def _settle(space: TreeSpace, batch: np.ndarray, is_unsplit: Any) -> Any:
    """Give size 0 to leaves and to nodes without a test sample. Returns which leaves say yes."""
    positive, negative = weights_of(field(batch, TALLY))
    is_leaf, tests = is_unsplit | (positive == 0) | (negative == 0), everywhere(np.int32(0))
    for word in range(len(space.real_tests)):
        tests = tests | field(batch, TESTS + word)
    set_field(batch, SIZE, where(is_leaf | (tests == 0), 0, field(batch, SIZE)))
    return is_leaf & leaf_is_positive(field(batch, TALLY), field(batch, TREE))


@bare_helper
def _split_batch(
    search: SearchSpace, draws: DrawSpace, space: TreeSpace, n_draws: int, count: int
) -> None:
    left, right = space.left, space.right
    left_sizes, left_tallies = choose_splits(search, draws, right, n_draws, count)
    for number in range(TESTS):
        set_field(left, number, field(right, number))
    set_keys(left, subkeys(keys_of(right), LEFT_CHILD))
    set_keys(right, subkeys(keys_of(right), RIGHT_CHILD))
    set_field(left, SIZE, left_sizes)
    set_field(left, TALLY, left_tallies)
    set_field(right, START, field(right, START) + left_sizes)
    set_field(right, SIZE, field(right, SIZE) - left_sizes)
    set_field(right, TALLY, field(right, TALLY) - left_tallies)
    _divide_tests(space, row(search.members, 0), row(draws.genes, 0))

    left_votes, right_votes = (
        _settle(space, left, left_sizes == 0),
        _settle(space, right, left_sizes == 0),
    )
    roots, voted = row(right, ROOT), row(space.masks, 0)
    for word in range(len(space.real_tests)):
        from_left = where(left_votes, field(left, TESTS + word), 0)
        store(voted, 0, from_left | where(right_votes, field(right, TESTS + word), 0))
        lanes = as_bits(load(voted, 0) != 0)
        while lanes:
            lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
            row(space.voted, word)[roots[lane]] |= voted[lane]


@bare_helper
def _plant(
    search: SearchSpace,
    space: TreeSpace,
    queues: Queues,
    sets: GeneSets,
    bootstraps: Bootstraps,
    forest: int,
    tree: int,
    votes: Any,
    won: int,
    lost: int,
) -> None:
    """Start a tree for the tests with at most `won` and over `lost` votes, if there are any."""
    n_used, tests, is_open = row(queues.n_used, 0), 0, row(space.masks, 0)
    for word in range(len(space.real_tests)):
        counts = load(votes, word * LANES)
        is_open[word] = as_bits((counts <= won) & (counts > lost)) & row(space.real_tests, word)[0]
        tests |= is_open[word]
    if not tests:
        return
    root, size, start = n_used[0], row(bootstraps.sizes, tree)[0], row(sets.starts, forest)
    node, key = next_node(queues, root, size), subkey(row(sets.keys, forest)[0], tree)
    n_used[0], row(space.forests, root)[0] = root + 1, forest
    node[ROOT], node[TREE], node[KEY_LOW], node[KEY_HIGH] = root, tree, key, key >> np.uint64(32)
    node[START], node[SIZE] = root * search.members.shape[1], size
    node[TALLY] = row(bootstraps.tallies, tree)[0]
    node[FIRST_GENE], node[N_GENES] = start[0], start[1] - start[0]
    for word in range(len(space.real_tests)):
        node[TESTS + word], row(space.voted, word)[root] = is_open[word], 0
    for at in range(0, size, LANES):
        store(row(search.members, root), at, load(row(bootstraps.members, tree), at))


@bare_helper
def _grow_and_count(
    search: SearchSpace,
    draws: DrawSpace,
    space: TreeSpace,
    queues: Queues,
    n_draws: int,
    votes: np.ndarray,
) -> None:
    n_roots = row(queues.n_used, 0)[0]
    for size in range(len(queues.heads) - 1, 0, -1):
        while row(queues.heads, size)[0] != NO_NODE:
            take_batch(queues, space.right, size)
            _split_batch(search, draws, space, n_draws, size)
            put_batch(queues, space.left)
            put_batch(queues, space.right)
    for root in range(n_roots):
        counts = row(votes, row(space.forests, root)[0])
        for word in range(len(space.real_tests)):
            before, voted = load(counts, word * LANES), as_mask(row(space.voted, word)[root])
            store(counts, word * LANES, where(voted, before + 1, before))


@bare_kernel
def grow_forests(
    search: SearchSpace,
    draws: DrawSpace,
    space: TreeSpace,
    queues: Queues,
    sets: GeneSets,
    bootstraps: Bootstraps,
    forests: np.ndarray,
    n_draws: int,
    stop_early: bool,
    votes: np.ndarray,
) -> None:
    """Add to `votes[s]`, for each set s of `forests`, the trees that call each test positive.

    With `stop_early`, a sample gets no more votes once the majority is decided.
    """
    n_trees = len(bootstraps.sizes)
    won = n_trees // 2 if stop_early else n_trees
    lost = -1
    for tree in range(n_trees):
        for place in range(len(forests)):
            forest = row(forests, place)[0]
            _plant(
                search, space, queues, sets, bootstraps, forest, tree, row(votes, forest), won, lost
            )
            n_roots, ends_tree = row(queues.n_used, 0)[0], place == len(forests) - 1
            is_due = tree == n_trees - 1 or (tree >= won and n_roots >= _ENOUGH_TREES)
            if n_roots == len(space.forests) or (ends_tree and is_due):
                _grow_and_count(search, draws, space, queues, n_draws, votes)
                if stop_early:  # even the votes of all trees not yet counted would be too few
                    lost = won - (n_trees - tree - ends_tree)
