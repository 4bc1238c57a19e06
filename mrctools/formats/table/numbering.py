"""The sentences of a table's context, and the mark that keeps their two numberings apart."""

from bisect import bisect_left
from functools import lru_cache

from mrctools.formats import base
from mrctools.schema import Passage
from mrctools.spans import sentence_ends
from mrctools.text.sentences import at_line_breaks

# In 0.1.0 a line break ended no sentence. Where that moves a number, the passage has this blank title.
# A fact is a title and a number, so whatever a system cites, in any layout, says which numbering it means.
BY_LINE = "\n"


@lru_cache(maxsize=8)
def _cut(text: str, chinese: bool) -> tuple[str, list[str]]:
    by_punctuation = base.passage_of("", text, chinese, deep=True).sentences
    by_line = at_line_breaks(by_punctuation)
    moved = any(new.strip() != old.strip() for new, old in zip(by_line, by_punctuation, strict=False))
    return BY_LINE if moved else "", by_line


def passage_by_line(text: str, chinese: bool) -> Passage:
    title, sentences = _cut(text, chinese)
    return Passage(title, sentences.copy())


def numbers_without_lines(passage: Passage) -> dict[int, int]:
    """Each sentence's number in 0.1.0: that of the sentence that held its last character."""
    old_ends = sentence_ends(base.passage_of("", passage.text, None, deep=True))
    return {
        number: bisect_left(old_ends, end - len(sentence) + len(sentence.rstrip()))
        for number, (sentence, end) in enumerate(zip(passage.sentences, sentence_ends(passage), strict=True))
    }
