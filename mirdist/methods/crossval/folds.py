"""The folds of a study. They depend on its labels, subjects and seed, and not on the method."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mirdist.data.study.two_classes import Study
from mirdist.methods.crossval.splits import shuffled, split
from mirdist.methods.keys import generator, key_of
from mirdist.options.mate import FoldOptions


@dataclass(frozen=True)
class Fold:
    """Samples are numbered as in the study."""

    train: np.ndarray
    test: np.ndarray
    positive: np.ndarray  # of every sample of the study
    key: np.uint64

    @property
    def samples(self) -> np.ndarray:
        return np.concatenate([self.train, self.test])


@dataclass(frozen=True)
class Protocol:
    """How a study is split and adjusted."""

    rows: np.ndarray  # the study's samples, as rows of the matrix
    positive: np.ndarray
    subjects: np.ndarray
    covariates: np.ndarray
    n_folds: int
    inner_splits: int
    test_fraction: float
    seed: int

    @classmethod
    def of(cls, study: Study, options: FoldOptions, seed: int) -> Self:
        design = study.rows, study.positive, study.subjects, study.covariates
        return cls(*design, options.folds, options.inner_splits, options.test_fraction, seed)

    def folds(self, permutation: int = 0) -> list[Fold]:
        """The folds under the real labels, or under the n-th shuffle of them."""
        positive = self.positive
        if permutation:
            rng = generator(self.seed, "shuffle", permutation)
            positive = shuffled(positive, self.subjects, rng)
        keys = [key_of(self.seed, "fold", permutation, fold) for fold in range(self.n_folds)]
        return [
            Fold(
                *split(positive, self.subjects, self.test_fraction, generator(key), 2),
                positive,
                key,
            )
            for key in keys
        ]

    def whole(self) -> Fold:
        """Every sample as training, for a final model."""
        samples = np.arange(len(self.rows))
        return Fold(samples, samples[:0], self.positive, key_of(self.seed, "whole"))

    def inner_folds(self, fold: Fold) -> list[Fold]:
        """Splits of the training part, with samples numbered by their place in it."""
        positive, subjects = fold.positive[fold.train], self.subjects[fold.train]
        rng = generator(fold.key, "inner")
        return [
            Fold(*split(positive, subjects, self.test_fraction, rng), positive, key_of(fold.key, n))
            for n in range(self.inner_splits)
        ]

    def adjusted(self, values: np.ndarray, fold: Fold) -> np.ndarray:
        """Samples x genes, less the covariates' effects as fitted on the training part.

        The fit is blind to the label. With the label in it, the errors of the fit would let a
        batch that leans toward one class pass for a signal.
        """
        if not self.covariates.shape[1]:
            return values
        terms = self.covariates - self.covariates[fold.train].mean(axis=0)
        trained = values[fold.train].astype(np.float64)
        trained -= trained.mean(axis=0)
        effects = np.linalg.pinv(terms[fold.train], rcond=1e-9) @ trained
        return (values - terms @ effects).astype(np.float32)
