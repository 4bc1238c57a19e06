from mrctools.readers.dev_evaluator import DevEvaluator
from mrctools.readers.synthetic import loans


def test_derived_evidence_does_not_choose_the_model():
    records = loans(5)
    assert DevEvaluator(records).objective == "joint_f1"
    for record in records:
        record.evidence_source = "offset"
    assert DevEvaluator(records).objective == "f1"
