"""Cutting a text into pieces that join back to it, character for character."""

import re
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language

# Stored sentence numbers depend on this rule. A comma between a digit and exactly three digits does not cut.
_CLAUSE_END = re.compile(r"(?<=[，。；！？,;!?])(?!(?<=\d[，,])\d{3}(?!\d))")


def is_chinese(text: str) -> bool:
    """Whether the text holds a Han character."""
    if "\u3400" <= text[:1] <= "\u9fff":
        return True
    return not text.isascii() and any(
        "\u3400" <= c <= "\u9fff" or "\U00020000" <= c <= "\U000323af" for c in text
    )


def clauses(text: str) -> list[str]:
    return list(filter(None, _CLAUSE_END.split(text)))


def english_sentences(text: str) -> list[str]:
    starts = [sentence.start_char for sentence in english()(text).sents]
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)]) if end > start]


def sentences(text: str, chinese: bool) -> list[str]:
    return clauses(text) if chinese else english_sentences(text)


@cache
def english() -> "Language":
    """A blank spaCy pipeline, which downloads nothing."""
    import spacy

    pipeline = spacy.blank("en")
    pipeline.add_pipe("sentencizer")
    # The default limit guards a parser's memory, and there is no parser here.
    pipeline.max_length = 2**30
    return pipeline
