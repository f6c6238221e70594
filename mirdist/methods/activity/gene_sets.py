"""Tests of target sets against all other genes, allowing for correlation (Wu and Smyth 2012)."""

import numpy as np
from scipy import sparse, special

from mirdist.methods.enrichment import hypergeometric_tail

FIXED_CORRELATION = 0.01


def mean_difference(members: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Each set's mean value minus that of the other genes. `members` is sets x genes."""
    sizes = np.diff(members.indptr)
    return (members @ values / sizes - values.mean()) * len(values) / (len(values) - sizes)


def set_statistic(
    members: sparse.csr_array, z: np.ndarray, correlation: np.ndarray | float
) -> np.ndarray:
    """The two-sample t of each set's z-scores, its variance inflated by the correlation."""
    inside = np.diff(members.indptr).astype(float)
    outside = len(z) - inside
    difference = mean_difference(members, z)
    between = difference**2 * inside * outside / len(z)
    pooled = np.maximum(z.var() * len(z) - between, 1e-12) / (len(z) - 2)
    return difference / np.sqrt(pooled * (inflation(inside, correlation) / inside + 1 / outside))


def set_p_values(members: sparse.csr_array, z: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """Two-sided, and no smaller than without the set's strongest gene.

    Otherwise one knocked-down gene would make a finding of every miRNA that targets it.
    """
    whole = set_statistic(members, z, correlation)
    sizes, starts = np.diff(members.indptr), members.indptr[:-1]
    owners = np.repeat(np.arange(len(sizes)), sizes)
    strongest_first = np.lexsort((-np.sign(whole)[owners] * z[members.indices], owners))
    others = members.copy()
    others.data[strongest_first[starts[sizes > 1]]] = 0
    others.eliminate_zeros()
    without = np.sign(whole) * set_statistic(others, z, correlation)
    return 2 * special.ndtr(-np.clip(without, 0, np.abs(whole)))


def inflation(sizes: np.ndarray, correlation: np.ndarray | float) -> np.ndarray:
    """How much a correlation within a set multiplies the variance of its mean."""
    return 1 + (sizes - 1) * correlation


def mean_correlation(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Mean correlation of a set's genes, from the sum of their unit-length residual vectors."""
    return ((sums**2).sum(axis=1) / sizes - 1) / np.where(sizes > 1, sizes - 1, np.nan)


def odds_test(
    members: sparse.csr_array, hits: np.ndarray, correlation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each set's odds of a hit over the other genes' odds, and a one-sided p-value.

    The p-value is Fisher's, with its normal deviate shrunk by the set's variance inflation.
    """
    sizes = np.diff(members.indptr)
    inside = np.rint(members @ hits.astype(float)).astype(int)
    outside = hits.sum() - inside
    odds = (inside + 0.5) / (sizes - inside + 0.5)
    other_odds = (outside + 0.5) / (len(hits) - sizes - outside + 0.5)
    exact = hypergeometric_tail(inside, len(hits), hits.sum(), sizes)
    deviate = special.ndtri(np.maximum(exact, np.finfo(float).tiny))
    of_hits = correlation * _kept_by_a_threshold((hits.sum() + 0.5) / (len(hits) + 1))
    inflated = special.ndtr(deviate / np.sqrt(inflation(sizes, of_hits)))
    return odds / other_odds, np.maximum(exact, inflated)


def _kept_by_a_threshold(share: float) -> float:
    """The part of a weak correlation between normal scores that their top `share` flags keep."""
    density = np.exp(-(special.ndtri(share) ** 2) / 2) / np.sqrt(2 * np.pi)
    return density**2 / (share * (1 - share))
