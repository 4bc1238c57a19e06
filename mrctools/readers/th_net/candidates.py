"""The hard choices, which carry no gradient: paragraphs, segments and candidate answers."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from mrctools.prepare.extract.extractor import best_first
from mrctools.prepare.extract.tfidf import cosines, vectors
from mrctools.readers.decoding import Array, best_spans
from mrctools.readers.neural.batches import IGNORE
from mrctools.readers.neural.encoder.windows import Window
from mrctools.schema import Record

# A span of tokens, both ends inside. The null span is the first token, [CLS].
Ends = tuple[int, int]
NULL = (0, 0)
_PAIRS = 20 * 20


class Slot(NamedTuple):
    span: Ends
    right: bool
    f1: float


def prune_passages(record: Record, most: int, needed: Collection[int | None] = ()) -> Record:
    """Keeps the `needed` passages, then those nearest the question by TF-IDF. Nothing else moves."""
    if len(record.passages) <= most:
        return record
    texts = [f"{passage.title} {passage.text}" for passage in record.passages]
    question, *documents = vectors(record.question, texts, record.chinese)
    order = sorted(
        best_first(cosines(question, documents)), key=lambda n: (n not in needed, not documents[n])
    )
    kept = {*order[:most], *needed}
    passages = [
        passage if number in kept else replace(passage, sentences=[""] * len(passage.sentences))
        for number, passage in enumerate(record.passages)
    ]
    return replace(record, passages=passages)


def training_segments(scores: Sequence[float], positive: Sequence[bool], count: int) -> list[int]:
    """The best `count`. If none holds the answer, the best that does takes the last place."""
    order = best_first(scores)
    kept = order[:count]
    if any(positive) and not any(positive[number] for number in kept):
        kept[-1] = next(number for number in order if positive[number])
    return kept


def propose_spans(window: Window, start: Array, end: Array, count: int, longest: int) -> list[Ends]:
    """The best spans, less those that repeat a better one's text or share its start or its end."""
    accepted: dict[bytes, Ends] = {}
    for first, last, _ in best_spans(start, end, window.tokens["passage"], longest, _PAIRS):
        if all(first != other[0] and last != other[1] for other in accepted.values()):
            accepted.setdefault(window.tokens["id"][first : last + 1].tobytes(), (first, last))
        if len(accepted) == count:
            break
    return list(accepted.values())


def with_gold(window: Window, spans: list[Ends], count: int) -> list[Slot]:
    """For training: the null span and the candidates. If none is right, the gold span takes the last slot."""
    if window.first == IGNORE:
        return [Slot(NULL, True, 1.0), *(Slot(span, False, 0.0) for span in spans)]
    ids = window.tokens["id"].tolist()
    gold = ids[window.first : window.last + 1]
    if all(ids[first : last + 1] != gold for first, last in spans):
        spans = [*spans[: count - 1], (window.first, window.last)]
    labelled = [Slot(NULL, False, 0.0)]
    for first, last in spans:
        given = ids[first : last + 1]
        shared = (Counter(given) & Counter(gold)).total()
        labelled.append(Slot((first, last), given == gold, 2 * shared / (len(given) + len(gold))))
    return labelled
