import pytest
from tiny import LIGHT

import mrctools
from mrctools.readers.conformance import check_reader
from mrctools.readers.synthetic import loans

pytestmark = pytest.mark.usefixtures("task")
BLENDED = LIGHT | {"lexical_weight": 0.5}


@pytest.mark.parametrize(
    ("name", "changes"),
    [("fetsf", {}), ("fetsf", BLENDED), ("baseline", {}), ("baseline", {"transformer": True})],
)
def test_neural_readers_conform(quick, name, changes):
    assert check_reader(name, quick | changes, loans(20))["joint_f1"] is not None


@pytest.mark.parametrize(("name", "changes"), [("fetsf", {}), ("fetsf", LIGHT), ("baseline", {})])
def test_neural_readers_learn(quick, name, changes):
    settings = quick | changes | {"epochs": 3}
    trained = mrctools.train(loans(600), "dev.jsonl", "model", reader=name, preset="gpu", settings=settings)
    assert trained.models[0].manifest.dev_scores["joint_f1"] > 85
