import click

from mrctools import Fact, Passage, Prediction, Span
from mrctools.training.question import Answered, record_of
from mrctools.views.answer import answer_text


def test_a_span_over_two_sentences_is_marked_once_and_far_sentences_are_left_out():
    record = record_of("谁？", "一，二，三，四，甲，乙，五，六，七，", ())
    prediction = Prediction(record.id, "甲，乙", [Fact("", 4), Fact("", 99)], [Span(0, 8, 11)])
    asked = Answered.of(record, prediction, [])
    assert asked.passages == [Passage("", [f"{each}，" for each in "一二三四甲乙五六七"])]
    lines = click.unstyle(answer_text(asked)).splitlines()
    assert lines[2:-2] == ["  …", "  三，", "  四，", "> 【甲，", "  乙】，", "  五，", "  六，", "  …"]
