import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrctools import Prediction
from mrctools.training.calibration import Calibration

ANSWERS = st.sampled_from(["yes", "no", "", "5000元"])


def saying(answer, confidence):
    return Prediction("1", answer, confidence=confidence)


def test_each_kind_of_answer_gets_the_mean_score_of_its_confidence():
    truth = {("yes", 0.9): 0.6, ("yes", 0.99): 0.7, ("5000元", 0.1): 0.4, ("5000元", 0.5): 0.9}
    rng = np.random.default_rng(0)
    keys = list(truth) * 3000
    calibration = Calibration.fit([saying(*key) for key in keys], [rng.random() < truth[key] for key in keys])
    assert {key: calibration.apply(saying(*key)).confidence for key in truth} == pytest.approx(
        truth, abs=0.03
    )


@given(st.lists(st.tuples(ANSWERS, st.floats(0, 1), st.floats(0, 1)), min_size=1), ANSWERS, st.floats(0, 1))
def test_a_confidence_stays_between_0_and_1_on_any_dev_file(dev, answer, confidence):
    calibration = Calibration.fit([saying(*row[:2]) for row in dev], [row[2] for row in dev])
    assert 0 <= calibration.apply(saying(answer, confidence)).confidence <= 1


def test_what_has_no_confidence_gets_none():
    assert Calibration.fit([saying("yes", None), saying(None, 0.5)], [1, 0]) is None
    assert Calibration.fit([saying("yes", 0.5)], [1]).apply(saying("yes", None)).confidence is None
