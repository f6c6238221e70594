import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from mirdist.methods.crossval.folds import Fold, Protocol
from mirdist.methods.crossval.gene_filter import p_values, strongest, welch
from mirdist.methods.crossval.metrics import accuracy_interval, metrics
from mirdist.methods.crossval.splits import FEWEST_SUBJECTS, shuffled, smallest_p
from mirdist.methods.statistics import benjamini_hochberg, places

seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def protocol(positive, subjects=None, covariates=None, n_folds=3, fraction=0.2):
    n = len(positive)
    subjects = np.arange(n) if subjects is None else np.unique(subjects, return_inverse=True)[1]
    covariates = np.zeros((n, 0)) if covariates is None else covariates
    return Protocol(np.arange(n), np.array(positive), subjects, covariates, n_folds, 5, fraction, 0)


@seeded
@given(
    samples=st.lists(st.tuples(st.booleans(), st.integers(0, 25)), min_size=6, max_size=80),
    fraction=st.sampled_from([0.05, 0.2, 0.5]),
)
def test_every_split_is_balanced_and_keeps_subjects_whole(samples, fraction):
    study = protocol(*map(np.array, zip(*samples, strict=True)), fraction=fraction)
    sides = study.positive, ~study.positive
    assume(min(len(set(study.subjects[side])) for side in sides) >= FEWEST_SUBJECTS)
    for outer in study.folds():
        inner = [(one, study.subjects[outer.train]) for one in study.inner_folds(outer)]
        for fold, subjects in [(outer, study.subjects), *inner]:
            assert not set(subjects[fold.train]) & set(subjects[fold.test])
            assert fold.positive[fold.train].mean() == fold.positive[fold.test].mean() == 0.5


def test_folds_under_sample_then_split_80_20_and_use_every_sample():
    folds = protocol(np.arange(101) < 60, n_folds=200).folds()
    assert {(len(fold.train), len(fold.test)) for fold in folds} == {(66, 16)}
    tested = np.bincount(np.concatenate([fold.test for fold in folds]))
    assert stats.chisquare(tested[:60]).pvalue > 0.001 < stats.chisquare(tested[60:]).pvalue


def test_shuffles_respect_subjects_and_smallest_p_counts_them():
    subjects = np.array([0, 0, 1, 1, 2, 2, 3, 4, 5, 5])
    positive = np.array([1, 0, 0, 1, 1, 1, 0, 1, 0, 0], bool)
    rng = np.random.default_rng(0)
    seen = {tuple(shuffled(positive, subjects, rng)) for _ in range(2000)}
    assert all(s[0] != s[1] and s[2] != s[3] and s[4] == s[5] and s[8] == s[9] for s in seen)
    assert smallest_p(positive, subjects) == 2 / len(seen)


@pytest.mark.parametrize(
    "threshold, most, shift", list(itertools.product([1e-250, 0.05, 1], [1, 40, 5000], [0, 1, 1e4]))
)
def test_filter_equals_scipys_welch_test(threshold, most, shift):
    rng = np.random.default_rng(1)
    positive = np.arange(14) < 6
    values = rng.normal(size=(14, 900)) * rng.lognormal(size=(2, 900))[positive * 1]
    values = (values + shift * positive[:, None] * rng.random(900)).astype(np.float32)
    _, t, freedom = welch(values, protocol(positive).whole())
    exact = values.astype(float)
    expected = stats.ttest_ind(exact[positive], exact[~positive], equal_var=False).pvalue
    np.testing.assert_allclose(p_values(t, freedom), expected, rtol=1e-8)
    best = np.argsort(expected)[:most]
    assert set(strongest(t, freedom, threshold, most)) == set(best[expected[best] <= threshold])


def test_a_constant_gene_fails_the_filter_and_a_perfect_one_passes():
    positive = np.arange(8) < 4
    values = np.c_[np.full(8, 0.1), positive * 0.3, positive * 0.7].astype(np.float32)
    _, t, freedom = welch(values, protocol(positive).whole())
    assert list(strongest(t, freedom, 1.0, 10)) == [1, 2]
    assert list(strongest(t, freedom, 0.05, 1)) == [1]


def test_covariates_are_fitted_on_the_training_part_alone():
    rng = np.random.default_rng(2)
    batch = (np.arange(40) % 4 < 2)[:, None] * 1.0
    study = protocol(np.arange(40) % 2 == 0, covariates=batch)
    fold = study.folds()[0]
    values = (rng.normal(size=(40, 5)) + 9 * batch).astype(np.float32)
    adjusted = study.adjusted(values, fold)
    in_batch = batch[fold.train, 0] == 1
    trained = adjusted[fold.train]
    np.testing.assert_allclose(trained[in_batch].mean(0), trained[~in_batch].mean(0), atol=1e-5)
    values[fold.test] += 100
    moved = study.adjusted(values, fold) - adjusted
    np.testing.assert_allclose(moved[fold.test], 100, atol=1e-4)
    assert not moved[fold.train].any()


def test_metrics_equal_scikit_learns():
    rng = np.random.default_rng(3)
    truth, models = rng.random(30) < 0.4, rng.random((5, 30)).round(1)
    for model, found in zip(models, metrics(models, truth), strict=True):
        called = model > 0.5
        expected = [
            sk.accuracy_score(truth, called),
            sk.recall_score(truth, called),
            sk.recall_score(~truth, ~called),
            sk.roc_auc_score(truth, model),
            sk.f1_score(truth, called),
            sk.cohen_kappa_score(truth, called),
        ]
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_interval_is_nadeau_bengio_and_never_a_point():
    folds = [Fold(np.arange(80), np.arange(80, 100), np.arange(100) % 2 == 0, 0)] * 50
    accuracies = np.c_[np.random.default_rng(4).normal(0.7, 0.1, 50), np.ones(50)]
    low, high = accuracy_interval(accuracies, folds, np.arange(100))
    error = np.sqrt((1 / 50 + 20 / 80) * accuracies[:, 0].var(ddof=1))
    expected = stats.t.interval(0.95, 49, accuracies[:, 0].mean(), error)
    np.testing.assert_allclose([low[0], high[0]], expected)
    assert low[1] == pytest.approx(stats.binomtest(100, 100).proportion_ci().low, abs=0.01)
    assert high[1] == 1


def test_bh_and_places_equal_scipys():
    p = np.random.default_rng(5).random(200).round(2) ** 3
    np.testing.assert_allclose(benjamini_hochberg(p), stats.false_discovery_control(p))
    np.testing.assert_array_equal(places(p), stats.rankdata(p, "min"))
    np.testing.assert_array_equal(benjamini_hochberg([0.01, np.nan]), [0.01, np.nan])
