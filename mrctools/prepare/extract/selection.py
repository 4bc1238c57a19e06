"""Spending a budget on an extractor's preferences. Nothing here can see a label."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import groupby, islice
from operator import attrgetter

from mrctools.prepare.extract.budget import Budget, LengthCounter
from mrctools.prepare.extract.extractor import Extractor, Preference
from mrctools.schema import Record

# Questions on one passage are ranked together, while their number times its sentences stays below this.
_MOST_CELLS = 1024


def selectors(extractor: Extractor, records: Sequence[Record]) -> Iterator[Selector]:
    """One for each record. Those that follow each other on the same passage share the work of ranking it."""
    for (passages, _), run in groupby(records, attrgetter("passages", "language")):
        size = max(_MOST_CELLS // (len(passages[0].sentences) + 1), 1) if len(passages) == 1 else 1
        while group := [record.unlabelled() for record in islice(run, size)]:
            rank = cache(partial(_preferences, extractor, group))
            yield from (Selector(extractor, record, rank, place) for place, record in enumerate(group))


def _preferences(extractor: Extractor, group: Sequence[Record], number: int) -> list[Preference]:
    passage = group[0].passages[number]
    if extractor.sentences_for_each:
        return extractor.sentences_for_each(group, passage)
    return [extractor.sentences(record, passage) for record in group]


class Selector:
    """One extractor's view of one record. It ranks once, however many budgets are tried."""

    def __init__(
        self, extractor: Extractor, record: Record, rank: Callable[[int], list[Preference]], place: int
    ) -> None:
        """`rank` takes a passage's number, and this record's preference is at `place` in its result."""
        self._extractor, self._record, self._rank, self._place = extractor, record, rank, place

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
        room = limit
        while True:
            kept = _fill(passage.sentences, self._rank(number)[self._place], counter, room)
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
