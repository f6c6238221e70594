"""Regression trees with several responses and 0/1 predictors, and the distances they give."""

import numpy as np

from mirdist.kernels.jit import kernel
from mirdist.kernels.random import below


@kernel
def grow_tree(
    columns: np.ndarray, guide: np.ndarray, node_size: int, num_cov: int, key: np.uint64
) -> np.ndarray:
    """The leaf of each row. `columns` is uint8, columns x rows; `guide` is rows x responses.

    A node is split by the best of `num_cov` columns, drawn among those that leave `node_size`
    rows on both sides. The best one most lowers the summed squared distance to the node means.
    """
    n_columns, n_rows = columns.shape
    width = guide.shape[1]
    rows = np.empty(n_rows, np.int32)
    for row in range(n_rows):
        rows[row] = row
    order = np.empty(n_columns, np.int32)
    for column in range(n_columns):
        order[column] = column
    leaves, ones = np.empty(n_rows, np.int32), np.empty(n_rows + 1, np.int32)
    total, part = np.empty(width), np.empty(width)
    # A waiting node is rows[start:stop]. Only order[:usable] may still split it, since a column
    # that is too lopsided for a node is so for all below it.
    waiting = np.empty((n_rows + 1, 3), np.int64)
    waiting[0, 0], waiting[0, 1], waiting[0, 2] = 0, n_rows, n_columns
    n_waiting, n_leaves, n_draws = 1, 0, 0
    while n_waiting:
        n_waiting -= 1
        start, stop, usable = waiting[n_waiting, 0], waiting[n_waiting, 1], waiting[n_waiting, 2]
        node, size = rows[start:stop], stop - start
        for response in range(width):
            total[response] = 0.0
        for row in node:
            for response in range(width):
                total[response] += guide[row, response]

        best, best_gain, tried = -1, -1.0, 0
        while size >= 2 * node_size and tried < num_cov and tried < usable:
            pick = tried + below(key, n_draws, usable - tried)
            n_draws += 1
            column, count = order[pick], 0
            marks = columns[column]
            for row in node:
                ones[count] = row
                count += marks[row]
            if count < node_size or size - count < node_size:
                usable -= 1
                order[pick], order[usable] = order[usable], column
                continue
            order[pick], order[tried] = order[tried], column
            tried += 1
            for response in range(width):
                part[response] = 0.0
            for place in range(count):
                for response in range(width):
                    part[response] += guide[ones[place], response]
            gain = 0.0
            for response in range(width):
                gap = part[response] * size - total[response] * count
                gain += gap * gap
            gain /= count * (size - count)
            if gain > best_gain:
                best, best_gain = column, gain

        if best < 0:
            for row in node:
                leaves[row] = n_leaves
            n_leaves += 1
            continue
        middle = start
        for place in range(start, stop):
            if columns[best, rows[place]]:
                rows[place], rows[middle] = rows[middle], rows[place]
                middle += 1
        for first, last in ((middle, stop), (start, middle)):
            waiting[n_waiting, 0], waiting[n_waiting, 1] = first, last
            waiting[n_waiting, 2] = usable
            n_waiting += 1
    return leaves


@kernel
def count_shared(
    starts: np.ndarray,
    groups: np.ndarray,
    group_starts: np.ndarray,
    members: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add to `counts[a, b]` the number of groups, such as leaves, that hold both rows.

    The groups of each row, and the rows of each group, come as compressed sparse rows.
    """
    for row in range(len(starts) - 1):
        shared = counts[row]
        for group in groups[starts[row] : starts[row + 1]]:
            for other in members[group_starts[group] : group_starts[group + 1]]:
                shared[other] += 1
