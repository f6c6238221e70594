"""Grows the trees of many forests that share one bootstrap, only where a test sample goes.

A node is two bit masks, over training and test samples. Its random draws are keyed by its path
from the root, so skipping a branch changes nothing in the others.
"""

from typing import Any, NamedTuple

import numpy as np

from mirdist.kernels.entropy import CUT_BITS, PAIR_STRIDE
from mirdist.kernels.jit import bare_helper, bare_kernel
from mirdist.kernels.lanes import LANES, at_most, count_bits, lowest_bit, row
from mirdist.kernels.random import below, subkey
from mirdist.kernels.split_search import (
    NO_SPLIT,
    POSITIVE,
    SearchSpace,
    best_split,
    is_light,
    weights_of,
)

LEFT_CHILD, RIGHT_CHILD = 2**32, 2**32 + 1  # counters that no draw of a gene uses
TALLY, KEY, MASKS = 0, 1, 2  # a node's fields: training words and then test words follow
UNKNOWN = -2.0


class GeneSets(NamedTuple):
    starts: np.ndarray
    genes: np.ndarray
    draws: np.ndarray  # genes drawn at each node
    keys: np.ndarray


class TreeSpace(NamedTuple):
    distinct: np.ndarray  # genes x ranks: the training value with that rank
    tested: np.ndarray  # genes x test samples
    real_tests: np.ndarray  # a mask of the test samples that are not padding
    root: np.ndarray  # the node that holds this tree's bootstrap sample
    as_member: np.ndarray  # 2 x training samples: each as a member of a heavy and a light node
    members: np.ndarray  # 2 x training samples: those of the root, and of the node in hand
    root_ratios: np.ndarray  # for each gene, its split of this tree's root, shared by all sets
    root_cuts: np.ndarray
    stack: np.ndarray  # nodes that wait to be split
    swaps: np.ndarray
    voted: np.ndarray  # a mask of the test samples that this tree calls positive


@bare_helper
def leaf_is_positive(positive: int, negative: int, tree: int) -> bool:
    """A leaf of inseparable samples votes for its majority. Trees take turns at a tie."""
    return positive + (tree & 1) > negative


@bare_helper
def _list_members(space: TreeSpace, node: Any, n_words: int, members: Any) -> int:
    as_member = row(space.as_member, np.int64(is_light(node[TALLY])))
    count = 0
    for word in range(n_words):
        mask = node[MASKS + word]
        while mask:
            members[count] = as_member[word * LANES + lowest_bit(mask)]
            mask &= mask - 1
            count += 1
    return count


