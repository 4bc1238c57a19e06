"""The settings of `lexical`."""

from typing import Annotated

from msgspec import Meta, Struct


class LexicalSettings(Struct, forbid_unknown_fields=True):
    max_passages: Annotated[int, Meta(ge=1)] = 3
    # The answer is sought in this many of the likeliest sentences.
    sentences: Annotated[int, Meta(ge=1)] = 5
    max_answer_words: Annotated[int, Meta(ge=1)] = 20
    # scikit-learn's C: the smaller, the stronger the regularisation.
    c: Annotated[float, Meta(gt=0, le=1e6)] = 0.2
