import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mrctools import Passage, Span
from mrctools.progress import Progress
from mrctools.readers.base import TrainingRun
from mrctools.readers.decoding import Decoder, Reading, best_spans, tune
from mrctools.readers.dev_evaluator import DevEvaluator
from mrctools.readers.ensemble import combine
from mrctools.readers.synthetic import loans

RECORD = replace(loans(1)[0], passages=[Passage("案情", ["赵某借款，", "共500元，", "未还。"])])
AMOUNT = Span(0, 6, 10)


def cited(prediction):
    return [fact.sentence for fact in prediction.evidence]


def reading(kinds, spans=((AMOUNT, 1.0),)):
    return Reading(kinds, list(spans), {(0, 0): 0.9, (0, 1): 0.1, (0, 2): 0.3})


def test_an_unanswerable_question_has_no_evidence():
    unsure = reading([0.1, 0.1, 0.1, 0.7])
    assert (Decoder().decode(RECORD, unsure).answer, cited(Decoder().decode(RECORD, unsure))) == ("", [])
    assert cited(Decoder(consistent=False).decode(RECORD, unsure)) == [0]


def test_a_spans_own_sentence_is_evidence():
    sure = reading([0.7, 0.1, 0.1, 0.1])
    assert (Decoder().decode(RECORD, sure).answer, cited(Decoder().decode(RECORD, sure))) == ("500元", [0, 1])
    assert cited(Decoder(consistent=False).decode(RECORD, sure)) == [0]


def test_a_model_that_was_taught_no_evidence_gives_none():
    assert Decoder(gives_evidence=False).decode(RECORD, reading([1, 0, 0, 0])).evidence is None


def test_spans_that_agree_outvote_a_likelier_one_that_stands_alone():
    split = reading([1, 0, 0, 0], [(Span(0, 0, 2), 0.4), (AMOUNT, 0.31), (Span(0, 5, 10), 0.29)])
    assert Decoder().decode(RECORD, split).answer == "500元"
    assert Decoder(consistent=False).decode(RECORD, split).answer == "赵某"


@given(st.permutations([0.1, 0.2, 0.3, 0.4]))
def test_plain_decoding_takes_the_likeliest_kind(kinds):
    answer = Decoder(consistent=False).decode(RECORD, reading(kinds, [(AMOUNT, 0.01)])).answer
    assert answer == ["500元", "yes", "no", ""][kinds.index(0.4)]


@given(
    st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9), st.integers(-1, 1)), min_size=1),
    st.integers(1, 6),
)
def test_best_spans_agree_with_trying_them_all(tokens, longest):
    start, end, regions = np.array(sorted(tokens, key=lambda token: token[2])).T
    every = [
        start[first] + end[last]
        for first in range(len(tokens))
        for last in range(first, min(first + longest, len(tokens)))
        if regions[first] == regions[last] >= 0
    ]
    found = best_spans(start, end, regions, longest, count=5)
    assert [score for _, _, score in found] == sorted(every, reverse=True)[:5]
    assert all(score == start[first] + end[last] for first, last, score in found)


def test_two_readings_blend_by_their_weights():
    first = Reading([0.8, 0.2, 0, 0], [(AMOUNT, 0.6)], {(0, 0): 0.9, (0, 1): 0.3})
    second = Reading([0.2, 0.8, 0, 0], [(Span(0, 0, 2), 0.8), (AMOUNT, 0.1)], {(0, 0): 0.5})
    both = combine(first, second, 0.5)
    assert both.kinds == pytest.approx([0.5, 0.5, 0, 0], abs=1e-9)
    assert both.spans == [(Span(0, 0, 2), 0.4), (AMOUNT, pytest.approx(0.35))]
    assert both.evidence == pytest.approx({(0, 0): 0.75, (0, 1): 0.3})
    assert combine(first, second, 0).evidence == pytest.approx(first.evidence)


def test_thresholds_are_tuned_on_dev(tmp_path):
    dev = [record for record in loans(20) if record.answer.type in ("yes", "unanswerable")]
    timid = [
        Reading([0, 0.6, 0, 0.4], [], {})
        if record.answer.type == "unanswerable"
        else Reading([0, 0.9, 0, 0.1], [], {(0, fact.sentence): 0.35 for fact in record.evidence})
        for record in dev
    ]
    evaluator = DevEvaluator(dev)
    run = TrainingRun(
        seed=0,
        scratch=tmp_path,
        shared=tmp_path,
        score=evaluator.score,
        objective=evaluator.objective,
        log=print,
        watcher=Progress(),
    )
    assert tune(Decoder(), dev, timid, run)[1]["joint_f1"] == pytest.approx(100)
    assert tune(Decoder(consistent=False), dev, timid, run)[0] == Decoder(consistent=False)
