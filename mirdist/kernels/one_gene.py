"""Forests on one gene, where a fully grown tree answers with the nearest in-bag value."""

import numpy as np

from mirdist.kernels.jit import bare_kernel
from mirdist.kernels.lanes import row
from mirdist.kernels.trees import leaf_is_positive


@bare_kernel
def vote_by_neighbours(
    ranks: np.ndarray,
    distinct: np.ndarray,
    n_distinct: np.ndarray,
    tested: np.ndarray,
    n_tests: int,
    forests: np.ndarray,
    genes: np.ndarray,
    weights: np.ndarray,
    leaves: np.ndarray,
    answers: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Fill `votes[forests[i]]` from `genes[i]`, all trees at once.

    `leaves` (2 * ranks x trees) and `answers` (trees) are scratch space.
    """
    n_samples, n_trees = weights.shape
    unanswered = 2
    for which in range(len(forests)):
        gene = genes[which]
        values, n_values, answer = row(distinct, gene), n_distinct[gene], row(answers, 0)
        for cell in range(2 * n_values * n_trees):
            row(leaves, 0)[cell] = 0
        for sample in range(n_samples):
            rank, weight = ranks[gene, sample], row(weights, sample)
            positive, negative = row(leaves, 2 * rank), row(leaves, 2 * rank + 1)
            for tree in range(n_trees):
                positive[tree] += max(weight[tree], 0)
                negative[tree] += max(-weight[tree], 0)

        for test in range(n_tests):
            value = tested[gene, test]
            upper, span = 0, n_values
            while span:  # the first rank at or above the value
                half = span // 2
                if values[upper + half] < value:
                    upper, half = upper + half + 1, span - half - 1
                span = half
            lower, n_open, n_positive = upper - 1, n_trees, 0
            for tree in range(n_trees):
                answer[tree] = unanswered
            while n_open:
                if upper == n_values or (
                    lower >= 0
                    and value <= (np.float64(values[lower]) + np.float64(values[upper])) / 2
                ):
                    rank, lower = lower, lower - 1
                else:
                    rank, upper = upper, upper + 1
                positive, negative = row(leaves, 2 * rank), row(leaves, 2 * rank + 1)
                n_open = n_positive = 0
                for tree in range(n_trees):
                    answers_now = (answer[tree] == unanswered) & (
                        positive[tree] + negative[tree] > 0
                    )
                    leaf = leaf_is_positive(positive[tree], negative[tree], tree)
                    given = leaf if answers_now else answer[tree]
                    answer[tree] = given
                    n_open += given >> 1
                    n_positive += given & 1
            votes[forests[which], test] = n_positive
