"""The quick code against each metric's definition, written here in the plainest way."""

import re
import string
from collections import Counter
from math import sqrt
from statistics import mean

import pytest
from cases import asked, cjrc, graded, listed
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mrctools
from mrctools import InputError

TEXT = st.lists(st.sampled_from([*"甲乙丙 ,。\t", "a", "the", "The", "é", "x", "yes", "no"]), max_size=6).map(
    "".join
)
FACTS = st.sets(st.integers(0, 3)).map(lambda numbers: [["T", number] for number in numbers])


def rates(expected, given):
    common = (Counter(expected) & Counter(given)).total()
    precision, recall = (common / len(side) if common else 0 for side in (given, expected))
    return harmonic(precision, recall), precision, recall


def harmonic(precision, recall):
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def plain(text):
    text = "".join(c for c in text.lower() if c not in string.punctuation)
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", text).split())


@settings(max_examples=300)
@given(TEXT, TEXT, FACTS, FACTS, st.sampled_from(["cail2020", "hotpotqa"]))
def test_the_twelve_metrics(reference, answer, facts, cited, rules):
    expected, given = plain(reference), plain(answer)
    units = list if rules == "cail2020" else str.split
    of_answer = (expected == given, *rates(units(expected), units(given)))
    if {expected, given} & {"yes", "no"} and expected != given:
        of_answer = (0, 0, 0, 0)
    of_facts = (sorted(facts) == sorted(cited), *rates(list(map(str, facts)), list(map(str, cited))))
    if rules == "cail2020" and not facts and not cited:
        of_facts = (1, 1, 1, 1)
    em, _, precision, recall = (a * b for a, b in zip(of_answer, of_facts, strict=True))
    wanted = [*of_answer, *of_facts, em, harmonic(precision, recall), precision, recall]
    gold = [listed(1, reference, facts), listed(2, "其他")]
    result = mrctools.score(
        {"answer": {"1": answer}, "sp": {"1": cited}}, gold, format=rules, only_predicted=True
    )
    assert list(result.metrics.values())[:12] == pytest.approx([100 * value for value in wanted])


@given(
    st.lists(st.text("甲乙丙", min_size=1, max_size=4), min_size=2, max_size=4),
    st.text("甲乙丙", min_size=1, max_size=4),
)
def test_cjrc_leaves_each_reference_out_of_all_four_figures(references, answer):
    matches = [(text == answer, *rates(text, answer)) for text in references]
    bests = [max(matches[:i] + matches[i + 1 :]) for i in range(len(matches))]
    gold = cjrc(("".join(references), asked("1", *((text, -1) for text in references))))
    figures = list(mrctools.score({"1": answer}, gold).metrics.values())[:4]
    assert figures == pytest.approx([100 * mean(column) for column in zip(*bests, strict=True)])


def test_a_long_answer_is_still_a_bag():
    reference = "".join(map(chr, range(0x4E00, 0x4E00 + 150))) * 2
    answer = reference[:150][::-1] + "。"
    assert mrctools.score({"1": answer}, [listed(1, reference)]).metrics["recall"] == 50


def wilson(share, size, t):
    centre, spread = (
        share + t * t / (2 * size),
        t * sqrt(share * (1 - share) / size + t * t / (4 * size * size)),
    )
    return [100 * (centre + sign * spread) / (1 + t * t / size) for sign in (-1, 1)]


@pytest.mark.parametrize(
    ("sizes", "rights"),
    [
        ([1, 1, 3, 3, 4], [1, 1, 3, 3, 4]),
        ([1, 1, 3, 3, 4], [1, 1, 3, 2, 4]),
        ([1, 1, 3, 3, 4], [1, 1, 3, 3, 0]),
        ([4] * 5, [3, 3, 3, 3, 2]),
        ([1] * 30, [1] * 27 + [0] * 3),
        ([1] * 30, [1] * 3 + [0] * 27),
    ],
)
def test_a_thin_interval_takes_in_wilsons(sizes, rights):
    cases = [(case, number < rights[case]) for case, size in enumerate(sizes) for number in range(size)]
    gold = [listed(i, "张三", sentences=[f"第{case}案。"]) for i, (case, _) in enumerate(cases)]
    result = mrctools.score({str(i): "张三" if right else "李四" for i, (_, right) in enumerate(cases)}, gold)
    count, groups = len(cases), len(sizes)
    share, t = sum(rights) / count, stats.t.ppf(0.975, groups - 1)
    squares = sum((right - share * size) ** 2 for right, size in zip(rights, sizes, strict=True))
    variance = squares * groups / (groups - 1) / count**2
    kish = count**2 / sum(size**2 for size in sizes)
    low, high = wilson(share, min(max(share * (1 - share) / variance, kish), count) if variance else kish, t)
    reach = 100 * t * sqrt(variance)
    wanted = [max(min(low, 100 * share - reach), 0), min(max(high, 100 * share + reach), 100)]
    assert result.interval("em") == pytest.approx(wanted)


def test_groups_that_all_move_alike_get_the_sign_test():
    for count, p in ((2, 0.5), (6, 1 / 32)):
        gold, predictions = graded(count)
        change = mrctools.compare(predictions(()), predictions(range(count)), gold).metrics["em"]
        assert (change.difference, change.interval, change.p) == (100, None, p)


def test_the_range_of_the_confidence():
    gold, predictions = graded(4)
    assert [mrctools.score(predictions({0}), gold, confidence=level).level for level in (50, 0.5)] == [
        0.5,
        0.5,
    ]
    with pytest.raises(InputError, match="out of range"):
        mrctools.score(predictions({0}), gold, confidence=49)


@pytest.mark.parametrize(("reference", "answer"), [("no", "no doubt"), ("yes man", "yes")])
def test_a_closed_answer_on_either_side_gets_no_partial_credit(reference, answer):
    assert mrctools.score({"1": answer}, [listed(1, reference, question="Who?")]).metrics["f1"] == 0


def test_two_references_that_normalise_alike_both_count():
    gold = cjrc(("张三。李四", asked("1", ("张三", 0), ("张三。", 0), ("李四", 3))))
    assert mrctools.score({"1": "张 三"}, gold).metrics["em"] == 100
