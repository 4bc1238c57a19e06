"""Logistic regression on scipy's Newton solver. With its import, scikit-learn takes twice as long."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from mrctools.readers.decoding import Array, sigmoid

# The length of the gradient of the mean loss, at which the fit stops.
_TOLERANCE = 2e-6
# The log odds of a label that every row has.
_CERTAIN = 20.0


class Regression:
    """Rows of features, dense or sparse. The last column is of ones, so the intercept is regularised too."""

    def __init__(self, table: Any, c: float) -> None:
        self._table, self._c = table, c
        # Most of the time goes on the curvature, which only steers the search and so can be rough.
        self._rough = table.astype(np.float32)

    def fit(self, labels: Array) -> Array:
        """The weights that minimise `c` times the summed log loss, plus half of their own squares."""
        weights = np.zeros(self._table.shape[1])
        if labels.all() or not labels.any():
            weights[-1] = _CERTAIN if labels.any() else -_CERTAIN
            return weights
        weights[-1] = np.log(labels.mean() / (1 - labels.mean()))
        measured_at, curvature = weights, np.zeros(0, np.float32)

        def loss(at: Array) -> tuple[float, Array]:
            nonlocal measured_at, curvature
            logits = self._table @ at
            predicted = sigmoid(logits)
            measured_at, curvature = at.copy(), (self._c * predicted * (1 - predicted)).astype(np.float32)
            total = self._c * np.logaddexp(0, np.where(labels, -logits, logits)).sum() + at @ at / 2
            return total, self._c * (predicted - labels) @ self._table + at

        def hessian_times(at: Array, direction: Array) -> Any:
            if not np.array_equal(at, measured_at):
                loss(at)
            return (curvature * (self._rough @ direction.astype(np.float32))) @ self._rough + direction

        limits = {"gtol": _TOLERANCE * self._c * len(labels), "maxiter": 100}
        found = minimize(loss, weights, method="trust-ncg", jac=True, hessp=hessian_times, options=limits)
        return np.asarray(found.x)
