"""From a reader's own confidence to the F1 that its answer can expect: Platt scaling, fitted on dev."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace
lazy import numpy as np
lazy from scipy.optimize import minimize

from mrctools.schema import Prediction
lazy from mrctools.readers.decoding import sigmoid

_KINDS = {"yes": "yes", "no": "no", "": "unanswerable"}
_EDGE = 1e-4
# How hard each weight is pulled to where it changes nothing. It matters only for a small dev file.
_PRIOR = 1.0


class Calibration(Struct, forbid_unknown_fields=True):
    """A logistic curve over the confidence's logit. Each kind of answer has its own slope and intercept."""

    weights: dict[str, float]

    @classmethod
    def fit(cls, predictions: Sequence[Prediction], scores: Sequence[float]) -> Calibration | None:
        """`scores` run from 0 to 1. None if the reader gives no confidence."""
        pairs = [
            (row, score) for each, score in zip(predictions, scores, strict=True) if (row := _features(each))
        ]
        if not pairs:
            return None
        names = sorted({name for row, _ in pairs for name in row})
        table = np.array([[row.get(name, 0.0) for name in names] for row, _ in pairs])
        targets = np.array([score for _, score in pairs])
        unchanged = np.array([float(name == "slope") for name in names])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logits, moved = table @ weights, weights - unchanged
            errors = sigmoid(logits) - targets
            value = (np.logaddexp(0, logits) - targets * logits).sum() + _PRIOR * moved @ moved / 2
            return value, table.T @ errors + _PRIOR * moved

        found = minimize(loss, unchanged, jac=True).x
        return cls(dict(zip(names, found.round(6).tolist(), strict=True)))

    def apply(self, prediction: Prediction) -> Prediction:
        if not (row := _features(prediction)):
            return prediction
        logit = sum(self.weights.get(name, 0.0) * value for name, value in row.items())
        return replace(prediction, confidence=round((1 + math.tanh(logit / 2)) / 2, 4))


def _features(prediction: Prediction) -> dict[str, float]:
    if prediction.confidence is None or prediction.answer is None:
        return {}
    probability = min(max(prediction.confidence, _EDGE), 1 - _EDGE)
    logit, kind = math.log(probability / (1 - probability)), _KINDS.get(prediction.answer, "text")
    return {"slope": logit, "intercept": 1.0, f"{kind} slope": logit, f"{kind} intercept": 1.0}
