import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

from mrctools.readers.lexical.hashing import COLUMNS, HashedRows, hashed
from mrctools.readers.lexical.regression import Regression

WEIGHTS = np.random.default_rng(0).normal(size=COLUMNS + 1)


@given(st.lists(st.lists(st.text(max_size=6), min_size=1, max_size=5), min_size=1, max_size=5))
def test_features_get_the_columns_that_saved_models_learned(rows):
    expected = FeatureHasher(COLUMNS, input_type="string").transform(rows) @ WEIGHTS[:-1]
    ours = HashedRows(list(map(hashed, rows)))
    assert ours @ WEIGHTS == pytest.approx(expected)
    used, table = ours.with_ones()
    assert table @ WEIGHTS[used] == pytest.approx(expected + WEIGHTS[-1])


@pytest.mark.parametrize("c", [1e-3, 0.2, 10, 1e6])
def test_the_regression_finds_scikit_learns_weights(c):
    random = np.random.default_rng(0)
    table = np.column_stack([random.normal(size=(300, 8)), np.ones(300)])
    labels = table @ random.normal(size=9) > random.logistic(size=300)
    peer = LogisticRegression(solver="newton-cg", fit_intercept=False, tol=1e-9)
    peer.fit(table, labels, sample_weight=np.full(300, c))
    assert Regression(table, c).fit(labels) == pytest.approx(peer.coef_[0], abs=1e-3)
