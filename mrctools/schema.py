"""The record and the prediction."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from xxhash import xxh3_128_hexdigest

from mrctools.text.language import ENGLISH, language_of_question

VERSION = 2

AnswerType = Literal["span", "yes", "no", "unanswerable", "free", "choice"]
# The types whose answers are not text.
CLOSED_TYPES = ("yes", "no", "unanswerable")
Index = Annotated[int, Meta(ge=0)]

# Values of `evidence_source`. A labelling method adds its own name.
ANNOTATED = "annotated"
OFFSET = "offset"


class Passage(Struct, gc=False, forbid_unknown_fields=True):
    """Joining `sentences` gives the source text. `paragraphs` lists the sentences that start one."""

    title: str
    sentences: list[str]
    paragraphs: list[Index] = []

    @property
    def text(self) -> str:
        return "".join(self.sentences)


class Span(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """Code points `start` to `end` of a passage's text; `end` is exclusive."""

    passage: Index
    start: Index
    end: Index


class Fact(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """One sentence of evidence. `passage` is null where the fact points at nothing."""

    title: str
    sentence: int
    passage: Index | None = None


class Answer(Struct, gc=False, forbid_unknown_fields=True):
    """One reference. `text` is the source's spelling; the spans' texts, joined, equal it.

    `evidence` is what was derived from this reference, kept only where a question has several.
    `lost` marks a span that extraction cut away.
    """

    type: AnswerType
    text: str
    spans: list[Span] = []
    evidence: list[Fact] | None = None
    lost: bool = False


class Slice(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A named property that scores are broken down by, such as the domain."""

    name: str
    value: str


class Record(Struct, kw_only=True, gc=False, forbid_unknown_fields=True):
    """One self-contained question. Null `answers` are not labelled; null `evidence` is not known."""

    version: int = VERSION
    id: str
    source_id: str | None = None
    dataset: str
    rules: str
    # The data set, where it only borrows the layout and the rules of `dataset`.
    origin: str | None = None
    # `zh`, `ja` or `en`. If it is left blank, it is judged from the passages and the answers.
    language: str = ""
    group: str = ""
    question: str
    passages: list[Passage]
    candidates: list[str] = []
    answers: list[Answer] | None = None
    evidence: list[Fact] | None = None
    evidence_source: str | None = None
    evidence_confidence: float | None = None
    slices: list[Slice] = []
    # From `extract`: where each sentence of each passage started in the original text,
    # and hashes of the original contexts that a split must keep this question with.
    source_offsets: list[list[Index]] = []
    source_contexts: list[Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]] = []
    extra: str = "{}"

    def __post_init__(self) -> None:
        if not self.language:
            self.language = language_of_question(
                (passage.text for passage in self.passages),
                (answer.text for answer in self.answers or () if answer.type not in CLOSED_TYPES),
                self.question,
            )

    @property
    def answer(self) -> Answer | None:
        """The first reference of the question's type, or None if it is not labelled."""
        if self.answers is None:
            return None
        if not self.answers:
            return Answer("unanswerable", "")
        return self.answers[majority([answer.type for answer in self.answers])]

    @property
    def chinese(self) -> bool:
        """Whether the text has no spaces between its words, which holds for Japanese too."""
        return self.language != ENGLISH

    def unlabelled(self) -> Record:
        """A copy that gives nothing away: `extra` and the slices can hold labels too."""
        return msgspec.structs.replace(
            self,
            answers=None,
            evidence=None,
            evidence_source=None,
            evidence_confidence=None,
            slices=[],
            extra="{}",
        )


class Prediction(Struct, gc=False):
    """A system's output: `yes`, `no`, `""` for no answer, or any text. Null `evidence` is none given.

    A null `answer` is a failure: the system was asked, and gave nothing that can be scored.
    """

    id: str
    answer: str | None
    evidence: list[Fact] | None = None
    spans: list[Span] = []
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    # The same text as `spans`, in the passages as they were before `extract`.
    source_spans: list[Span] | None = None


def majority(types: Sequence[str]) -> int:
    """The position of the first reference of the commonest type."""
    if not types or 2 * types.count(types[0]) >= len(types):
        return 0
    return types.index(max(types, key=types.count))


def context_hash(texts: Iterable[str]) -> str | None:
    """A hash of passage texts in any order, or None if there is no text."""
    joined = b"\0".join(sorted(filter(None, map(str.encode, map(str.strip, texts)))))
    return xxh3_128_hexdigest(joined) if joined else None


def group_of(record: Record) -> str:
    """The context's hash. A record with no text is its own group."""
    texts = [passage.text for passage in record.passages]
    return context_hash(texts) or lone_group(record.id, record.question)


def lone_group(id: str, question: str) -> str:
    return xxh3_128_hexdigest(f"\0{id}\0{question}".encode())


def json_schema() -> dict[str, Any]:
    """The JSON Schema of one record."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Record)}
