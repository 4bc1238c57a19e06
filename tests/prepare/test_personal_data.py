"""The numbers here are made up; their check digits are worked out by the standards' own tables."""

import json

import pytest
from cases import listed
from hypothesis import given
from hypothesis import strategies as st

from mrctools.prepare.personal_data import personal_numbers


def id_card(first):
    weights = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]
    return first + "10X98765432"[sum(int(d) * w for d, w in zip(first, weights, strict=True)) % 11]


def bank_card(first):
    doubled = sum(int("0246813579"[int(d)]) for d in first[::-2]) + sum(map(int, first[-2::-2]))
    return first + str(-doubled % 10)


def in_fours(digits):
    return " ".join(digits[n : n + 4] for n in range(0, len(digits), 4))


ID, CARD, MOBILE = id_card("19999919900101001"), bank_card("620000000000000012"), "13900000000"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"身份证号{ID}。", "id-card-number"),
        ("".join(chr(ord(c) + 0xFEE0) for c in ID), "id-card-number"),
        (f"{ID[:6]} {ID[6:14]} {ID[14:]}", "id-card-number"),
        (f"卡号{CARD}的账户", "bank-card-number"),
        (in_fours(CARD), "bank-card-number"),
        (in_fours(bank_card("400000000000001")) + " 20元", "bank-card-number"),
        (f"电话：{MOBILE}，", "mobile-number"),
        ("+86 139-0000-0000", "mobile-number"),
        (f"+86{MOBILE}", "mobile-number"),
        (f"{MOBILE}元", None),
        (f"0.{MOBILE}", None),
        (f"2020{MOBILE}2020", None),
        ("139****0000", None),
        (CARD[:-1] + str((int(CARD[-1]) + 1) % 10), None),
    ],
)
def test_what_counts(text, code):
    assert list(personal_numbers(text)) == [code] * bool(code)


@given(st.integers(0, 999), st.sampled_from("0123456789Xx"))
def test_an_id_card_counts_only_with_its_check_digit(serial, last):
    right = id_card(f"19999919900101{serial:03}")
    assert list(personal_numbers(right[:-1] + last)) == ["id-card-number"] * (last.upper() == right[-1])


def test_check_counts_records_and_never_prints_a_number(cli, save):
    items = [
        listed(ID, "yes", sentences=[f"被告{ID}，电话{MOBILE}或{MOBILE}。"]),
        listed("b", "yes", question=f"{MOBILE}是谁的？", account=CARD),
        listed("c", "yes"),
    ]
    table, report = (cli("check", save("cases.json", items), *flags).output for flags in ([], ["--json"]))
    counts = {finding["code"]: finding["count"] for finding in json.loads(report)["findings"]}
    assert counts == {"id-card-number": 1, "mobile-number": 2, "bank-card-number": 1}
    assert not any(number in table + report for number in (ID, CARD, MOBILE))
