"""Evidence for data that has none, derived afresh from the answers."""

from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from mrctools.errors import InputError, choose, counted
from mrctools.files import Path
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.output import deliver
from mrctools.formats.registry import source_format
from mrctools.progress import Progress
from mrctools.schema import ANNOTATED, OFFSET, Answer, Record, Span
from mrctools.spans import derive_evidence
lazy from mrctools.prepare.ranking.mentions import at_best_mentions

QUESTION = "question"


class Method(NamedTuple):
    """A way to label. One that needs a reader is made in the readers layer, and passed to `label`.

    `run` yields one record for each that it is given, in order, and changes none in place. It may read them
    all first, as a method that trains must. Yielding the very record that it was given counts as keeping it.
    What it makes of a record with annotated evidence is not used.
    """

    name: str
    run: Callable[[Iterable[Record]], Iterator[Record]]


def by_offset(records: Iterable[Record]) -> Iterator[Record]:
    """The sentences that each span touches where it stands."""
    return (_derived(record, OFFSET, lambda r: [replace(a) for a in r.answers or ()]) for record in records)


def by_question(records: Iterable[Record]) -> Iterator[Record]:
    """The same, once each span has moved to the mention that suits the question."""
    return (_derived(record, QUESTION, lambda r: at_best_mentions(_unplaced(r))) for record in records)


METHODS = {method.name: method for method in (Method(QUESTION, by_question), Method(OFFSET, by_offset))}


class Labelling(Struct):
    """Each question is `derived`, `unanswerable`, `kept` or `not_known`.

    `moved` and `model_labelled` count among the derived.
    """

    method: str
    questions: int = 0
    derived: int = 0
    moved: int = 0
    model_labelled: int = 0
    unanswerable: int = 0
    kept: int = 0
    not_known: int = 0
    records: list[Record] = []
    warnings: list[str] = []

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "records"}


def label(
    data: Data,
    output: Path | None = None,
    *,
    method: str | Method = QUESTION,
    replace_annotated: bool = False,
    to: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Labelling:
    """Give records evidence, marked with the method. With no `output`, the result holds them."""
    name, run = choose("labelling method", method, METHODS) if isinstance(method, str) else method
    corpus = Corpus(data, format=format, encoding=encoding, progress=progress)
    result = Labelling(name)

    def labelled() -> Iterator[Record]:
        records = corpus.records()
        given, fed = tee(map(_without_annotation, records) if replace_annotated else records)
        any_answers, annotated = False, 0
        for before, after in zip(given, run(fed), strict=True):
            any_answers |= before.answers is not None
            annotated += before.evidence_source == ANNOTATED
            record = before if before.evidence_source == ANNOTATED else after
            _count(result, before, record)
            yield record
        if not any_answers:
            raise InputError(f"{corpus.name}: has no answers to derive evidence from. Give a labelled file.")
        if annotated:
            result.warnings.append(
                f"Kept the annotated evidence of {counted(annotated, 'question')}. "
                "To derive it afresh, add --replace-annotated."
            )

    delivery = deliver(labelled(), output, corpus, to)
    return replace(result, records=delivery.records, warnings=delivery.warnings + result.warnings)


def _derived(record: Record, method: str, place: Callable[[Record], list[Answer]]) -> Record:
    """The record itself where there is nothing to go on: evidence that it already has is then worth more."""
    main = record.answer
    if main is None or record.evidence_source == ANNOTATED or not (main.spans or main.type == "unanswerable"):
        return record
    if any(answer.lost for answer in record.answers or ()):
        return record
    copy = replace(record, answers=place(record))
    derive_evidence(copy, method)
    return copy


def _without_annotation(record: Record) -> Record:
    if record.evidence_source != ANNOTATED:
        return record
    answers = record.answers and [replace(answer, evidence=None) for answer in record.answers]
    bare = replace(record, answers=answers, evidence=None, evidence_source=None, evidence_confidence=None)
    return _unplaced(bare)


def _unplaced(record: Record) -> Record:
    """Puts a span that the source did not place at its first mention, where it says nothing."""

    def at_first_mention(answer: Answer) -> Answer:
        starts = (passage.text.find(answer.text) for passage in record.passages)
        spans = [Span(n, start, start + len(answer.text)) for n, start in enumerate(starts) if start >= 0]
        return replace(answer, spans=spans[:1]) if spans and len(answer.spans) == 1 else answer

    if source_format(record).has_offsets or not record.answers:
        return record
    return replace(record, answers=[at_first_mention(answer) for answer in record.answers])


def _count(result: Labelling, before: Record, after: Record) -> None:
    result.questions += 1
    if after.evidence is None:
        result.not_known += 1
    elif after is before:
        result.kept += 1
    elif not after.evidence:
        result.unanswerable += 1
    else:
        result.derived += 1
        result.model_labelled += after.evidence_confidence is not None
        old, new = before.answer, after.answer
        result.moved += bool(old and new and old.spans != new.spans)
