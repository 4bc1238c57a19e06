from collections import Counter
from decimal import Decimal

import pytest
from cases import asked, cjrc, listed
from hypothesis import given
from hypothesis import strategies as st

import mrctools
from mrctools.scoring import contains
from mrctools.scoring.rules import RULES, is_never_blank
from mrctools.text.numbers import numbers_in
from mrctools.text.rouge import prefix_subsequences

TABLE = [
    ("人民币五千元", "五千元", (0, 0.667), (0, 0.667), (0, 0)),
    ("张三", "张 三", (1, 1), (0, 0.8), (0, 0)),
    ("张三", "张三张三", (0, 0.667), (0, 0.667), (0, 0)),
    ("《合同法》", "合同法", (1, 1), (0, 0.75), (0, 0)),
    ("1.5万元", "15万元", (1, 1), (1, 1), (1, 1)),
    ("1200元", "2100元", (0, 1), (0, 1), (0, 0)),
    ("5000元", "５０００元", (0, 0.2), (0, 0.2), (0, 0)),
    ("NO", "unknown", (0, 0.444), (0, 0), (0, 0)),
    ("The The", "The The", (1, 1), (1, 0), (1, 0)),
]


def figures(result, *metrics):
    return tuple(round(result.metrics[metric] / 100, 3) for metric in metrics)


@pytest.mark.parametrize(("gold", "answer", "by_cjrc", "by_cail2020", "by_hotpotqa"), TABLE)
def test_the_three_main_rule_sets(gold, answer, by_cjrc, by_cail2020, by_hotpotqa):
    official = {"answer": {"1": answer}, "sp": {}}
    nested = cjrc((gold, asked("1", (gold, 0))))
    assert figures(mrctools.score([{"id": "1", "answer": answer}], nested), "em", "f1") == by_cjrc
    assert figures(mrctools.score(official, [listed(1, gold)]), "em", "f1") == by_cail2020
    assert figures(mrctools.score(official, [listed(1, gold)], format="hotpotqa"), "em", "f1") == by_hotpotqa
    assert figures(mrctools.score(official, [listed(1, gold)], rules="cjrc"), "em", "f1") == by_cjrc


@pytest.mark.parametrize(("question", "expected"), [("谁？", (1, 1)), ("Who?", (1, 0))])
def test_two_empty_sets_of_facts(question, expected):
    result = mrctools.score({"answer": {"1": "x"}, "sp": {"1": []}}, [listed(1, "x", [], question=question)])
    assert figures(result, "sp_em", "sp_f1") == expected


def test_a_missing_part_scores_nothing_even_without_gold_facts_and_the_other_still_counts():
    gold = [listed(1, "unknown", []), listed(2, "unknown", [])]
    result = mrctools.score({"answer": {"1": "unknown"}, "sp": {"2": []}}, gold)
    assert figures(result, "em", "sp_em", "joint_em") == (0.5, 0.5, 0)


def test_cjrc_leaves_one_reference_out():
    gold = cjrc(("张三和李四", asked("1", ("张三", 0), ("李四", 3), ("李四", 3))))
    assert figures(mrctools.score({"1": "张三"}, gold), "em", "f1") == (0.667, 0.667)
    assert figures(mrctools.score({"1": "李四"}, gold), "em", "f1") == (1, 1)
    assert figures(mrctools.human(gold), "em") == (0.667,)


def test_cjrc_drops_numerals_that_are_neither_letters_nor_digits():
    assert RULES["cjrc"].normalise("二〇½_A²") == "二a²"


def test_squad_2_drops_references_that_normalise_to_nothing():
    assert RULES["squad2"].answer([".", "mill"], "")[0] == 0
    assert RULES["squad"].answer([".", "mill"], "")[:2] == (1, 0)


TEXTS = st.text("张三元 ab1.，", max_size=8)


@given(st.lists(TEXTS, min_size=2, max_size=4), TEXTS)
def test_leaving_one_out_equals_its_definition(references, answer):
    def f1(reference):
        a, b = (Counter(c for c in text if c.isalnum()) for text in (reference, answer))
        return 2 * (a & b).total() / (a.total() + b.total()) if a or b else 1

    folds = [max(map(f1, references[:i] + references[i + 1 :])) for i in range(len(references))]
    assert RULES["cjrc"].answer(references, answer)[1] == pytest.approx(sum(folds) / len(folds))


@given(TEXTS, TEXTS)
def test_common_subsequences_equal_the_full_table(reference, text):
    row, lengths = [0] * (len(reference) + 1), []
    for character in text:
        above, row = row, [0]
        for i, other in enumerate(reference):
            row.append(above[i] + 1 if character == other else max(row[i], above[i + 1]))
        lengths.append(row[-1])
    assert list(prefix_subsequences(reference, text)) == lengths


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1.5万元", [15000]),
        ("15，000.00元", [15000]),
        ("１５０００元", [15000]),
        ("一万五千元", [15000]),
        ("1万5000元", [15000]),
        ("壹万零伍拾圆", [10050]),
        ("一亿二千万元", [120_000_000]),
        ("3万余元", [30000]),
        ("二〇三一年十月", [2031, 10]),
        ("2031年03月2日", [2031, 3, 2]),
        ("2.5 million", [2_500_000]),
        ("两万", [20000]),
        ("百分之十二", [Decimal("0.12")]),
        ("三部手机", [3]),
        ("张三在一审中", []),
    ],
)
def test_numbers_are_read_as_values(text, numbers):
    assert [number.value for number in numbers_in(text)] == numbers


@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
@given(st.text("an the.-_，《1bZ张½ \t", max_size=8))
def test_a_lasting_character_survives_all_rules(rules, text):
    assert rules.normalise(text).strip() or not is_never_blank(text)


PIECES = st.lists(st.sampled_from([*"张人⼈五万15,. ，aB", "the", "元"]), max_size=4).map("".join)


@given(PIECES, PIECES, PIECES, PIECES)
def test_a_glance_decides_as_the_tokens_do(before, shared, after, more):
    answer, reference = before + shared + after, shared + more
    quick = contains._holds(answer, reference)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(contains, "_at_a_glance", lambda *_: None)
        assert contains._holds(answer, reference) == quick
