"""Words: jieba's for Chinese, spaCy's for English. Punctuation counts, white space does not."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse

from mrctools.text.english import english, tokenized
lazy from mrctools.text.chinese import chinese_words

_NOT_LETTERS = re.compile(r"[\W_]+")


def letters(text: str) -> str:
    """The letters and digits alone, in lower case and in their usual width."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text)).lower()


def words(text: str, chinese: bool) -> list[str]:
    if chinese:
        return chinese_words(text)
    return list(_english_words(text))


def word_offsets(text: str, chinese: bool) -> Iterator[tuple[int, int]]:
    """The start and the exclusive end of each word."""
    end = 0
    for word in words(text, chinese):
        start = text.index(word, end)
        end = start + len(word)
        yield start, end


@lru_cache(maxsize=16)
def lower_words(sentences: tuple[str, ...], chinese: bool) -> list[list[str]]:
    """Each sentence's words in lower case. The questions on one passage share the result."""
    return [words(sentence.lower(), chinese) for sentence in sentences]


# Small, since its texts can be whole passages: enough for the trials on one record.
@lru_cache(maxsize=2**8)
def _english_words(text: str) -> tuple[str, ...]:
    tokens = tokenized(text).to_array("ORTH").tolist()
    return tuple(filterfalse(str.isspace, map(_english_text, tokens)))


@lru_cache(maxsize=2**17)
def _english_text(code: int) -> str:
    return english().vocab.strings[code]
