"""Distance matrices for checking PAM."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from mirdist.kernels import pam
from mirdist.kernels.multivariate_forest import grow_tree
from mirdist.methods.modules.dissimilarity import euclidean, leaf_distance


def blobs(seed, k=8, n=240, apart=50):
    random = np.random.default_rng(seed)
    points = apart * np.eye(k)[np.arange(n) % k] + random.normal(size=(n, k))
    return cdist(points, points).astype(np.float32)


def overlapping(seed, n=400):
    return blobs(seed, n=n, apart=2)


def random_map(seed, n=400, columns=60, density=0.06):
    return (np.random.default_rng(seed).random((n, columns)) < density).astype(np.uint8)


def unguided(seed, **shape):
    return euclidean(csr_array(random_map(seed, **shape)))


def guided(seed, **shape):
    columns = random_map(seed, **shape).T.copy()
    guide = np.random.default_rng(seed).normal(size=(columns.shape[1], 5))
    num_cov = int(len(columns) ** 0.5)
    trees = [grow_tree(columns, guide, 5, num_cov, np.uint64(tree)) for tree in range(100)]
    return leaf_distance(np.array(trees))


def our_medoids(distances, k):
    medoids = pam.build(distances, k)
    pam.swap(distances, medoids)
    return medoids


def total(distances, medoids):
    return distances[medoids].min(axis=0).sum(dtype=float)
