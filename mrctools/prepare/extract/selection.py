"""Spending a budget on an extractor's preferences. Nothing here can see a label."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from mrctools.prepare.extract.budget import Budget, LengthCounter
from mrctools.prepare.extract.extractor import Extractor, Preference
from mrctools.schema import Record


class Selector:
    """One extractor's view of one record. It ranks once, however many budgets are tried."""

    def __init__(self, extractor: Extractor, record: Record) -> None:
        self._extractor = extractor
        self._record = record.unlabelled()
        self._preferences: dict[int, Preference] = {}

    def select(self, budget: Budget) -> list[list[str]]:
        """For each passage, what is left of each sentence: all of it, its start, or nothing."""
        passages = self._record.passages
        kept = {number for number, passage in enumerate(passages) if any(passage.sentences)}
        if budget.max_passages is not None and len(kept) > budget.max_passages:
            kept = set(islice(filter(kept.__contains__, self._passage_order), budget.max_passages))
        return [
            self._shorten(number, budget) if number in kept else [""] * len(passage.sentences)
            for number, passage in enumerate(passages)
        ]

    @cached_property
    def _passage_order(self) -> Sequence[int]:
        return self._extractor.passages(self._record)

    def _shorten(self, number: int, budget: Budget) -> list[str]:
        passage = self._record.passages[number]
        counter, limit = budget.counter(self._record), budget.limit(self._record, passage)
        if counter.fits(passage.text, limit):
            return list(passage.sentences)
        if number not in self._preferences:
            self._preferences[number] = self._extractor.sentences(self._record, passage)
        room = limit
        while True:
            kept = _fill(passage.sentences, self._preferences[number], counter, room)
            # Pieces can make more words when they are joined than they did apart.
            excess = counter.length("".join(kept)) - limit
            if excess <= 0:
                return kept
            room = max(room - excess, 0)


def _fill(sentences: Sequence[str], preference: Preference, counter: LengthCounter, limit: int) -> list[str]:
    kept, room = [""] * len(sentences), limit
    for number in preference.sentences:
        if not room:
            break
        sentence = sentences[number]
        length = counter.length(sentence)
        if length <= room:
            kept[number] = sentence
            room -= length
        elif preference.truncate or length > limit:
            # A sentence that could never fit would otherwise be passed over, however well it matched.
            kept[number] = sentence[: counter.prefix(sentence, room)]
            break
    return kept
