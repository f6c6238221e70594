"""One fold of SVM-RCE: cluster the genes, score the clusters, drop the worst, and again."""

import math

import numpy as np
from scipy.special import expit

from mirdist.kernels.kmeans import kmeans
from mirdist.kernels.svm import decisions
from mirdist.methods.crossval.folds import Fold, Protocol
from mirdist.methods.keys import generator

HEADLINE_CLUSTERS = 2
_DECIMALS = 12  # equal means of unequal terms must tie


def levels_from(clusters: int, drop_fraction: float) -> np.ndarray:
    """How many clusters are left at each level. It always ends with 2 and 1."""
    levels = [max(clusters, HEADLINE_CLUSTERS)]
    while levels[-1] > HEADLINE_CLUSTERS:
        dropped = math.ceil(levels[-1] * drop_fraction - 1e-9)
        levels.append(max(levels[-1] - dropped, HEADLINE_CLUSTERS))
    return np.array([*levels, 1])


def standardised(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Genes x samples, with mean 0 and variance 1 over the training samples."""
    values = values.astype(np.float64)
    trained = np.ascontiguousarray(values[:, train])
    spread = trained.std(axis=1, keepdims=True)
    return (values - trained.mean(axis=1, keepdims=True)) / np.where(spread > 1e-9, spread, 1)


def held_out(scaled: np.ndarray, fold: Fold) -> np.ndarray:
    """For each test sample, the logistic of the decision of an SVM on all these genes."""
    one_set = np.array([0, len(scaled)]), np.arange(len(scaled))
    return expit(decisions(scaled, *one_set, fold.train, fold.positive[fold.train], fold.test)[0])


def eliminate(
    protocol: Protocol, levels: np.ndarray, values: np.ndarray, item: tuple[Fold, np.ndarray]
) -> dict[str, np.ndarray]:
    """`probabilities` is levels x test samples; `survived` counts the levels that hold each gene.

    `values` is samples x genes, of which the item names those that passed the fold's filter.
    """
    fold, genes = item
    probabilities = np.full((len(levels), len(fold.test)), np.nan)
    survived = np.zeros(len(genes), np.int64)
    scaled = standardised(protocol.adjusted(values[:, genes], fold).T, fold.train)
    trained = np.ascontiguousarray(scaled[:, fold.train])
    products, inner_folds = trained @ trained.T, protocol.inner_folds(fold)
    alive = np.arange(len(genes))
    for level, clusters in enumerate(levels if len(genes) else ()):
        survived[alive] += 1
        probabilities[level] = held_out(scaled[alive], fold)
        if clusters > 1:
            labels = kmeans(products, clusters, generator(fold.key, "clusters", clusters))
            best = _best_first(trained[alive], labels, inner_folds)[: levels[level + 1]]
            stays = np.isin(labels, best)
            alive, products = alive[stays], products[stays].compress(stays, axis=1)
    return {"probabilities": probabilities, "survived": survived}


def _best_first(trained: np.ndarray, labels: np.ndarray, inner_folds: list[Fold]) -> np.ndarray:
    """The clusters by inner accuracy, then by Brier score, then in the random order of seeding."""
    sets = np.cumsum([0, *np.bincount(labels)]), np.argsort(labels, kind="stable")
    accuracy, brier = np.zeros((2, labels.max() + 1))
    for inner in inner_folds:
        found = decisions(trained, *sets, inner.train, inner.positive[inner.train], inner.test)
        truth = inner.positive[inner.test]
        accuracy += ((found > 0) == truth).mean(axis=1)
        brier += ((expit(found) - truth) ** 2).mean(axis=1)
    return np.lexsort((brier.round(_DECIMALS), -accuracy.round(_DECIMALS)))


def seconds_a_fold(protocol: Protocol, levels: np.ndarray) -> float:
    n_train = 2 * min(protocol.positive.sum(), (~protocol.positive).sum())
    return float(0.03 + 5e-9 * n_train**2 * levels.sum() * protocol.inner_splits)
