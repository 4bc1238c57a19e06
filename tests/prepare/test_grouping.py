"""Which questions stay together."""

import random
from itertools import combinations

import pytest
from cases import asked, cjrc, listed
from hypothesis import given
from hypothesis import strategies as st

import mrctools
from mrctools.prepare.split.grouping import groups_of, leaked
from mrctools.prepare.split.near_duplicates import overlap


def text(seed, length=300):
    return "".join(random.Random(seed).choices([chr(0x4E00 + n) for n in range(500)], k=length))


def item(id, context, question=None):
    return listed(id, "yes", sentences=[context], question=question or f"第{id}问？")


def hotpot(id, passages, facts=(("0", 0),), question="Who built the harbour?"):
    context = [
        [str(n), [f"The passage numbered {n} tells of {text(n, 9).encode().hex()}.", " It ends."]]
        for n in passages
    ]
    return listed(id, "yes", facts, question=question) | {"context": context}


def articles(*titles, start=0):
    def paragraph(n):
        return {"context": text(n), "qas": [asked(str(n), (text(n)[:3], 0), question=f"第{n}问？")]}

    numbers = iter(range(start, 1000))
    return {
        "data": [{"title": t, "paragraphs": [paragraph(next(numbers)) for _ in range(3)]} for t in titles]
    }


def count_groups(data):
    return len(set(groups_of(mrctools.load(data))[0]))


CLAUSES = [text(n, 9) for n in range(30)]
SPACED = hotpot("b", range(4), question="Is it old?")
SPACED["context"] = [[title, [f" {s} " for s in sentences]] for title, sentences in SPACED["context"][::-1]]
TOGETHER = {
    "the first 75%": (item("a", text(0)), item("b", text(0)[:225]), "near-duplicate"),
    "a quotation": (item("a", text(0)), item("b", text(1, 2000) + text(0) + text(2)), "near-duplicate"),
    "other names": (
        item("a", "张三".join(CLAUSES[n] * 3 for n in range(9))),
        item("b", "张某".join(CLAUSES[n] * 3 for n in range(9))),
        "near-duplicate",
    ),
    "commas as spaces": (item("a", "，".join(CLAUSES)), item("b", " ".join(CLAUSES)), "near-duplicate"),
    "other widths": (item("a", "Ａ１２号"), item("b", "a12号。"), "near-duplicate"),
    "spaces around sentences": (hotpot("a", range(4)), SPACED, "near-duplicate"),
    "retrieved passages": (hotpot("a", range(4)), hotpot("b", range(3, 7)), "same-question"),
    "a retrieval that missed": (hotpot("a", range(4)), hotpot("b", range(4, 8)), "same-question"),
    "two windows": (
        item("a", text(0)[:200], "被告是谁？"),
        item("b", text(0)[100:], "被告是谁?"),
        "same-question",
    ),
}


@pytest.mark.parametrize(("first", "second", "code"), TOGETHER.values(), ids=TOGETHER)
def test_case_53_split_check_and_the_training_guard_agree(first, second, code):
    pair = [mrctools.convert([each]).records for each in (first, second)]
    others = mrctools.load([item(n, text(n)) for n in range(100, 106)])
    result = mrctools.split(pair[0] + pair[1] + others)
    assert result.largest_group == 2
    assert any({"a", "b"} <= {record.id for record in part.records} for part in result.parts.values())
    (leak,) = [finding for finding in mrctools.check(pair).findings if finding.other]
    assert (leak.code, leak.severity, "split --keep" in leak.remedy) == (code, "error", True)
    assert leaked(pair[1] + others, pair[0]) == [True] + [False] * 6


APART = {
    "one question": [item(n, text(n) + text("end", 60), "被告是谁？") for n in range(2)],
    "two windows, two questions": [item(0, text(0)[:200]), item(1, text(0)[100:])],
    "a very short passage": [item(0, text(0)[:20]), item(1, text(0)), item(2, text(2) + text(0)[:20])],
    "a stock passage": [
        item("stock", text("end", 80)),
        *(item(n, text(n) + text("end", 80)) for n in range(6)),
    ],
    "one template": [
        item(n, text("a") + text(n, 25) + text("b") + text(-n - 1, 25), "被告是谁？") for n in range(60)
    ],
    "shared passages, other questions": [
        hotpot(n, [0, 1, 2, n + 3], question=f"Is it {n}?") for n in range(3)
    ],
    "no passages": [listed(n, "yes", ()) | {"context": []} for n in range(3)],
}


@pytest.mark.parametrize("items", APART.values(), ids=APART)
def test_unrelated_cases_are_not_chained(items):
    assert count_groups(items) == len(items)


def test_a_series_of_suits_with_one_text_is_one_group():
    series = [item(n, text("a") + text(n, 3) + text("b")) for n in range(40)]
    assert count_groups(series + [item(n, text(n)) for n in range(100, 200)]) == 101


@pytest.mark.parametrize("count", [6, 45])
def test_a_judgment_stays_with_the_many_appeals_that_quote_it(count):
    appeals = [item(n, text(n, 400) + text("first")) for n in range(count)]
    others = [item(n, text(n)) for n in range(100, 200)]
    assert count_groups([item("first", text("first")), *appeals, *others]) == 101


def test_the_paragraphs_of_a_document_stay_together():
    assert count_groups(articles("甲", "乙", " ", "")) == 2 + 6
    assert count_groups(articles("唯一")) == 3
    findings = mrctools.check([articles("甲", "乙"), articles("乙", "丙", start=50)]).findings
    assert [(finding.code, finding.count) for finding in findings] == [("same-document", 3)]
    assert mrctools.check([articles("唯一"), articles("唯一", start=50)]).passed


def test_files_of_one_document_each_stay_divisible_when_they_are_pooled():
    pooled = mrctools.convert([articles("第一批"), articles("第二批", start=50)]).records
    assert mrctools.check([part.records for part in mrctools.split(pooled).parts.values()]).passed


def test_intervals_on_a_source_file_keep_their_groups():
    assert mrctools.score({"0": "x"}, articles("甲", "乙")).groups == 6
    assert (
        mrctools.score(
            {"0": "x"}, cjrc((text(0), asked("0")), (text(0)[:250], asked("1", ("YES", -1))))
        ).groups
        == 2
    )


def covered(shorter, longer):
    starts = [s for s in range(len(shorter) - 11) if shorter[s : s + 12] in longer]
    return len({start + n for start in starts for n in range(12)}) / len(shorter)


@given(
    st.lists(
        st.tuples(
            st.integers(0, 1),
            st.integers(0, 90),
            st.integers(130, 240),
            st.sets(st.integers(0, 239), max_size=4),
        ),
        min_size=2,
        max_size=5,
    )
)
def test_the_groups_are_those_of_comparing_every_pair(edits):
    texts = {
        "".join("某" if n in changed else c for n, c in enumerate(text(base, 240)))[start:end]
        for base, start, end, changed in edits
    }
    texts = sorted(texts, key=lambda each: (-len(each), each))
    expected = list(range(len(texts)))
    for longer, shorter in combinations(range(len(texts)), 2):
        share = covered(texts[shorter], texts[longer])
        assert overlap(texts[shorter], texts[longer]).total == share
        if share >= 0.8:
            expected = [expected[longer] if group == expected[shorter] else group for group in expected]
    (found,) = groups_of(mrctools.load([item(n, each) for n, each in enumerate(texts)]))
    assert list(map(found.index, found)) == list(map(expected.index, expected))
