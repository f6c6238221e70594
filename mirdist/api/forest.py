"""maTE's forest as a scikit-learn classifier."""

import numbers
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from mirdist.errors import InputError
from mirdist.kernels.forest import MAX_TRAINING_SAMPLES, MAX_TREES, SortedGenes, count_votes

_SAMPLES_A_PASS = 1024  # every node carries a mask over the samples of a pass


class GainRatioForest(ClassifierMixin, BaseEstimator):
    """A two-class random forest whose splits are chosen by gain ratio.

    Each tree is grown in full on a bootstrap sample, from `floor(sqrt(n_features))` features
    drawn at each node. `fit` keeps the training data, and prediction grows just the branches
    that its samples reach; the trees are the same on every call.

    Parameters
    ----------
    n_estimators : int
        Number of trees.
    random_state : int, RandomState or None
        Seed of the bootstrap samples and of the features drawn.
    """

    classes_: np.ndarray
    values_: np.ndarray
    labels_: np.ndarray
    key_: np.uint64

    def __init__(self, n_estimators: int = 100, random_state: Any = 0) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        trees = self.n_estimators
        if not (isinstance(trees, numbers.Integral) and 1 <= int(trees) <= MAX_TREES):
            raise InputError(f"n_estimators must be from 1 to {MAX_TREES:,}, not {trees!r}.")
        self.values_, y = validate_data(self, X, y, dtype=np.float32, copy=True)
        check_classification_targets(y)
        if (kind := type_of_target(y, input_name="y")) != "binary":
            raise InputError(
                f"Only binary classification is supported. The type of the target is {kind}."
            )
        if len(y) > MAX_TRAINING_SAMPLES:
            raise InputError(f"At most {MAX_TRAINING_SAMPLES:,} samples can be fitted.")
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.key_ = check_random_state(self.random_state).randint(2**63, dtype=np.uint64)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The share of trees that vote for each of `classes_`."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, reset=False)
        starts = range(0, len(X), _SAMPLES_A_PASS)
        votes = np.concatenate([self._votes(X[at : at + _SAMPLES_A_PASS]) for at in starts])
        shares = np.column_stack([self.n_estimators - votes, votes]) / self.n_estimators
        return shares[:, : len(self.classes_)]

    def predict(self, X: Any) -> np.ndarray:
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def _votes(self, tested: np.ndarray) -> np.ndarray:
        n_train, n_features = self.values_.shape
        return count_votes(
            SortedGenes(np.vstack([self.values_, tested]).T),
            self.labels_ == 1,
            train=np.arange(n_train),
            test=n_train + np.arange(len(tested)),
            starts=np.array([0, n_features]),
            members=np.arange(n_features),
            set_keys=np.ones(1),
            key=self.key_,
            n_trees=int(self.n_estimators),
        )[0]
