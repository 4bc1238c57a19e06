"""`contains`: whether an answer holds a whole reference, or every span of one in several pieces."""

import re
from functools import lru_cache
from unicodedata import normalize

from mrctools.formats.base import Question
from mrctools.formats.registry import FORMATS
from mrctools.schema import CLOSED_TYPES
from mrctools.scoring.rules import Rules
from mrctools.scoring.spelling import type_of

# A number, a word of a script that has spaces, or one other letter.
_tokens = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_\u2e80-\U0010ffff]+|[^\W_]|‰").findall
_ARTICLES = frozenset({"a", "an", "the"})
_NUMERALS = "零一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟"
_SCALES = "十百千万亿"
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?![\d年]))")
_ends_in_scale = re.compile(f"[\\d{_NUMERALS}] [{_SCALES}]\\Z").search
_is_opening = re.compile(r"\s*(是的?|不是|否|没有)[，,。]").match


@lru_cache(maxsize=2**16)
def _spaced(text: str) -> str:
    """The tokens between single spaces, so that a substring is a run of whole tokens."""
    text = normalize("NFKC", text).lower()
    if "," in text:
        text = _THOUSANDS.sub("", text).replace(",", " ")
    tokens = text.split() if text.isascii() and text.replace(" ", "").isalpha() else _tokens(text)
    if not _ARTICLES.isdisjoint(tokens):
        tokens = [token for token in tokens if token not in _ARTICLES] or tokens
    return f" {' '.join(tokens)} "


def _at_a_glance(answer: str, reference: str) -> bool | None:
    """Whether the answer holds the reference, where that shows without cutting them into tokens."""
    if reference.isascii() and answer.isascii():
        answer = answer.lower()
        for word in reference.lower().split():
            if word not in answer and word.isalpha() and word not in _ARTICLES:
                return False
        return None
    first, last = reference[:1], reference[-1:]
    starts_han, ends_han = "\u4e00" <= first <= "\u9fff", "\u4e00" <= last <= "\u9fff"
    lacking = first if starts_han and first not in answer else last if ends_han and last not in answer else ""
    if lacking and lacking not in normalize("NFKC", answer):
        return False
    if starts_han and ends_han and first not in _NUMERALS and last not in _SCALES and reference in answer:
        return True
    return None


def _holds(answer: str, reference: str) -> bool:
    if (is_held := _at_a_glance(answer, reference)) is not None:
        return is_held
    whole, part = _spaced(answer), _spaced(reference)
    start = whole.find(part) if part.strip() else -1
    while start >= 0:
        before, after = whole[start - 1 : start], whole[start + len(part) : start + len(part) + 1]
        # 一万五千元 does not hold 五千元, nor does 5000万 hold 5000.
        starts_late = part[1] in _NUMERALS and before != "" and (before in _NUMERALS or before.isdigit())
        starts_late |= part[1].isdigit() and bool(_ends_in_scale(whole[max(start - 3, 0) : start]))
        ends_early = (part[-2].isdigit() or part[-2] in _SCALES) and after != "" and after in _SCALES + "‰"
        if not starts_late and not ends_early:
            return True
        start = whole.find(part, start + 1)
    return False


def _pieces(question: Question) -> list[list[str]] | None:
    format = FORMATS.get(question.dataset)
    if format and format.separator:
        return [list(filter(None, format.separator.split(text))) for text in question.references or ()]
    return question.pieces


def holds_a_piece(question: Question, answer: str) -> bool:
    return any(_holds(answer, piece) for own in _pieces(question) or () if len(own) > 1 for piece in own)


def contains(rules: Rules, question: Question, answer: str | None) -> float:
    references = question.references or []
    if answer is None or answer in references:
        return 0.0 if answer is None else 1.0
    if question.type in CLOSED_TYPES:
        if type_of(answer, question) == question.type:
            return 1.0
        if question.type == "unanswerable":
            # "The cause is unknown" is an answer, and every text holds the empty one.
            references = [text for text in references if type_of(text, question) != "unanswerable"]
        elif opening := _is_opening(answer):
            return float((opening[1][0] == "是") == (question.type == "yes"))
    for reference in set(references) if len(references) > 1 else references:
        if _holds(answer, reference):
            return 1.0
    if (pieces := _pieces(question)) and any(own and all(_holds(answer, p) for p in own) for own in pieces):
        return 1.0
    # The rules make `U.S.` equal to `US`. They also make 1.5 equal to 15, which must not count.
    plain = rules.normalise(answer)
    for reference in references:
        if rules.normalise(reference) == plain:
            return float(plain.replace(" ", "").isalpha())
    return 0.0
