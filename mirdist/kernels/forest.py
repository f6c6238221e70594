"""The forest: fits many gene sets on one training set, and counts the votes for test samples."""

import numpy as np

from mirdist.kernels.entropy import MAX_WEIGHT, pair_entropies, x_log_x
from mirdist.kernels.jit import bare_kernel
from mirdist.kernels.lanes import LANES, padded, row
from mirdist.kernels.one_gene import vote_by_neighbours
from mirdist.kernels.random import below, subkey
from mirdist.kernels.split_search import SearchSpace
from mirdist.kernels.trees import MASKS, GeneSets, TreeSpace, grow_forests

MAX_TRAINING_SAMPLES = MAX_WEIGHT
MAX_TREES = 10_000


class SortedGenes:
    """Values as genes x samples, each gene sorted once for any number of splits."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.ascontiguousarray(values, np.float32)
        self.order = np.argsort(self.values, axis=1)


def count_votes(
    genes: SortedGenes,
    positive: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    set_keys: np.ndarray,
    key: np.uint64,
    n_trees: int,
    stop_early: bool = False,
) -> np.ndarray:
    """Gene sets x test samples: how many trees say positive.

    Set s is `members[starts[s]:starts[s + 1]]`, and is not empty. `positive` holds the classes of
    the samples in `train`. A set's votes depend on `key`, its own key and its genes' values alone.
    With `stop_early` they only tell whether over half of the trees say positive.
    """
    if not (0 < len(train) <= MAX_TRAINING_SAMPLES and 0 < n_trees <= MAX_TREES):
        raise ValueError("The numbers of training samples and trees must fit in 16 bits.")
    n_genes, n_samples = genes.values.shape
    width, test_width, sizes = padded(len(train)), padded(len(test)), np.diff(starts)

    place = np.full(n_samples, -1)
    place[train] = np.arange(len(train))
    ranks, distinct = _aligned((n_genes, width), np.uint16), np.empty((n_genes, width), np.float32)
    n_distinct = np.empty(n_genes, np.int64)
    _rank_training_values(genes.values, genes.order, place, ranks, distinct, n_distinct)
    tested = _aligned((n_genes, test_width), np.float64)
    tested[:, : len(test)] = genes.values[:, test]
    weights = np.zeros((len(train), n_trees), np.int32)
    _draw_bootstraps(np.uint64(key), np.where(positive, 1, -1), weights)
    votes = _aligned((len(sizes), test_width), np.int16)

    single = np.flatnonzero(sizes == 1)
    vote_by_neighbours(
        ranks,
        distinct,
        n_distinct,
        tested,
        len(test),
        single,
        members[starts[single]].astype(np.int64),
        weights,
        np.empty((2 * len(train), n_trees), np.int32),
        np.empty(n_trees, np.int32),
        votes,
    )

    search = SearchSpace(
        ranks,
        x_log_x(1 << len(train).bit_length()),
        pair_entropies(),
        slots=_aligned((1, width), np.uint32)[0],
        cuts=np.zeros(width + 1, np.int64),
    )
    node_size = MASKS + (width + test_width) // LANES
    space = TreeSpace(
        distinct,
        tested,
        real_tests=np.packbits(np.arange(test_width) < len(test), bitorder="little").view(np.int64),
        root=np.empty(node_size, np.int64),
        as_member=np.empty((2, width), np.int64),
        members=np.empty((2, width), np.int64),
        root_ratios=np.empty(n_genes),
        root_cuts=np.empty((n_genes, 2), np.int64),
        stack=np.empty((min(len(train), len(test)) + 2, node_size), np.int64),
        swaps=np.empty(sizes.max(initial=0), np.int64),
        voted=np.empty(test_width // LANES, np.int64),
    )
    sets = GeneSets(
        starts.astype(np.int64),
        members.astype(np.int64),  # a copy: drawing shuffles it in place
        draws=np.sqrt(sizes).astype(np.int64),
        keys=set_keys.astype(np.uint64) ^ np.uint64(key),
    )
    by_size = np.argsort(sizes, kind="stable")  # like loops in a row are predicted better
    grow_forests(search, space, sets, by_size[len(single) :], weights, stop_early, votes)
    return votes[:, : len(test)]


def _aligned(shape: tuple[int, int], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    skip = -memory.ctypes.data % 64
    return memory[skip : skip + size].view(dtype).reshape(shape)


@bare_kernel
def _rank_training_values(
    values: np.ndarray,
    order: np.ndarray,
    place: np.ndarray,
    ranks: np.ndarray,
    distinct: np.ndarray,
    n_distinct: np.ndarray,
) -> None:
    for gene in range(len(values)):
        rank, found = -1, row(distinct, gene)
        for position in range(values.shape[1]):
            sample = order[gene, position]
            if place[sample] >= 0:
                value = values[gene, sample]
                rank += rank < 0 or value != found[rank]
                found[rank] = value
                ranks[gene, place[sample]] = rank
        n_distinct[gene] = rank + 1


@bare_kernel
def _draw_bootstraps(key: np.uint64, signs: np.ndarray, weights: np.ndarray) -> None:
    n_samples, n_trees = weights.shape
    for tree in range(n_trees):
        tree_key = subkey(key, tree)
        for draw in range(n_samples):
            sample = below(tree_key, draw, n_samples)
            weights[sample, tree] += signs[sample]
