"""Cutting a text into pieces that join back to it, character for character."""

import re
from itertools import accumulate, pairwise

from mrctools.text.english import english, tokenized

# Stored sentence numbers depend on this rule. A comma between a digit and exactly three digits does not cut.
_CLAUSE_END = re.compile(r"(?<=[，。；！？,;!?])(?!(?<=\d[，,])\d{3}(?!\d))")

_LINE_END = re.compile(r"[\n\r\v\f\x85\u2028\u2029]+(?:[^\S\n\r]*+[\n\r]+)*")


def clauses(text: str) -> list[str]:
    return list(filter(None, _CLAUSE_END.split(text)))


def english_sentences(text: str) -> list[str]:
    starts = [sentence.start_char for sentence in english()(tokenized(text)).sents]
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)]) if end > start]


def sentences(text: str, chinese: bool) -> list[str]:
    return clauses(text) if chinese else english_sentences(text)


def at_line_breaks(pieces: list[str]) -> list[str]:
    """The pieces, cut after each line break too. Breaks and blank lines stay with the text before."""
    text = "".join(pieces)
    breaks = list(_LINE_END.finditer(text))
    if not breaks:
        return pieces
    starts: list[int] = []
    cuts = {0, *accumulate(map(len, pieces))} - {at for found in breaks for at in range(*found.span())}
    for start, end in pairwise(sorted({0, len(text), *cuts, *(found.end() for found in breaks)})):
        if not text[start:end].isspace():
            starts.append(start)
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])]


def sentences_by_line(text: str, chinese: bool) -> list[str]:
    """For whole judgments, where a heading, a judge's name or a date ends with its line alone."""
    return at_line_breaks(sentences(text, chinese))
