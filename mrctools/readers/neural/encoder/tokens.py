"""Text as token ids, each with the characters that it came from."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct

from mrctools.errors import InputError
from mrctools.formats.base import sample_of
from mrctools.readers.decoding import Array
from mrctools.schema import Record
from mrctools.text.words import word_offsets

_MOST_UNKNOWN = 0.4
_LONGEST_WORD = 4
# A token's mark tells how long its word is and where in the word it stands; 0 is no word.
WORD_MARKS = 1 + _LONGEST_WORD**2
_PLAIN_PUNCTUATION = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "-", "–": "-", "…": "."}


class Tokens(Struct):
    ids: Array
    marks: Array
    # Token t is text[starts[t]:ends[t]].
    starts: Array
    ends: Array


class Tokenizer:
    """A Hugging Face fast tokenizer, and the special tokens that it puts round a pair of texts."""

    def __init__(self, pretrained: Any, mark_words: bool) -> None:
        self.pretrained = pretrained
        self.mark_words = mark_words
        self.pad_id: int = pretrained.pad_token_id or 0
        pair = pretrained("a", "a", return_token_type_ids=True)
        ids, types, sides = pair["input_ids"], pair["token_type_ids"], pair.sequence_ids()
        first, second = sides.index(0), sides.index(1)
        self.before: list[int] = ids[:first]
        self.between: list[int] = ids[first + sides.count(0) : second]
        self.after: list[int] = ids[second + sides.count(1) :]
        self.context_type: int = types[second]
        self._respelling = self._find_respelling()
        # Questions on one context come together.
        self.cut = lru_cache(maxsize=64)(self._cut)

    def check_language(self, records: Sequence[Record], name: str) -> None:
        """A model that knows few of the tokens would run as usual, and answer nonsense."""
        sample = [passage.text for record in sample_of(records, 50) for passage in record.passages]
        cuts = [self.cut(text, False) for text in sample]
        ids = [token for cut in cuts for token in cut.ids.tolist()]
        if (share := ids.count(self.pretrained.unk_token_id) / max(len(ids), 1)) > _MOST_UNKNOWN:
            raise InputError(
                f"{name}: its vocabulary lacks {share:.0%} of the text's tokens. "
                "Choose a model for the data's language."
            )
        # A tokenizer with no token for the unknown leaves those characters out.
        kept = sum(int((cut.ends - cut.starts).sum()) for cut in cuts)
        if kept < (1 - _MOST_UNKNOWN) * sum(len("".join(text.split())) for text in sample):
            raise InputError(
                f"{name}: its tokenizer drops much of the text. Choose a model for the data's language."
            )

    def _find_respelling(self) -> dict[int, str]:
        """Stand-ins, a character for a character so that offsets hold, for what the vocabulary lacks.

        bert-base-chinese, as published, has no curly quotes or capitals and does not lower its input.
        """
        stand_ins = _PLAIN_PUNCTUATION | {
            c: c.lower() for c in map(chr, [*range(65, 91), *range(0xFF21, 0xFF3B)])
        }
        unknown = [self.pretrained.unk_token_id]
        encoded = self.pretrained(list(stand_ins), add_special_tokens=False)["input_ids"]
        return {ord(c): stand_ins[c] for c, ids in zip(stand_ins, encoded, strict=True) if ids == unknown}

    def _cut(self, text: str, chinese: bool) -> Tokens:
        encoded = self.pretrained(
            text.translate(self._respelling),
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )
        starts, ends = np.array(encoded["offset_mapping"], np.int32).reshape(-1, 2).T
        marks = _word_marks(text)[starts] if chinese and self.mark_words else np.zeros(len(starts), np.int8)
        return Tokens(np.array(encoded["input_ids"], np.int32), marks, starts, ends)


def _word_marks(text: str) -> Array:
    """The mark of each character. Chinese tokens are characters, and answers begin and end where words do."""
    marks = np.zeros(len(text) + 1, np.int8)
    for start, end in word_offsets(text, chinese=True):
        size = min(end - start, _LONGEST_WORD)
        first = 1 + (size - 1) * _LONGEST_WORD
        # The inner characters of a long word share one place.
        marks[start : end - 1] = [first + min(place, size - 2) for place in range(end - start - 1)]
        marks[end - 1] = first + size - 1
    return marks
