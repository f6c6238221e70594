import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mirdist
from mirdist.data.expression.opening import open_expression
from mirdist.data.study.two_classes import two_class_study
from mirdist.methods.crossval.folds import Protocol
from mirdist.methods.rce.elimination import levels_from
from mirdist.options.rce import RceOptions
from tests.support.runs import assert_same_tables, run_mate, small_study

QUICK = {"label": "class", "positive": "case", "folds": 8, "clusters": 12, "max_genes": 100}


def run_rce(study, **options):
    given = {"data": study.expression, "samples": study.samples, "quiet": True}
    return mirdist.rce(**given | QUICK | options)


@pytest.fixture(scope="module")
def study():
    return small_study()


@pytest.fixture(scope="module")
def result(study):
    return run_rce(study)


def test_levels_end_with_two_clusters_and_one():
    paper = levels_from(100, 0.1)
    assert list(paper[:4]) == [100, 90, 81, 72]
    assert (paper >= 2).sum() == 27  # as in the maTE paper
    assert list(levels_from(10, 0.9)) == [10, 2, 1]
    assert list(levels_from(1, 0.1)) == [2, 1]


def test_planted_genes_last_longest(study, result):
    planted = study.targets.loc[study.targets["mirna"] == study.planted[0], "gene"]
    is_planted, frequency = result.genes["gene"].isin(planted), result.genes["frequency"]
    assert is_planted[0]
    assert frequency[is_planted].min() > frequency[~is_planted].quantile(0.75)
    assert result.summary().startswith("The classes case and control differ")
    assert "last 2 gene clusters" in result.summary()


def test_frequency_is_the_share_of_fold_levels(result):
    assert result.genes["frequency"].sum() == pytest.approx(result.folds["n_genes"].mean())
    sizes = result.folds.pivot(index="fold", columns="top", values="n_genes")
    assert (sizes[12] == 100).all()
    assert (np.diff(sizes) > 0).all()


def test_the_folds_are_mates(study, result):
    tested = [
        one.predictions.query("top == 2")[["fold", "sample"]].reset_index(drop=True)
        for one in (result, run_mate(study, null_sets=0))
    ]
    pd.testing.assert_frame_equal(*tested)


def test_the_first_level_equals_scikit_learn_fitted_on_the_training_part(study, result):
    options = RceOptions(study.expression, samples=study.samples, **QUICK)
    design = two_class_study(open_expression(options.data, options), options)
    fold, values = Protocol.of(design, options, 0).folds()[3], study.expression.to_numpy().T
    x, y = values[fold.train], fold.positive[fold.train]
    genes = np.argsort(stats.ttest_ind(x[y], x[~y], equal_var=False).pvalue)[:100]
    model = make_pipeline(StandardScaler(), SVC(kernel="linear")).fit(x[:, genes], y)
    ours = result.predictions.query("fold == 3 and top == 12")["probability"]
    expected = expit(model.decision_function(values[fold.test][:, genes]))
    np.testing.assert_allclose(ours, expected, atol=2e-3)


def test_held_out_samples_have_no_say_at_any_level(study, result):
    first = result.predictions.query("fold == 0")
    kept, *others = first["sample"].unique()
    changed = study.expression.copy()
    changed[others] = changed[others].to_numpy()[::-1]
    again = run_rce(study, data=changed, subject="none").predictions.query("fold == 0")
    pd.testing.assert_frame_equal(*(one[one["sample"] == kept] for one in (first, again)))


def test_order_and_workers_change_nothing(study, result):
    assert_same_tables(result, run_rce(study, data=study.expression.iloc[::-1, ::-1], workers=1))


def test_noise_is_not_called_a_difference():
    assert "were not shown to differ" in run_rce(small_study(shift=0), folds=20).summary()


def test_fewer_genes_than_clusters_and_a_constant_one(study):
    values = study.expression.iloc[:5].copy()
    values.iloc[0] = 8.0
    found = run_rce(study, data=values, scale="log")
    assert list(found.performance["top"]) == [1, 2, 3, 4, 5]
    assert list(found.performance["n_genes"]) == [1, 2, 3, 4, 4]
