"""spaCy's English tokenizer and sentence cutter, set up for speed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language

# Set by a command that runs no one else's code. In a user's own program, spaCy may need torch.
hide_torch = False


@cache
def english() -> "Language":
    """A blank pipeline, which downloads nothing."""
    with _without_torch():
        import spacy
        from spacy.attrs import IS_PUNCT, IS_SPACE

    pipeline = spacy.blank("en")
    pipeline.add_pipe("sentencizer")
    # The default limit guards a parser's memory, and there is no parser here.
    pipeline.max_length = 2**30
    # The usual 10,000 entries are full after a few hundred passages.
    pipeline.tokenizer.max_cache_size = 2**18
    # Each new word would get its shape, its prefix and a dozen more that nothing here reads.
    getters = pipeline.vocab.lex_attr_getters
    pipeline.vocab.lex_attr_getters = {name: getters[name] for name in (IS_PUNCT, IS_SPACE)}
    return pipeline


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
