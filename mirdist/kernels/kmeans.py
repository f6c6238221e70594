"""k-means on the inner products of the points, so that no step depends on their dimension."""

import numpy as np

from mirdist.kernels.jit import bare_kernel

_MOST_ROUNDS = 300


def kmeans(products: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Each point's cluster, by greedy k-means++ and Lloyd's rounds, as in scikit-learn.

    Clusters are numbered from 0 without gaps. There are fewer than `k` if points coincide.
    """
    if k >= len(products):
        return np.arange(len(products))
    return lloyd(products, first_centres(products, k, rng))


def first_centres(products: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    centres, draws = np.empty(k, np.int64), rng.random((k, 2 + int(np.log(k))))
    nearest = np.full(len(products), np.inf)
    return centres[: _seed(products, products.diagonal().copy(), draws, nearest, centres)]


def lloyd(products: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The clusters that grow from these points."""
    n_points, k = len(products), len(centres)
    labels, wanted = np.full((2, n_points), -1)
    sizes, norms = np.ones(k), products[centres, centres]
    _iterate(products, products[centres], sizes, norms, np.empty(n_points), wanted, labels)
    return np.unique(labels, return_inverse=True)[1]


@bare_kernel
def _seed(
    products: np.ndarray,
    squares: np.ndarray,
    draws: np.ndarray,
    nearest: np.ndarray,
    centres: np.ndarray,
) -> int:
    """Of a few points drawn by their squared distance, take the one that lowers the sum most."""
    n_points = len(products)
    best = int(draws[0, 0] * n_points)
    for centre in range(len(centres)):
        centres[centre] = best
        total = 0.0
        for point in range(n_points):
            distance = squares[best] + squares[point] - 2 * products[best, point]
            nearest[point] = min(nearest[point], max(distance, 0.0))
            total += nearest[point]
        if centre + 1 == len(centres) or total < 1e-9:
            return centre + 1
        lowest = np.inf
        for trial in range(draws.shape[1]):
            drawn, left = 0, draws[centre + 1, trial] * total - nearest[0]
            while left >= 0 and drawn < n_points - 1:
                drawn += 1
                left -= nearest[drawn]
            cost = 0.0
            for point in range(n_points):
                distance = squares[drawn] + squares[point] - 2 * products[drawn, point]
                cost += min(nearest[point], distance)
            if cost < lowest - 1e-9:
                lowest, best = cost, drawn
    return 0


@bare_kernel
def _iterate(
    products: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    norms: np.ndarray,
    nearest: np.ndarray,
    wanted: np.ndarray,
    labels: np.ndarray,
) -> None:
    """`sums[c, p]` is the product of point p with cluster c's sum, whose square is `norms[c]`."""
    k, n_points = sums.shape
    for step in range(_MOST_ROUNDS):
        for point in range(n_points):
            nearest[point] = np.inf
        for cluster in range(k):
            if sizes[cluster]:
                square, weight = norms[cluster] / sizes[cluster] ** 2, 2 / sizes[cluster]
                for point in range(n_points):
                    distance = square - weight * sums[cluster, point]
                    wanted[point] = cluster if distance < nearest[point] else wanted[point]
                    nearest[point] = min(distance, nearest[point])
            norms[cluster] = 0
            if step == 0:
                sizes[cluster] = 0
                for point in range(n_points):
                    sums[cluster, point] = 0
        moved = False
        for point in range(n_points):
            old, new = labels[point], wanted[point]
            if old != new:
                moved, labels[point] = True, new
                sizes[new] += 1
                for other in range(n_points):
                    sums[new, other] += products[point, other]
                if old >= 0:
                    sizes[old] -= 1
                    for other in range(n_points):
                        sums[old, other] -= products[point, other]
        if not moved:
            return
        for point in range(n_points):
            norms[labels[point]] += sums[labels[point], point]
