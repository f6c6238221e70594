"""The memory in which forests grow. The kernels allocate nothing themselves."""

import numpy as np

from mirdist.kernels.batches import DrawSpace
from mirdist.kernels.entropy import entropy_tables
from mirdist.kernels.lanes import LANES, padded
from mirdist.kernels.nodes import NO_NODE, TESTS, Queues
from mirdist.kernels.split_search import SearchSpace
from mirdist.kernels.trees import Bootstraps, TreeSpace

# More trees at once fill the batches better, until their members overflow the CPU's cache.
_FEWEST_TREES, _MOST_TREES, _MEMBERS_IN_CACHE = 128, 512, 2**16


def aligned(n_rows: int, n_columns: int, dtype: type = np.int32) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    memory = np.empty(n_rows * n_columns * np.dtype(dtype).itemsize + 64, np.uint8)
    skip = -memory.__array_interface__["data"][0] % 64
    return np.ndarray((n_rows, n_columns), dtype, memory, skip)


def workspace(
    ranks: np.ndarray,
    distinct: np.ndarray,
    tested: np.ndarray,
    n_tests: int,
    bootstraps: Bootstraps,
    set_genes: np.ndarray,
    largest_set: int,
) -> tuple[SearchSpace, DrawSpace, TreeSpace, Queues]:
    n_members, n_words = padded(bootstraps.sizes.max()), tested.shape[1] // LANES
    n_roots = min(max(_MEMBERS_IN_CACHE // n_members, _FEWEST_TREES), _MOST_TREES)
    n_fields = padded(TESTS + n_words)
    n_nodes = n_roots * min(n_tests, n_members) + 1  # each that waits has some of both
    search = SearchSpace(
        ranks,
        entropy_tables(distinct.shape[1].bit_length()),
        members=aligned(n_roots + 2, n_members),  # a batch reads past its smaller nodes
        in_order=aligned(n_members, LANES),
    )
    draws = DrawSpace(
        set_genes.astype(np.int32),
        picks=aligned(largest_set, LANES),
        genes=aligned(1, LANES),
        in_best_order=aligned(n_members, LANES),
    )
    trees = TreeSpace(
        distinct,
        tested,
        real_tests=(1 << np.minimum(n_tests - LANES * np.arange(n_words), LANES)) - 1,
        forests=np.empty(n_roots, np.int64),
        voted=aligned(n_words, n_roots),
        masks=aligned(1, padded(n_words)),
        thresholds=np.empty(LANES),
        right=aligned(n_fields, LANES),
        left=aligned(n_fields, LANES),
    )
    queues = Queues(
        nodes=aligned(n_nodes, n_fields),
        heads=np.full(n_members + 1, NO_NODE, np.int32),
        following=np.empty(n_nodes, np.int32),
        free=np.arange(n_nodes, dtype=np.int32),
        n_used=np.zeros(1, np.int64),
    )
    return search, draws, trees, queues
