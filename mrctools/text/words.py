"""Words: jieba's for Chinese, spaCy's for English. Punctuation counts, white space does not."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import filterfalse
from typing import Any

from mrctools.text.sentences import clauses, english

_NOT_LETTERS = re.compile(r"[\W_]+")


def letters(text: str) -> str:
    """The letters and digits alone, in lower case and in their usual width."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text)).lower()


def words(text: str, chinese: bool) -> list[str]:
    if chinese:
        # jieba never joins across punctuation, so a clause can be cut once for all the questions on it.
        return [word for clause in clauses(text) for word in _clause_words(clause)]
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
    return tuple(token.text for token in english().tokenizer(text) if not token.is_space)


@lru_cache(maxsize=2**15)
def _clause_words(clause: str) -> tuple[str, ...]:
    return tuple(filterfalse(str.isspace, _jieba().cut(clause)))


@cache
def _jieba() -> Any:
    """A tokenizer of our own, which the words that a program adds to jieba's global one do not reach."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba

    tokenizer = jieba.Tokenizer()
    # `initialize` would log, and unmarshal a cache that anyone can write in the shared temporary folder.
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer
