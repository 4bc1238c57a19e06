"""jieba's words, to the letter, at the speed of its port rjieba.

jieba works in two steps: it finds the likeliest dictionary words, then a hidden Markov model joins the
characters that are left over. rjieba's first step is jieba's, and most of the work. Its second is not: it
keeps `2019-03-05` whole, and its rounded probabilities cut `梁梁梁梁梁` elsewhere. So jieba does that step.
"""

import re
import warnings
from functools import cache, lru_cache
from typing import Any

lazy import rjieba

# rjieba takes these rare characters for parts of words, or cannot encode them. For jieba, each is a word.
_RARE = re.compile("([\u3400-\u4dbf\u9fd6-\u9fff\ud800-\udfff\uf900-\ufaff\U00020000-\U0003ffff])")
# Two or more pieces in a row that are no longer dictionary words, each with a space before and after it.
_LEFT_OVER = re.compile(r" (?:(?:[\u4e00-\u9fd5+#&._%-]|[a-zA-Z0-9]++) ){2,}+")
# The model reads each stretch of Chinese by itself. Apart from the numbers between them, most are seen again.
# Its time grows with the square of the length, so a stretch far longer than any in real text is cut.
_BLOCKS = re.compile("[\u4e00-\u9fd5]{1,1000}|[^\u4e00-\u9fd5]+").findall
# jieba counts one word twice in its total of frequencies, and the total's last digits decide ties.
_COUNTED_TWICE = 3


def chinese_words(text: str) -> list[str]:
    cut = _dictionary().cut
    parts = _RARE.split(text)
    parts[::2] = [" ".join(cut(part, False)) for part in parts[::2]]
    return _LEFT_OVER.sub(lambda run: _joined(run[0]), f" {' '.join(parts)} ").split()


@lru_cache(maxsize=2**16)
def _joined(pieces: str) -> str:
    run = pieces.replace(" ", "")
    return pieces if _dictionary().has_word(run) else f" {' '.join(map(_markov_words, _BLOCKS(run)))} "


@lru_cache(maxsize=2**16)
def _markov_words(block: str) -> str:
    return " ".join(_markov_model().cut(block))


@cache
def _dictionary() -> Any:
    """A tokenizer of our own, which the words that a program adds to rjieba's global one do not reach."""
    tokenizer = rjieba.Jieba()
    # A space is never looked up.
    tokenizer.add_word(" ", _COUNTED_TWICE, None)
    return tokenizer


@cache
def _markov_model() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from jieba import finalseg
    return finalseg
