"""The built-in slices that rules read off a question. They are rules, not annotation, and miss some."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cache

from msgspec import Struct

from mrctools.formats.base import Question
from mrctools.schema import ANNOTATED

# In the order in which they are tried.
_ASKS = {
    "why": r"为什么|为何|原因|因何|因什么|缘[由故]|理由|\bwhy\b",
    "when": r"何时|什么时[候间]|哪一?[年天月日]|几[月点]|(?:时间|日期)(?:是|为|分别)|(?:时间|日期)[？?]?$"
    r"|^when\b|\bwhen (?:was|were|did|does|do|is|are|will)\b|\bwhen\?"
    r"|\b(?:what|which) (?:year|date|day|month|century)\b",
    "how_much": r"多少|金额|数额|几(?![乎])|多[久长大重远高]"
    r"|\bhow (?:much|many|long|old|far|large|tall)\b",
    "who": r"谁|何人|哪[些个位]?人|什么人|^who(?:m|se)?\b|\bwhom?\?"
    r"|\b(?:to|by|with|for) whom\b|, who (?:is|was)\b",
    "where": r"哪里|哪儿|何[处地]|[在从]哪|什么地[方点]|地点"
    r"|\bwhere (?:was|were|did|does|do|is|are)\b|^where\b|\bwhere\?",
    "yes_no": r"是否|有无|[能可]否|有没有|是不是|吗"
    r"|^(?:is|are|was|were|do|does|did|can|has|have|will)\b(?!.* or )",
}
_ABOUT_ORDER = (
    r"先后|顺序|[早晚先]于|更[早晚]|最[早晚先后初]|首[先次]|第[一二三]次|之[前后]|以[前后]|[前后]还是"
    r"|\b(?:first|earlier|earliest|later|latest|before|after|older|younger|more recent(?:ly)?)\b"
)
_COMPARING_NUMBERS = (
    r"[大小多少高低长短]于|超[过出]|不足|不少于|[更较最][多少大小高低长短贵]|相[等同]|一样[多大长]|达到"
    r"|\b(?:(?:more|less|fewer) (?!recent)|larger|smaller|higher|lower|longer|shorter|taller|greater|bigger)"
)
_LENGTHS = (512, 1024, 4096)
_LENGTH_NAMES = ("1-512", "513-1024", "1025-4096", "4097+")
_EVIDENCE_NAMES = ("0", "1", "2", "3", "4+")


class SliceRule(Struct, frozen=True):
    # None for a question that is in none of the values.
    value_of: Callable[[Question], str | None]
    values: tuple[str, ...]


@cache
def _search(pattern: str) -> Callable[[str], object]:
    """Compiled on first use, since most scorings show none of these slices."""
    return re.compile(pattern).search


def _asks(question: Question) -> str:
    text = question.text.strip().lower()
    # "Was it known who paid?" asks for yes or no, whatever else it holds.
    if "是否" in text:
        return "yes_no"
    for kind, pattern in _ASKS.items():
        if _search(pattern)(text):
            return kind
    return "other"


def _context_length(question: Question) -> str | None:
    length = len(question.context_text()) if question.context_length is None else question.context_length
    return _LENGTH_NAMES[bisect_left(_LENGTHS, length)] if length else None


def _evidence_sentences(question: Question) -> str | None:
    if question.facts is None or question.evidence_source != ANNOTATED:
        return None
    return _EVIDENCE_NAMES[min(len(question.facts), len(_EVIDENCE_NAMES) - 1)]


def _whether(pattern: str) -> SliceRule:
    return SliceRule(lambda q: "asked" if _search(pattern)(q.text.lower()) else "other", ("asked", "other"))


SLICE_RULES = {
    "asks": SliceRule(_asks, ("who", "when", "where", "how_much", "why", "yes_no", "other")),
    "context_length": SliceRule(_context_length, _LENGTH_NAMES),
    "evidence_sentences": SliceRule(_evidence_sentences, _EVIDENCE_NAMES),
    "event_order": _whether(_ABOUT_ORDER),
    "number_comparison": _whether(_COMPARING_NUMBERS),
}
GOLD_PASSAGES = "gold_passages"
_BUILT_IN = {"dataset", "answer_type", GOLD_PASSAGES, *SLICE_RULES}


def own_name(name: str) -> str:
    """What a user's column is called as a slice, so that it never takes a built-in one's place."""
    return f"own_{name}" if name.removeprefix("own_") in _BUILT_IN else name
