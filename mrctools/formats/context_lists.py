"""CAIL2020 and HotpotQA: titled passages that come cut into sentences, and facts that point at them."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import starmap
from typing import Any

import msgspec
from msgspec import Raw, Struct, field
from xxhash import xxh3_64_intdigest

from mrctools.formats import base
from mrctools.formats.base import FactKey, Format, Question, Target
from mrctools.formats.source import Source
from mrctools.schema import ANNOTATED, Answer, AnswerType, Fact, Passage, Record
from mrctools.text.language import ENGLISH, language_of_question

_SLICES = ("domain", "type", "level")
_TYPES: dict[str, dict[str, AnswerType]] = {
    "hotpotqa": {"yes": "yes", "no": "no", "noanswer": "unanswerable", "": "unanswerable"}
}
_TYPES["cail2020"] = _TYPES["hotpotqa"] | {"unknown": "unanswerable"}
# The layout has no way to say that evidence is not known or derived, so files that we write add a field.
_NOT_KNOWN = "unknown"
_NO_TEXT = 40


class _FactColumns(Struct, gc=False):
    title: list[str]
    sent_id: list[int]

    def __post_init__(self) -> None:
        if len(self.title) != len(self.sent_id):
            raise ValueError("`title` and `sent_id` differ in length")


class _ContextColumns(Struct, gc=False):
    title: list[str]
    sentences: list[list[str]]

    def __post_init__(self) -> None:
        if len(self.title) != len(self.sentences):
            raise ValueError("`title` and `sentences` differ in length")


class _Labels(Struct, gc=False):
    question: str
    official_id: str | int | None = field(name="_id", default=None)
    id: str | int | None = None
    answer: str | None = None
    supporting_facts: list[FactKey] | _FactColumns | None = None
    evidence_source: Any = None
    domain: Any = None
    type: Any = None
    level: Any = None
    mrctools_group: str | None = None

    @property
    def given_id(self) -> str | int | None:
        return self.id if self.official_id is None else self.official_id

    def facts(self) -> tuple[list[FactKey] | None, str | None]:
        facts = self.supporting_facts
        if facts is None or self.answer is None or self.evidence_source == _NOT_KNOWN:
            return None, None
        if isinstance(facts, _FactColumns):
            facts = list(zip(facts.title, facts.sent_id, strict=True))
        return facts, self.evidence_source if isinstance(self.evidence_source, str) else ANNOTATED


class _Skimmed(_Labels, gc=False):
    context: Raw = Raw()
    # Set while the context is still in the processor's cache.
    checksum: Any = field(name="mrctools.checksum", default=0)

    def __post_init__(self) -> None:
        self.checksum = xxh3_64_intdigest(memoryview(self.context))


class _Item(_Labels, gc=False):
    context: list[tuple[str, list[str]]] | _ContextColumns | None = None


def _has_shape(source: Source) -> bool:
    first = source.first
    if source.sheet or not first.keys() & {"question", "supporting_facts"}:
        return False
    if first.get("context") is not None:
        return not isinstance(first["context"], str)
    return bool(first.keys() & {"_id", "supporting_facts"}) or first.keys() <= {
        "id",
        "question",
        "answer",
        *_SLICES,
    }


def _is_cail2020(source: Source) -> bool:
    def language(item: _Skimmed) -> str:
        answer = item.answer or ""
        texts = [answer] if answer.strip().lower() not in _TYPES["cail2020"] else []
        return language_of_question((p.text for p in _passages(source, item)), texts, item.question)

    return _has_shape(source) and (
        base.file_language(source, map(language, base.sample_of(source.skim(_Skimmed)))) != ENGLISH
    )


def _all_blank(items: list[_Skimmed]) -> bool:
    """Some blind files keep the label fields and leave them empty."""
    return not any(item.answer or item.facts()[0] for item in items)


def _skim(name: str, source: Source, derived: bool) -> list[Question]:
    types = _TYPES[name]
    items = source.skim(_Skimmed)
    blind = _all_blank(items)
    questions: list[Question] = []
    slices: base.Slices = ()
    last = None
    for item in items:
        if (values := (item.domain, item.type, item.level)) != last:
            last, slices = (
                values,
                tuple([p for p in zip(_SLICES, values, strict=True) if p[1] and type(p[1]) is str]),
            )
        answer = item.answer
        question = Question(
            base.id_text(item.given_id),
            name,
            name,
            item.mrctools_group or item.checksum,
            None,
            0,
            "",
            slices,
            item.context,
        )
        if len(item.context) < _NO_TEXT and not _passages(source, item):
            question.group = f"{source.name}/{len(questions)}"
        if answer is not None and not blind:
            question.references, question.type = [answer], types.get(answer.strip().lower(), "span")
            facts, question.evidence_source = item.facts()
            if facts is not None:
                question.facts = frozenset(facts)
                if facts and not facts[0][0]:
                    question.by_index = [passage.title for passage in _passages(source, item)] == [""]
        questions.append(question)
    return questions


def _passages(source: Source, item: _Skimmed) -> list[Passage]:
    with source.decoding():
        text = b'{"question":"","context":%b}' % (bytes(item.context) or b"null")
        return _passages_of(msgspec.json.decode(text, type=_Item))


def _passages_of(item: _Item) -> list[Passage]:
    context = item.context or ()
    pairs = (
        zip(context.title, context.sentences, strict=True)
        if isinstance(context, _ContextColumns)
        else context
    )
    return list(starmap(Passage, pairs))


def resolve(passages: list[Passage], title: str, sentence: int) -> Fact:
    """Titles match exactly. Where one is repeated, the first passage that has such a sentence is meant."""
    for number, passage in enumerate(passages):
        if passage.title == title and 0 <= sentence < len(passage.sentences):
            return Fact(title, sentence, number)
    return Fact(title, sentence)


def _read(name: str, source: Source, deep: bool) -> Iterator[Record]:
    blind = not source.first.get("answer") and _all_blank(source.skim(_Skimmed))
    for item, fields in source.with_fields(_Item):
        record = Record(
            id=base.id_text(item.given_id),
            dataset=name,
            rules=name,
            question=item.question,
            passages=_passages_of(item),
            slices=base.text_slices(fields, _SLICES),
            group=base.group_in(fields),
        )
        id_field = "id" if item.official_id is None else "_id"
        held = ["question", "context", id_field, *(piece.name for piece in record.slices)]
        if item.answer is not None and not blind:
            held += ["answer", "supporting_facts", "evidence_source"]
            record.answers = [Answer(_TYPES[name].get(item.answer.strip().lower(), "span"), item.answer)]
            facts, record.evidence_source = item.facts()
            if facts is not None:
                record.evidence = [resolve(record.passages, *fact) for fact in facts]
            if deep:
                _examine(source, record, record.answers[0])
        record.extra = base.pack(
            fields=base.without(fields, *held),
            absent=[key for key in ("context", "supporting_facts") if key not in fields]
            + ([id_field] if item.given_id is None else []),
            integer_id=isinstance(item.given_id, int),
            plain_id=item.official_id is None and item.id is not None,
            columns=isinstance(item.context, _ContextColumns),
        )
        yield record


def _examine(source: Source, record: Record, answer: Answer) -> None:
    if answer.type == "span":
        base.locate_answer(source, record, answer)
    for fact in record.evidence or ():
        if fact.passage is None:
            source.note("fact-points-nowhere", record.id)


def _item(format: Format, record: Record, target: Target) -> dict[str, Any]:
    extra = base.unpack(record, "cail2020", "hotpotqa")
    # An array is for the official code, so Hugging Face's layout comes back in JSON Lines only.
    columns = extra.get("columns") and target.suffix == ".jsonl"
    titles = [passage.title for passage in record.passages]
    if record.dataset not in _TYPES:
        titles = _titles(record.passages)
    texts = [passage.sentences for passage in record.passages]
    plain_id = columns or (extra.get("plain_id") and not extra.get("columns"))
    item: dict[str, Any] = {
        "id" if plain_id else "_id": base.source_id(record, extra),
        "question": record.question,
    }
    if record.passages or "context" not in extra.get("absent", ()):
        item["context"] = (
            {"title": titles, "sentences": texts} if columns else list(zip(titles, texts, strict=True))
        )
    if answer := record.answer:
        item["answer"] = base.spelled(answer, record, format)
        if record.evidence is not None or "supporting_facts" not in extra.get("absent", ()):
            facts = [
                (f.title if f.passage is None else titles[f.passage], f.sentence)
                for f in record.evidence or ()
            ]
            item["supporting_facts"] = (
                {"title": [title for title, _ in facts], "sent_id": [index for _, index in facts]}
                if columns
                else facts
            )
            if record.evidence is None:
                item["evidence_source"] = _NOT_KNOWN
                target.losses[
                    "unknown evidence, which is written as no facts and which other tools read as none"
                ] += 1
            elif record.evidence_source not in (None, ANNOTATED):
                item["evidence_source"] = record.evidence_source
    item |= base.slice_values(record, _SLICES) | base.kept_group(record)
    return item | base.without(extra.get("fields", {}), *item)


def _titles(passages: list[Passage]) -> list[str]:
    """Facts need titles to point by. CAIL2020 uses a passage's first sentence."""
    return [passage.title or next(filter(None, passage.sentences), "") for passage in passages]


def _write(name: str, records: Iterable[Record], target: Target) -> None:
    format = CAIL2020 if name == "cail2020" else HOTPOTQA
    target.write_items(_item(format, record, target) for record in records)


def _format(name: str, no_answer: str) -> Format:
    return Format(
        name=name,
        recognise=_is_cail2020 if name == "cail2020" else _has_shape,
        read=partial(_read, name),
        skim=partial(_skim, name),
        write=partial(_write, name),
        rules=(name,),
        lacks=frozenset({"references", "offsets", "parts", "candidates", "own slices"}),
        layout="answer-sp",
        spelling={"yes": "yes", "no": "no", "unanswerable": no_answer},
        has_offsets=False,
        retrieved=name == "hotpotqa",
    )


CAIL2020 = _format("cail2020", "unknown")
HOTPOTQA = _format("hotpotqa", "noanswer")
