"""How much of the text, the answers and the evidence is left after extraction."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from mrctools.schema import Fact, Record
from mrctools.text.words import words

MEASURES = ("text", "answers", "answer_words", "evidence", "evidence_sentences", "evidence_passages")


class Share(Struct):
    kept: int = 0
    total: int = 0

    @property
    def percent(self) -> float | None:
        return 100 * self.kept / self.total if self.total else None


class Survival(Struct):
    """A share for each of `MEASURES`, summed over questions."""

    shares: dict[str, Share] = field(default_factory=lambda: {measure: Share() for measure in MEASURES})

    def add(self, counts: Iterable[tuple[str, int, int]]) -> None:
        for measure, kept, total in counts:
            self.shares[measure].kept += kept
            self.shares[measure].total += total

    def merge(self, other: Survival) -> None:
        self.add((measure, share.kept, share.total) for measure, share in other.shares.items())


def survival_counts(before: Record, after: Record) -> Iterator[tuple[str, int, int]]:
    """(measure, kept, total) for each measure that applies to this question."""
    yield "text", _characters(after), _characters(before)
    answer = after.answer
    if answer and (answer.spans or answer.lost):
        yield "answers", not answer.lost, 1
    if answer and answer.type in ("free", "choice"):
        wanted = Counter(words(answer.text.lower(), before.chinese))
        yield "answer_words", _found(wanted, after), _found(wanted, before)
    # A fact that points at nothing, as where retrieval missed its passage, is gold that is not kept.
    if facts := set(before.evidence or ()):
        whole = [_is_whole(fact, before, after) for fact in facts]
        yield "evidence", all(whole), 1
        yield "evidence_sentences", sum(whole), len(whole)
        if len(before.passages) > 1 or any(fact.passage is None for fact in facts):
            yield "evidence_passages", all(_has_passage(fact, after) for fact in facts), 1


def _is_whole(fact: Fact, before: Record, after: Record) -> bool:
    if fact.passage is None:
        return False
    old, new = (record.passages[fact.passage].sentences[fact.sentence] for record in (before, after))
    return old == new != ""


def _has_passage(fact: Fact, record: Record) -> bool:
    """A fact whose number is past the end still names its passage."""
    named = record.passages if fact.passage is None else [record.passages[fact.passage]]
    return any(any(p.sentences) for p in named if fact.passage is not None or p.title == fact.title)


def _characters(record: Record) -> int:
    return sum(len(passage.text) for passage in record.passages)


def _found(wanted: Counter[str], record: Record) -> int:
    """The most words of an answer that one passage holds."""
    texts = (passage.text.lower() for passage in record.passages)
    return max(((wanted & Counter(words(text, record.chinese))).total() for text in texts), default=0)
