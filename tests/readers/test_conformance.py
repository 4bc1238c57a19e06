import pickle
import random

import numpy as np
import pytest
from plugins import Untrained, Yes

from mrctools import Fact, Prediction, Span
from mrctools.readers.conformance import check_reader
from mrctools.readers.synthetic import loans


def predicting(make):
    return {"predict": lambda self, records: [make(record) for record in records]}


@pytest.mark.parametrize(
    ("methods", "rule"),
    [
        ({"predict": lambda self, records: []}, "one Prediction a record"),
        (predicting(lambda record: Prediction(record.id, 5)), "one Prediction a record"),
        (predicting(lambda record: Prediction(record.id, str(random.random()))), "same seed"),
        (predicting(lambda record: Prediction(record.id, "x", None, [Span(0, 0, 1)])), "spell the answer"),
        (predicting(lambda record: Prediction(record.id, "", [Fact("案情", 999)])), "sentences that exist"),
        ({"fit": lambda self, train, dev, run: train.pop()}, "must not change"),
        ({"save": lambda self, folder: (folder / "w").write_bytes(pickle.dumps([1]))}, "no pickle"),
        ({"save": lambda self, folder: np.savez(folder / "w", w=np.array([{}]))}, "no pickle"),
        (
            {
                "load": lambda self, folder: setattr(
                    self, "predict", lambda records: [Prediction(r.id, "") for r in records]
                )
            },
            "reloaded",
        ),
    ],
)
def test_the_conformance_check_names_the_broken_rule(methods, rule):
    with pytest.raises(AssertionError, match=rule):
        check_reader(type("Faulty", (Yes,), methods), train=loans(5))


def test_a_reader_that_needs_no_training_conforms():
    assert check_reader(Untrained)["em"] == 20


def test_a_reader_that_saves_must_load():
    with pytest.raises(AssertionError, match="has no fit, load"):
        check_reader(type("Half", (Untrained,), {"save": print}))
