"""The numbers in an answer, as values: `1.5万`, `15,000`, `1万5` and `一万五千元` are equal."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

_DIGITS = {
    character: str(value)
    for value, characters in enumerate(
        ["零〇○", "一壹", "二两贰", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"]
    )
    for character in characters
}
_SMALL = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
_LARGE = {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_LARGE |= {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_SHARES = {"%": 100, "％": 100, "percent": 100, "‰": 1000, "‱": 10**4, "百": 100, "千": 1000, "万": 10**4}

_ARABIC = r"\d{1,60}(?:[,，]\d{3}(?![\d年])){0,9}(?:[.．]\d{1,60})?"
_SCALE = "[余多]?(?!千[克米瓦])[十百千万萬亿億]{1,3}"
_HAN = "".join(_DIGITS)
_UNIT = (
    "[元圆块角分年月日天时岁次亩米克斤吨倍级个名份件张笔台辆套间只部处户位条项棵瓶包箱枚]"
    "|人(?!民)|周岁|小时|平方|公[斤里顷]|千[克米瓦]|美元"
)
_NUMERAL = (
    f"(?:(?!千[克米瓦])[{_HAN}{''.join(_SMALL)}万萬亿億]){{1,30}}+(?:点[{_HAN}]{{1,9}}(?![十分])[万亿]?)?"
)
_NUMBER = re.compile(
    # Judgments hide names as 张x3 or 某2, and a date or an amount may follow at once.
    r"(?=[\dxX×某百千万" + _HAN + r"十拾])(?:"
    r"(?<=[^\0-\x7f])(?:[xX]++(?!(?:19|20)\d\d年)|[某×](?=\d(?!\d|[.．]\d|"
    + _UNIT
    + r"|[万千百])))(?:\d\d(?![\d.元万])|\d)"
    rf"|(?P<whole>[百千万])分之(?P<share>{_ARABIC}|{_NUMERAL})"
    rf"|(?P<figure>{_ARABIC}(?:{_SCALE}(?:零?{_ARABIC}{_SCALE}){{0,3}}(?:零?{_ARABIC})?"
    r"| (?:thousand|[mb]illion)\b)?"
    # Han numerals count only before a unit or alone, or every 张三 would hold one.
    rf"|(?=[{_HAN}十拾])(?:{_NUMERAL}(?=[余多]?(?:{_UNIT}|[%％]))|\A{_NUMERAL}(?=[。.]?\Z)))"
    rf"(?=(?: ?(?P<sign>[%％‰‱]|percent)|[余多]?(?P<unit>{_UNIT}|[号点]))?))"
)
_has_numeral = re.compile(rf"[\d{_HAN}十拾百千万]").search
_PLAIN = str.maketrans(_DIGITS | {"点": ".", "．": "."} | dict.fromkeys(",，余多 ", ""))
_TOKEN = re.compile(r"[\d.]+|[a-z]+|.")
_SAME_UNIT = {"圆": "元", "块": "元", "号": "日", "点": "时", "周岁": "岁"}
# Where one of these follows a number, no other may: 3月5日 is not 5月3日.
_PARTS_OF_A_DATE = {"年", "月", "日", "时", "分"}
# One digit after any other Han character, with no unit, ends a name such as 吕3.
_BEFORE_A_FIGURE = set("为是共第计约至到于达有了和及与或的率号")


class Number(NamedTuple):
    written: str
    value: Decimal
    unit: str

    def equals(self, other: Number) -> bool:
        units = {self.unit, other.unit}
        return self.value == other.value and not (len(units) > 1 and units <= _PARTS_OF_A_DATE)


@lru_cache(maxsize=2**16)
def numbers_in(text: str) -> tuple[Number, ...]:
    if not _has_numeral(text):
        return ()
    numbers = []
    for found in _NUMBER.finditer(text):
        whole, share, figure, sign, unit = found.groups()
        if share or sign:
            numbers.append(
                Number(found[0] + (sign or ""), _value(share or figure) / _SHARES[whole or sign], "%")
            )
        elif figure and (unit or len(figure) > 1 or not _ends_name(text, found.start())):
            numbers.append(Number(figure + (unit or ""), _value(figure), _SAME_UNIT.get(unit, unit or "")))
    return tuple(numbers)


def _ends_name(text: str, position: int) -> bool:
    before = text[position - 1] if position else ""
    return before.isalpha() and not before.isascii() and before not in _BEFORE_A_FIGURE


@lru_cache(maxsize=2**14)
def _value(written: str) -> Decimal:
    if written.isdecimal():
        return Decimal(written)
    total = section = Decimal(0)
    figure, scale, token = None, 1, ""
    for token in _TOKEN.findall(written.translate(_PLAIN)):
        if token in _SMALL:
            scale = _SMALL[token]
            section, figure = section + (figure or 1) * scale, None
        elif token in _LARGE:
            section, scale = section + (figure or 0), _LARGE[token]
            # In 一万亿 the later scale multiplies all before it; in 一亿二千万 only its own section.
            total = (total + section) * scale if total < scale else total + section * scale
            section, figure = Decimal(0), None
        else:
            figure = Decimal(token)
    if figure and len(token) == 1 and scale > 1:
        figure *= scale // 10  # 一万五 leaves out its last scale. 一万零五 has two digits there.
    return total + section + (figure or 0)


def _unmatched(expected: Sequence[Number], given: Sequence[Number]) -> tuple[list[Number], list[Number]]:
    """The expected numbers that are not given, and the given ones that were not expected."""
    # By value and unit, the positions of the given numbers that are still unmatched, the first one last.
    waiting: dict[Decimal, dict[str, list[int]]] = {}
    for position in reversed(range(len(given))):
        waiting.setdefault(given[position].value, {}).setdefault(given[position].unit, []).append(position)
    lacking, spare = [], dict(enumerate(given))
    for number in expected:
        alike = waiting.get(number.value, {}).values()
        if equal := [own for own in alike if own and number.equals(given[own[-1]])]:
            del spare[min(equal, key=itemgetter(-1)).pop()]
        else:
            lacking.append(number)
    return lacking, list(spare.values())


def _readings(answer: str) -> list[tuple[Number, ...]]:
    """A tokenizer's output has spaces inside its numbers: `4 0 万`."""
    return [numbers_in(text) for text in dict.fromkeys([answer, answer.replace(" ", "")])]


def numbers_agree(references: Sequence[str], answer: str) -> bool:
    """Whether the answer has every number of one of the references."""
    for reference in references:
        if expected := numbers_in(reference):
            for text in (answer, answer.replace(" ", "")) if " " in answer else (answer,):
                if (given := numbers_in(text)) == expected or not _unmatched(expected, given)[0]:
                    return True
    return False


def replaced_number(references: Sequence[str], answer: str) -> tuple[str, str] | None:
    """A reference's number and what stands in its place. Numbers that were only added or left out are not."""
    found = None
    for reference in filter(numbers_in, references):
        for given in _readings(answer):
            lacking, spare = _unmatched(numbers_in(reference), given)
            firsts: dict[str, Number] = {}
            for number in spare:
                firsts.setdefault(number.unit, number)
            pairs = ((a.written, b.written) for a in lacking for b in firsts.values() if _may_replace(a, b))
            if not (pair := next(pairs, None)):
                if len(lacking) < len(numbers_in(reference)):
                    return None
            else:
                found = found or pair
    return found


def _may_replace(expected: Number, given: Number) -> bool:
    units = {expected.unit, given.unit}
    return len(units) == 1 or ("" in units and not units & {"%", *_PARTS_OF_A_DATE})
