"""What a format provides, and the pieces that formats share."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import IO, Any

import msgspec
from msgspec import Raw, Struct

from mrctools.formats.source import Source
from mrctools.schema import (
    ANNOTATED,
    Answer,
    AnswerType,
    Fact,
    Passage,
    Record,
    Slice,
    Span,
    context_hash,
    group_of,
)
from mrctools.spans import locate, nearest
from mrctools.text.language import ENGLISH, language_of
from mrctools.text.sentences import sentences

FactKey = tuple[str, int]
FactSet = frozenset[FactKey]
Slices = tuple[tuple[str, str], ...]

GROUP_FIELD = "mrctools_group"
LANGUAGE_SAMPLE = 64
UPPER_CASE_TYPES: dict[str, AnswerType] = {"": "unanswerable", "YES": "yes", "NO": "no"}

_fact_key = attrgetter("title", "sentence")


class Question(Struct, gc=False):
    """As much of a record as scoring needs, so that scoring need not decode passages."""

    id: str
    dataset: str
    rules: str
    # Blank for a question with no text, until its id is final.
    group: str
    # The references' texts, and the position and type of the main one. None if not labelled.
    references: list[str] | None
    main: int
    type: str
    slices: Slices
    text: str
    # The passages' text, or JSON that `decode` makes passages of.
    context: str | Raw
    decode: Callable[[Raw], list[Passage]] | None = None
    # How many of the titles that the annotated facts name have no text in the record.
    absent_passages: int = 0
    facts: FactSet | None = None
    evidence_source: str | None = None
    # Derived evidence of each reference, where there are several.
    reference_facts: list[FactSet | None] | None = None
    # One untitled passage: facts are compared on the index alone.
    by_index: bool = False
    source_id: str | None = None
    origin: str | None = None
    # Each reference's spans, if one of them has several.
    pieces: list[list[str]] | None = None
    # Of `context_text`, where it is known without decoding.
    context_length: int | None = None

    def context_text(self) -> str:
        if isinstance(self.context, str):
            return self.context
        assert self.decode is not None
        return "".join([passage.text for passage in self.decode(self.context)])

    @property
    def reference(self) -> str:
        """The main reference's text; empty if it is not labelled."""
        return self.references[self.main] if self.references else ""


class ContextSummary(Struct, array_like=True, gc=False):
    """The fields of a `Question` that take decoding its passages."""

    group: str
    absent_passages: int
    length: int


class Target(Struct):
    """Where a format writes, and its count of what did not fit."""

    file: IO[bytes]
    name: str
    suffix: str
    losses: Counter[str]

    def write_items(self, items: Iterable[object], lines: bool = False) -> None:
        """JSON Lines if asked for or named so, and otherwise an array with an item a line."""
        encode = msgspec.json.Encoder().encode
        if lines or self.suffix == ".jsonl":
            self.file.writelines(encode(item) + b"\n" for item in items)
            return
        self.file.write(b"[")
        self.file.writelines(
            (b",\n" if number else b"\n") + encode(item) for number, item in enumerate(items)
        )
        self.file.write(b"\n]\n")