@bare_helper
def _plant(space: TreeSpace, weights: np.ndarray, tree: int, n_words: int) -> int:
    """Make this tree's root. Returns the number of its members."""
    root, heavy, light = row(space.root, 0), row(space.as_member, 0), row(space.as_member, 1)
    for field in range(len(space.root)):
        root[field] = 0
    for sample in range(len(weights)):
        signed = row(weights, sample)[tree]
        positive, negative = max(signed, 0), max(-signed, 0)
        root[TALLY] += positive * POSITIVE + negative
        root[MASKS + sample // LANES] |= np.int64(signed != 0) << (sample % LANES)
        heavy[sample] = (positive * POSITIVE + negative) << 32 | sample
        light[sample] = (positive * PAIR_STRIDE + negative) << 32 | sample
    for gene in range(len(space.root_ratios)):
        row(space.root_ratios, gene)[0] = UNKNOWN
    return _list_members(space, root, n_words, row(space.members, 0))


@bare_helper
def _choose_split(
    search: SearchSpace,
    space: TreeSpace,
    pool: Any,
    n_genes: int,
    n_draws: int,
    node: Any,
    n_members: int,
    is_root: bool,
) -> tuple[int, int, int]:
    """The drawn gene with the best gain ratio (the first of a tie, or -1), and its cut.

    The draw goes on past `n_draws` while every gene so far is constant in the node.
    """
    members, swaps = row(space.members, 0 if is_root else 1), row(space.swaps, 0)
    tally, key = node[TALLY], np.uint64(node[KEY])
    best_ratio, best_gene, best_below, best_above = NO_SPLIT, -1, 0, 0
    drawn = 0
    while True:
        pick = drawn + below(key, drawn, n_genes - drawn)
        gene = pool[pick]
        pool[pick] = pool[drawn]
        swaps[drawn] = pick << 32 | gene
        drawn += 1

        known_ratio, known_cut = row(space.root_ratios, gene), row(space.root_cuts, gene)
        if is_root and known_ratio[0] != UNKNOWN:
            ratio, cut_below, cut_above = known_ratio[0], known_cut[0], known_cut[1]
        else:
            ratio, cut_below, cut_above = best_split(search, gene, members, n_members, tally)
            if is_root:
                known_ratio[0], known_cut[0], known_cut[1] = ratio, cut_below, cut_above
        if ratio > best_ratio:
            best_ratio, best_gene, best_below, best_above = ratio, gene, cut_below, cut_above
        if (drawn >= n_draws) & (best_gene >= 0) | (drawn == n_genes) | (ratio == 1.0):
            break  # nothing beats a ratio of 1
    for undone in range(drawn - 1, -1, -1):
        pool[swaps[undone] >> 32] = swaps[undone] & 0xFFFFFFFF
    return best_gene, best_below, best_above


@bare_helper
def _settle(space: TreeSpace, node: Any, n_words: int) -> int:
    """Let a pure node vote. Returns 1 if the node is mixed and holds a test sample, else 0."""
    positive, negative = weights_of(node[TALLY])
    voted, tests = row(space.voted, 0), 0
    for word in range(len(space.voted)):
        mask = node[MASKS + n_words + word]
        voted[word] |= mask & -np.int64(negative == 0)
        tests |= mask
    return int((positive != 0) & (negative != 0) & (tests != 0))


@bare_helper
def _divide(
    search: SearchSpace, space: TreeSpace, top: int, gene: int, cut_below: int, rank_above: int
) -> int:
    """Replace the top node by those of its children that need a split. Returns the new top."""
    n_words, rank_below = len(search.slots) // LANES, cut_below >> 32
    distinct, tested, ranks = (
        row(space.distinct, gene),
        row(space.tested, gene),
        row(search.ranks, gene),
    )
    threshold = (np.float64(distinct[rank_below]) + np.float64(distinct[rank_above])) / 2
    right, left = row(space.stack, top), row(space.stack, top + 1)
    key = np.uint64(right[KEY])
    left[TALLY], left[KEY] = cut_below & 0xFFFFFFFF, subkey(key, LEFT_CHILD)
    right[TALLY], right[KEY] = right[TALLY] - left[TALLY], subkey(key, RIGHT_CHILD)
    for word in range(n_words):
        left[MASKS + word] = right[MASKS + word] & at_most(ranks, word, rank_below)
        right[MASKS + word] ^= left[MASKS + word]
    for word in range(len(space.voted)):
        field = MASKS + n_words + word
        left[field] = right[field] & at_most(tested, word, threshold)
        right[field] ^= left[field]

    keep_right, keep_left = _settle(space, right, n_words), _settle(space, left, n_words)
    moved = row(space.stack, top + keep_right)
    for field in range(len(space.root)):
        moved[field] = left[field]
    return top - 1 + keep_right + keep_left


@bare_kernel
def grow_forests(
    search: SearchSpace,
    space: TreeSpace,
    sets: GeneSets,
    chosen: np.ndarray,
    weights: np.ndarray,
    stop_early: bool,
    votes: np.ndarray,
) -> None:
    """Add to `votes[s]`, for each chosen set s, the trees that call each test sample positive.

    `weights` is training samples x trees: times drawn, negated in the negative class.
    With `stop_early`, a sample gets no more votes once the majority is decided.
    """
    n_trees, n_words = weights.shape[1], len(search.slots) // LANES
    root, voted, first = row(space.root, 0), row(space.voted, 0), row(space.stack, 0)
    for tree in range(n_trees):
        n_root_members = _plant(space, weights, tree, n_words)
        for forest in chosen:
            start, counts = row(sets.starts, forest), row(votes, forest)
            for field in range(MASKS + n_words):
                first[field] = root[field]
            first[KEY] = subkey(row(sets.keys, forest)[0], tree)
            for word in range(len(space.voted)):
                open_tests = row(space.real_tests, word)[0]
                if stop_early:
                    open_tests &= at_most(counts, word, n_trees // 2)
                    open_tests &= ~at_most(counts, word, tree - (n_trees + 1) // 2)
                first[MASKS + n_words + word] = open_tests
                voted[word] = 0

            pool, n_genes = row(sets.genes, start[0]), start[1] - start[0]
            n_draws, is_root = row(sets.draws, forest)[0], True
            top = _settle(space, first, n_words) - 1
            while top >= 0:
                node, n_members = row(space.stack, top), n_root_members
                if not is_root:
                    n_members = _list_members(space, node, n_words, row(space.members, 1))
                gene, cut_below, rank_above = _choose_split(
                    search, space, pool, n_genes, n_draws, node, n_members, is_root
                )
                is_root = False
                if gene >= 0:
                    top = _divide(search, space, top, gene, cut_below, rank_above)
                else:
                    positive, negative = weights_of(node[TALLY])
                    node[TALLY] = 1 << CUT_BITS * leaf_is_positive(positive, negative, tree)
                    top += _settle(space, node, n_words) - 1
            for word in range(len(space.voted)):
                count_bits(counts, word, voted[word])
