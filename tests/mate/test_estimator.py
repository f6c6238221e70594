import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import mirdist


@parametrize_with_checks([mirdist.GainRatioForest(n_estimators=20)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_is_as_accurate_as_scikit_learns_forest():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 9))
    y = np.where(x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(size=3000) / 2 > 0, "yes", "no")
    ours, theirs = (
        forest.fit(x[:400], y[:400]).score(x[400:], y[400:])
        for forest in (mirdist.GainRatioForest(), RandomForestClassifier(random_state=0))
    )
    assert ours == pytest.approx(theirs, abs=0.03)
    assert ours > 0.75