class Format(Struct, frozen=True, kw_only=True):
    name: str
    recognise: Callable[[Source], bool]
    # With `deep` false, sentences need not be cut, nor spans located, nor evidence derived.
    read: Callable[[Source, bool], Iterator[Record]]
    write: Callable[[Iterable[Record], Target], None]
    # A faster way to `Question`s than reading. With its flag false, derived evidence may be left out.
    skim: Callable[[Source, bool], Iterable[Question]] | None = None
    # What `skim` leaves out, for each question. Another core works it out meanwhile.
    summarise: Callable[[Source], list[ContextSummary]] | None = None
    # Whether it is likely to be needed, and so worth starting early.
    expects_summaries: Callable[[Source], bool] = lambda source: True
    # Whether `read` takes its items from `Source.each` and uses their positions only in errors.
    # Several cores can then read one file.
    reads_in_blocks: bool = False
    # Of several inputs in this format, those to read. It may make one the companion of another.
    gather: Callable[[Sequence[Source]], list[Source]] = list
    # The folders that it reads further files from, and the texts that it takes from those.
    folders: Callable[[Source], list[str]] = lambda source: []
    folder_texts: Callable[[Source], Iterable[str]] = lambda source: ()
    # The rule sets that its own scorer applies; none if it stores them.
    rules: tuple[str, ...] = ()
    # Keys of `output.FEATURES` that it has no place for.
    lacks: frozenset[str] = frozenset()
    # Its official prediction layout, a key of `submissions.LAYOUTS`.
    layout: str | None = None
    # How it spells the answers that are not text.
    spelling: Mapping[str, str] = {}
    # Further words that a prediction may use for those, even in the official layout.
    synonyms: Mapping[str, AnswerType] = {}
    # The domains that its scorer gives a row each, even if one is empty.
    domains: tuple[str, ...] = ()
    # What stands between the pieces of a reference that it gives as one text.
    separator: re.Pattern[str] | None = None
    # Whether a predicted answer may be a list of spans, which are joined.
    joins_spans: bool = False
    # By the data set's name or a record's `origin`: the metric or the family of metrics that its own
    # scorer counts otherwise, and why.
    unofficial: Mapping[str, tuple[str, str]] = {}
    # Whether its questions can have derived evidence, which costs time and is read only when needed.
    derives_evidence: bool = False
    # Whether passages with one title are paragraphs of one document, which a split keeps together.
    titles_name_documents: bool = False
    # Whether its answers come with offsets. Without, it is we who place their spans.
    has_offsets: bool = True
    # Whether its passages were retrieved, so that they may lack the answer and the evidence.
    retrieved: bool = False
    # Whether a question's references are spellings of one answer, and not the answers of several people.
    lists_aliases: bool = False
    # Whether it holds every field of a record.
    lossless: bool = False
    # A record's `extra` without what repeats the text, for a record that `extract` has shortened.
    shortened_extra: Callable[[Record], str] = attrgetter("extra")
    suffix: str = ".json"


def question_of(record: Record) -> Question:
    main = record.answer
    answers = record.answers or ([main] if main else [])
    question = Question(
        record.id,
        record.dataset,
        record.rules,
        record.group or context_hash(passage.text for passage in record.passages) or "",
        [answer.text for answer in answers] or None,
        answers.index(main) if main else 0,
        main.type if main else "",
        tuple((piece.name, piece.value) for piece in record.slices),
        record.question,
        "".join(passage.text for passage in record.passages),
        source_id=record.source_id,
        origin=record.origin,
    )
    if any(len(answer.spans) > 1 for answer in answers):
        question.pieces = [pieces_of(answer.text, answer.spans) for answer in answers]
    if record.evidence is not None:
        question.facts, question.evidence_source = (
            fact_set(record.evidence),
            record.evidence_source or ANNOTATED,
        )
        set_reference_facts(question, [answer.evidence for answer in answers])
        if question.evidence_source == ANNOTATED:
            question.absent_passages = count_absent(question.facts, record.passages)
    question.by_index = is_untitled(record.passages)
    return question


def is_untitled(passages: Sequence[Passage]) -> bool:
    return len(passages) == 1 and not passages[0].title.strip()


def count_absent(facts: Iterable[FactKey], passages: Iterable[Passage]) -> int:
    return len({title for title, _ in facts} - {p.title for p in passages if any(p.sentences)})


def pieces_of(text: str, spans: Sequence[Span]) -> list[str]:
    ends = accumulate((span.end - span.start for span in spans), initial=0)
    return [text[start:end] for start, end in pairwise(ends)] or [text]


def are_placeholders(references: Sequence[str]) -> bool:
    """CMRC's and CLUE's test files give FAKE_ANSWER_1 and so on in place of each answer."""
    return bool(references) and all(text.startswith("FAKE_ANSWER") for text in references)


def fact_set(facts: Iterable[Fact]) -> FactSet:
    return frozenset(map(_fact_key, facts))


def set_reference_facts(question: Question, by_reference: list[list[Fact] | None]) -> None:
    """Kept only while the main reference's evidence is still the question's."""
    if question.evidence_source != ANNOTATED:
        sets = [None if facts is None else fact_set(facts) for facts in by_reference]
        if sets[question.main : question.main + 1] == [question.facts]:
            question.reference_facts = sets


