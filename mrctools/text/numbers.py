"""The numbers in an answer, as values: `1.5万`, `15,000` and `一万五千元` are equal."""

import re
from decimal import Decimal
from functools import lru_cache

_DIGITS = {
    character: str(value)
    for value, characters in enumerate(
        ["零〇○", "一壹", "二两贰", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"]
    )
    for character in characters
}
_SMALL = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
_LARGE = {
    "万": 10**4,
    "萬": 10**4,
    "亿": 10**8,
    "億": 10**8,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
}

_ARABIC = r"\d{1,60}(?:[,，]\d{3}(?!\d)){0,9}(?:[.．]\d{1,60})?"
_SCALE = "[余多]?[十百千万萬亿億]{1,3}"
_HAN = "".join(_DIGITS)
# Han numerals count only before a unit, or every 张三 would hold one.
_UNIT = (
    "[余多]?(?:[元圆块角分年月日天时岁次亩米克斤吨倍级%％个名份件张笔台辆套间只部处户位条项棵瓶包箱枚]"
    "|人(?!民)|周岁|小时|平方|公[斤里顷]|美元)"
)
_NUMERAL = f"[{_HAN}{''.join(_SMALL)}万萬亿億]{{1,30}}+(?:点[{_HAN}]{{1,9}}[万亿]?)?"
_NUMBER = re.compile(
    rf"(?=[\d{_HAN}十拾])(?:{_ARABIC}"
    rf"(?:{_SCALE}(?:{_ARABIC}(?:{_SCALE})?){{0,3}}| (?:thousand|[mb]illion)\b)?"
    rf"|{_NUMERAL}(?={_UNIT})|(?<=百分之){_NUMERAL}|\A{_NUMERAL}\Z)"
)
_PLAIN = str.maketrans(_DIGITS | {"点": ".", "．": "."} | dict.fromkeys(",，余多 ", ""))
_TOKEN = re.compile(r"[\d.]+|[a-z]+|.")

has_number = _NUMBER.search


def numbers_in(text: str) -> list[Decimal]:
    return list(map(_value, _NUMBER.findall(text)))


@lru_cache(maxsize=2**14)
def _value(written: str) -> Decimal:
    if written.isdecimal():
        return Decimal(written)
    total = section = Decimal(0)
    figure = None
    for token in _TOKEN.findall(written.translate(_PLAIN)):
        if token in _SMALL:
            section, figure = section + (1 if figure is None or not figure else figure) * _SMALL[token], None
        elif token in _LARGE:
            section, scale = section + (figure or 0), _LARGE[token]
            # In 一万亿 the later scale multiplies all before it; in 一亿二千万 only its own section.
            total = (total + section) * scale if total < scale else total + section * scale
            section, figure = Decimal(0), None
        else:
            figure = Decimal(token)
    return total + section + (figure or 0)
