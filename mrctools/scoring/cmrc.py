"""How CMRC 2018's script cuts and compares answers."""

import re
from functools import lru_cache

lazy from nltk.tokenize import word_tokenize

_HAN_OR_OTHER = re.compile("([\u4e00-\u9fa5]+)|([^\u4e00-\u9fa5]+)")
# NLTK takes seconds to import, so it gets only contractions and other rare forms. A test holds the
# patterns below to its words.
_needs_nltk = re.compile(r"'(?![ )]|\Z)|,,|cannot|gimme|gonna|gotta|lemme|wanna", re.IGNORECASE).search
_OPENING_QUOTE = re.compile(r'\A"|(?<=\A")"|(?<=[ (\[{<«‘„])"')
_LAST_PERIOD = re.compile(r'(?<=[^.])\.(?=[\])}>"\'» ]*+\s*\Z)')
_STANDS_ALONE = re.compile(r"\.{2,}|,(?!\d)|[';@#$%&?!()\[\]{}<>«»‘„\u2012-\u2015]")


@lru_cache(maxsize=2**14)
def tokens(text: str) -> list[str]:
    """Each Han character, and NLTK's words for what stands between them."""
    found: list[str] = []
    for han, other in _HAN_OR_OTHER.findall(text):
        found += han or _words(other)
    return found


def _words(text: str) -> list[str]:
    if _needs_nltk(text):
        return list(word_tokenize(text, preserve_line=True))
    text = _LAST_PERIOD.sub(" . ", _OPENING_QUOTE.sub(" `` ", text))
    return _STANDS_ALONE.sub(r" \g<0> ", text).replace('"', " '' ").split()


def longest_run(reference: list[str], prediction: list[str]) -> int:
    """The most tokens in a row that the two share."""
    codes: dict[str, str] = {}
    first, second = (
        "".join([codes.setdefault(token, chr(len(codes))) for token in side])
        for side in (reference, prediction)
    )
    longest = 0
    for start in range(len(first)):
        while start + longest < len(first) and first[start : start + longest + 1] in second:
            longest += 1
    return longest
