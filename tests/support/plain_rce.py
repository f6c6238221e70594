"""SVM-RCE as a plain loop over scikit-learn's KMeans and SVC."""

import numpy as np
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def plain_rce(values, fold, inner_folds, levels, max_genes=1000, seed=0):
    """The held-out accuracy at each level. `values` is samples x genes."""
    y, y_test = fold.positive[fold.train], fold.positive[fold.test]
    trained = values[fold.train]
    p = stats.ttest_ind(trained[y], trained[~y], equal_var=False).pvalue
    genes = np.argsort(p)[:max_genes]
    scaled = StandardScaler().fit(trained[:, genes]).transform(values[:, genes])
    x, x_test = scaled[fold.train], scaled[fold.test]
    accuracies = []
    for clusters, kept in zip(levels, [*levels[1:], None], strict=True):
        accuracies.append(_accuracy(x, y, x_test, y_test))
        if kept is None:
            break
        labels = KMeans(min(clusters, x.shape[1]), n_init=1, random_state=seed).fit_predict(x.T)
        scores = [_inner_score(x[:, labels == one], y, inner_folds) for one in np.unique(labels)]
        best = np.unique(labels)[np.argsort(-np.array(scores), kind="stable")[:kept]]
        x, x_test = x[:, np.isin(labels, best)], x_test[:, np.isin(labels, best)]
    return np.array(accuracies)


def _inner_score(x, y, folds):
    return np.mean([_accuracy(x[f.train], y[f.train], x[f.test], y[f.test]) for f in folds])


def _accuracy(x, y, x_test, y_test):
    return np.mean(SVC(kernel="linear").fit(x, y).predict(x_test) == y_test)
