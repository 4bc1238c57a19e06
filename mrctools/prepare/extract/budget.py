"""How much a record may keep, and how length is counted."""

import re
from typing import NamedTuple

from msgspec import Struct

from mrctools.errors import InputError, choose
from mrctools.schema import Passage, Record
from mrctools.text.words import words

UNITS = {"char": "character", "word": "word"}
PAPER_WORDS = 500
READER_TOKENS = 512
_SPECIAL_TOKENS = 3
_FEWEST_CHARACTERS = 128
_COURTS_WORDS = re.compile("本院认为|审理查明|[判裁][决定]如下")


def is_judgment(record: Record) -> bool:
    """Chinese text is taken for one, unless it is in paragraphs, as web pages are, and is not a court's."""
    if not any(passage.paragraphs for passage in record.passages):
        return record.chinese
    return record.chinese and all(_COURTS_WORDS.search(passage.text) for passage in record.passages)


class LengthCounter(NamedTuple):
    unit: str
    chinese: bool

    def length(self, text: str) -> int:
        return len(text if self.unit == "char" else words(text, self.chinese))

    def fits(self, text: str, room: int) -> bool:
        # No text has more words than characters, so a short one need not wait for a tokenizer.
        return len(text) <= room or self.length(text) <= room

    def prefix(self, text: str, room: int) -> int:
        """The number of characters in the first `room` units."""
        if self.unit == "char":
            return min(room, len(text))
        end = 0
        for word in words(text, self.chinese)[:room]:
            end = text.index(word, end) + len(word)
        return end


class Budget(Struct, frozen=True):
    """A null length or unit is chosen for each record; null `max_passages` keeps them all."""

    max_length: int | None = None
    unit: str | None = None
    max_passages: int | None = None

    def __post_init__(self) -> None:
        for flag, value in (("--max-length", self.max_length), ("--max-passages", self.max_passages)):
            if value is not None and (not hasattr(value, "__index__") or value < 1):
                raise InputError(f"{flag} is {value!r}. Give a whole number, 1 or more.")
        if self.unit is not None:
            choose("unit", self.unit, UNITS)

    def counter(self, record: Record) -> LengthCounter:
        """Judgments are counted in characters, as Chinese encoders read them, and the rest in words."""
        return LengthCounter(self.unit or ("char" if is_judgment(record) else "word"), record.chinese)

    def limit(self, record: Record, passage: Passage) -> int:
        """The room for the passage's text."""
        counter = self.counter(record)
        if self.max_length is None and counter.unit == "char":
            beside = _SPECIAL_TOKENS + len(record.question) + len(passage.title)
            return max(READER_TOKENS - beside, _FEWEST_CHARACTERS)
        # The paper reads a document's title as its start.
        title = counter.length(passage.title) if passage.paragraphs else 0
        return max((self.max_length or PAPER_WORDS) - title, 0)
