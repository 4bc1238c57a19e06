import pytest

import mrctools
from mrctools.readers.conformance import check_reader
from mrctools.readers.synthetic import loans

pytestmark = pytest.mark.usefixtures("task")


def test_lexical_conforms_and_learns():
    assert check_reader("lexical", {"c": 10}, loans(200))["joint_f1"] > 85


def test_lexical_on_cail2020(data):
    parts = mrctools.split(data / "cail2020" / "train.json").parts
    mrctools.train(parts["train"].records, parts["dev"].records, "model", reader="lexical")
    test = parts["test"].records
    assert mrctools.score(mrctools.predict("model", test).predictions, test).metrics["joint_f1"] >= 25
