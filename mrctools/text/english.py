"""spaCy's English tokenizer and sentence cutter, set up for speed."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

lazy from spacy.language import Language
lazy from spacy.tokens import Doc

# Set by a command that runs no one else's code. In a user's own program, spaCy may need torch.
hide_torch = False
# No suffix of spaCy's is longer, but for a run of dots.
_LONGEST_SUFFIX = 16
# spaCy's time grows with the square of the length of a run of characters without a space.
LONGEST_RUN = 10_000
_TOO_LONG = re.compile(rf"(?<!\S)\S{{{LONGEST_RUN + 1},}}")


def tokenized(text: str) -> Doc:
    """spaCy's tokens. A run that is too long for it is cut into parts first."""
    tokenizer = english().tokenizer
    runs = _TOO_LONG.finditer(text) if len(text) > LONGEST_RUN else ()
    if not (cuts := [at for run in runs for at in range(run.start() + LONGEST_RUN, run.end(), LONGEST_RUN)]):
        return tokenizer(text)
    tokens = [token for start, end in pairwise([0, *cuts, len(text)]) for token in tokenizer(text[start:end])]
    return Doc(
        english().vocab, [token.text for token in tokens], [bool(token.whitespace_) for token in tokens]
    )


@cache
def english() -> Language:
    """A blank pipeline, spared the work that changes no token. It downloads nothing."""
    with _without_torch():
        from spacy import util
        from spacy.attrs import IS_PUNCT, IS_SPACE  # type: ignore[import-not-found]
        from spacy.lang.en import English
        from spacy.lang.lex_attrs import LEX_ATTRS
        from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]
        from spacy.vocab import Vocab

    rules = English.Defaults
    suffix = util.compile_suffix_regex(rules.suffixes or ()).search
    infixes = util.compile_infix_regex(rules.infixes or ()).finditer
    some_infixes = _remembered(lambda word: list(infixes(word)))
    # Each new word would also get its shape, its prefix and a dozen more that nothing here reads.
    vocabulary = Vocab(lex_attr_getters={name: LEX_ATTRS[name] for name in (IS_PUNCT, IS_SPACE)})
    tokenizer = Tokenizer(
        vocabulary,
        rules.tokenizer_exceptions,
        prefix_search=_remembered(util.compile_prefix_regex(rules.prefixes or ()).search),
        suffix_search=_remembered(lambda word: suffix(word, len(word.rstrip(".")) - _LONGEST_SUFFIX)),
        infix_finditer=lambda word: some_infixes(word) or (),
        url_match=_remembered(lambda word: "." in word and rules.url_match and rules.url_match(word)),
        max_cache_size=2**18,
    )
    # The default length guards a parser's memory, and there is no parser here.
    pipeline = English(vocabulary, max_length=2**30, create_tokenizer=lambda _: tokenizer)
    pipeline.add_pipe("sentencizer")
    return pipeline


def _remembered(rule: Callable[[str], Any]) -> Callable[[str], Any]:
    """spaCy forgets most words that it has cut, and none of its rules applies to letters alone."""
    known = lru_cache(maxsize=2**16)(lambda word: None if word.isascii() and word.isalpha() else rule(word))
    # A long run of punctuation is asked about again after each mark, and would fill the memory.
    return lambda word: known(word) if len(word) < 100 else rule(word)


@contextmanager
def _without_torch() -> Iterator[None]:
    """spaCy imports torch if it can, which takes twice as long as all the rest of it."""
    if not hide_torch or "torch" in sys.modules:
        yield
        return
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules["torch"]
