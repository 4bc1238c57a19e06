import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrctools.text.numbers import numbers_in
from mrctools.text.replies import parse_reply


@pytest.mark.parametrize(
    "reply",
    [
        "答案是5000元。",
        "被告出具了借条，理由如上。\n答案：5000元",
        "**答案：** 5000元",
        "**答案**：**5000元**。",
        "<answer>5000元</answer>",
        r"所以是 $\boxed{5000元}$",
        r"\boxed{\text{5000元}}",
        '{"answer": "5000元"}',
        '好的：\n```json\n{"reason": {"a": 1}, "Answer": "5000元"}\n```',
        "5000元<eoa>\n",
        "<think>答案：3000元</think>\n5000元",
        "最终答案：\n5000元\n\n以上。",
        "答案：5000元\n理由：借条写明。",
        "答案：5000元（理由：借条写明）",
        "答：“5000元”",
        "### 答案\n5000元",
        "Final Answer: The final answer is 5000元. I hope it is correct.",
        "答案：5000元\n解释：这个答案是根据第二句得出的。",
        "答案是5000元。\n请核对答案是否正确。",
        "{'answer': '5000元'}",
        "[答案]5000元<eoa>",
    ],
)
def test_the_final_answer_is_found(reply):
    assert parse_reply(reply).answer == "5000元"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The answer is Paris.", "Paris"),
        ("The answer is St. Louis.", "St. Louis"),
        ("是的，属实。", "yes"),
        ("Yes, it is.", "yes"),
        ("没有。", "no"),
        ("文中未提及。", ""),
        ("Not mentioned in the passage.", ""),
        ('{"answer": null}', ""),
        ('{"answer": 1200.50}', "1200.50"),
        ("", ""),
        ("...", "..."),
        ("答案：张**", "张**"),
        ('{"answer": "5000', None),
        ('{"answer": "先起诉，再执行。"}', "先起诉，再执行。"),
        ("<think>也许", None),
        ("也许</think> ", None),
        *(
            (same, same)
            for same in ["没有约定利息", "不是，是李某", "No Doubt", "Yesterday", "《合同法》", "答辩状"]
        ),
    ],
)
def test_only_a_whole_spelling_is_replaced(reply, answer):
    assert parse_reply(reply).answer == answer


@pytest.mark.parametrize(
    ("reply", "citations"),
    [
        ("答案：张三\n证据：1, 3-4", [1, 3, 4]),
        ("Evidence: sentences [2] and [5]\nAnswer: 张三", [2, 5]),
        ("答案：张三\n证据：无", []),
        ('{"answer": "张三", "evidence": [0, "张三借款"]}', [0, "张三借款"]),
        ("答案：张三", None),
    ],
)
def test_citations_are_found(reply, citations):
    parsed = parse_reply(reply)
    assert (parsed.answer, parsed.citations) == ("张三", citations)


def test_a_pattern_takes_its_last_match():
    pattern = re.compile(r"\[\[(.+?)\]\]")
    assert parse_reply("[[甲]]不对，应为[[乙]]。", pattern).answer == "乙"
    unmatched = parse_reply("答案：丙", pattern)
    assert (unmatched.answer, unmatched.matched) == ("丙", False)


PIECES = [
    "答案",
    "：",
    "是",
    "{",
    "}",
    '"answer":',
    "<answer>",
    "<think>",
    "</think>",
    "\\boxed{",
    "*",
    "\n",
    " ",
]
PIECES += ["1", ",", ".", "万", "x", "张", "一", "分之", "%", "证据：", "-", "点", "零", "²", "百"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_parsed(text):
    assert len(parse_reply(text).answer or "") <= max(len(text), 3)
    assert all(number.value >= 0 for number in numbers_in(text))


@pytest.mark.parametrize("piece", PIECES)
def test_time_grows_with_the_length(piece):
    started = time.process_time()
    for text in (piece * 30_000, f"答案：{piece * 30_000}证据：{piece * 30_000}"):
        parse_reply(text)
        numbers_in(text)
    assert time.process_time() - started < 2