def sample_of[T](items: Sequence[T], most: int = LANGUAGE_SAMPLE) -> Sequence[T]:
    """Items that are evenly spread. By default, enough to tell a file's language by."""
    return items[:: len(items) // most + 1]


def file_language(source: Source, languages: Iterable[str]) -> str:
    """That of most questions. It is decided once for a file, since the rules hang on it."""
    counts = Counter(languages)
    if 4 * min(counts[ENGLISH], counts.total() - counts[ENGLISH]) > counts.total():
        raise source.error(
            "some of its passages are Chinese and many are not, so the rules are open. "
            "Keep each language in a file of its own, or name cail2020 or hotpotqa with --from."
        )
    english = counts.pop(ENGLISH, 0)
    return ENGLISH if english >= counts.total() else counts.most_common(1)[0][0]


@lru_cache(maxsize=8)
def _cut(text: str, chinese: bool) -> list[str]:
    return sentences(text, chinese)


def passage_of(title: str, text: str, chinese: bool | None, deep: bool) -> Passage:
    """With `chinese` None, the text decides how it is cut."""
    if chinese is None:
        chinese = language_of([text]) not in (ENGLISH, None)
    return Passage(title, _cut(text, chinese).copy() if deep else [text])


def place(
    source: Source, id: str, text: str, parts: Sequence[tuple[str, int]], passage: int = 0
) -> list[Span]:
    """Spans for an answer's (text, offset) parts, checked against the text. None if a part is not in it."""
    spans = []
    for part, given in parts:
        start = nearest(text, part, given)
        if start is None:
            source.note("answer-not-in-text" if given >= 0 else "unlocated", id)
            return []
        if start != given:
            source.note("wrong-offset" if given >= 0 else "missing-offset", id)
        spans.append(Span(passage, start, start + len(part)))
    return spans


def locate_answer(source: Source, record: Record, answer: Answer) -> None:
    """Give a span to an answer that came without an offset."""
    if span := locate(record.passages, answer.text, record.evidence):
        answer.spans = [span]
    elif answer.type == "span" and record.passages:
        source.note("answer-not-in-text", record.id)


def one_text(record: Record) -> tuple[str, list[int]]:
    """For formats with one context: the passages on lines of their own, and where each starts."""
    texts = [passage.text for passage in record.passages]
    starts = [sum(map(len, texts[:number])) + number for number in range(len(texts))]
    return "\n".join(texts), starts


def spelled(answer: Answer, record: Record, format: Format) -> str:
    """The answer as the format writes it; as it came, in the record's own format."""
    return answer.text if record.dataset == format.name else format.spelling.get(answer.type, answer.text)


def text_slices(fields: Mapping[str, Any], names: Iterable[str]) -> list[Slice]:
    return [Slice(name, value) for name in names if isinstance(value := fields.get(name), str) and value]


def slice_values(record: Record, names: Collection[str]) -> dict[str, str]:
    return {piece.name: piece.value for piece in record.slices if piece.name in names}


def without(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def rows_of(source: Source, position: int, columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A list of objects, which Hugging Face stores as an object of lists."""
    if len({len(each) if isinstance(each, list) else None for each in columns.values()}) > 1:
        raise source.error(f"{source.place(position)}: its lists of passages differ in length. Correct them.")
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def pack(**leftovers: object) -> str:
    """A record's `extra`: what writing its source back needs."""
    return msgspec.json.encode({name: value for name, value in leftovers.items() if value}).decode()


def unpack(record: Record, *datasets: str) -> dict[str, Any]:
    """The record's `extra`, if it came from one of these formats."""
    return msgspec.json.decode(record.extra, type=dict[str, Any]) if record.dataset in datasets else {}


def id_text(id: str | int | None) -> str:
    """An id as records hold it. The empty one is numbered by `Corpus`."""
    return "" if id is None else str(id)


def kept_group(record: Record) -> dict[str, str]:
    """A field for a group that the text no longer shows, as after extraction, so that no split leaks."""
    return {GROUP_FIELD: record.group} if record.group not in ("", group_of(record)) else {}


def with_leftovers(item: dict[str, Any], record: Record, extra: Mapping[str, Any]) -> dict[str, Any]:
    """An item to write, with its group where that is needed, and the source's other fields."""
    return item | kept_group(record) | without(extra.get("fields", {}), GROUP_FIELD, *item)


def group_in(fields: Mapping[str, Any]) -> str:
    group = fields.get(GROUP_FIELD)
    return group if isinstance(group, str) else ""


def source_id(record: Record, extra: Mapping[str, Any]) -> str | int:
    """The id with the type that it had in its source."""
    return (
        int(record.id) if extra.get("integer_id") and record.id.removeprefix("-").isdecimal() else record.id
    )
