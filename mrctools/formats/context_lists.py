"""CAIL2020 and HotpotQA: titled passages that come cut into sentences, and facts that point at them."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import compress, starmap
from operator import itemgetter
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from mrctools.formats import base
from mrctools.formats.base import ContextSummary, FactKey, Format, Question, Target
from mrctools.formats.source import Source
from mrctools.schema import ANNOTATED, Answer, AnswerType, Fact, Passage, Record, context_hash
from mrctools.text.language import ENGLISH, language_of_question

_SLICES = ("domain", "type", "level")
_TYPES: dict[str, dict[str, AnswerType]] = {
    "hotpotqa": {"yes": "yes", "no": "no", "noanswer": "unanswerable", "": "unanswerable"}
}
_TYPES["cail2020"] = _TYPES["hotpotqa"] | {"unknown": "unanswerable"}
# The layout has no way to say that evidence is not known or derived, so files that we write add a field.
_NOT_KNOWN = "unknown"
# A smaller file is quickly read whole.
_WORTH_A_SAMPLE = 2**20
_title, _sentences = itemgetter(0), itemgetter(1)
_TWO_WIKI = "2wikimultihopqa"
# A field of this many characters is no id, label or note.
_LONGEST_LABEL = 150


class FactColumns(Struct, gc=False):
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
    supporting_facts: list[FactKey] | FactColumns | None = None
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
        if isinstance(facts, FactColumns):
            facts = list(zip(facts.title, facts.sent_id, strict=True))
        return facts, self.evidence_source if isinstance(self.evidence_source, str) else ANNOTATED


_Context = list[tuple[str, list[str]]] | _ContextColumns | None
_decode_context = msgspec.json.Decoder(_Context).decode


class _SkimmedItem(_Labels, gc=False):
    context: Raw = Raw(b"null")
    # 2WikiMultihopQA's reasoning paths.
    evidences: Raw = Raw()


class _ListItem(_Labels, gc=False):
    context: _Context = None


def _has_shape(source: Source) -> bool:
    first = source.first
    if source.sheet or not first.keys() & {"question", "supporting_facts"}:
        return False
    if first.get("context") is not None:
        return not isinstance(first["context"], str)
    plain = {"id", "question", "answer", base.GROUP_FIELD, *_SLICES}
    return bool(first.keys() & {"_id", "supporting_facts"}) or first.keys() <= plain


def _require_context(source: Source, position: int, fields: dict[str, Any]) -> None:
    """Gold may hold answers alone. But passages under another name must not be dropped in silence."""
    if fields.get("context") is None:
        for name, value in base.without(
            fields, "question", "answer", "supporting_facts", "evidences"
        ).items():
            if _may_hold_passages(value):
                raise source.error(
                    f"{source.place(position)} has no `context`, and its `{name}` may hold the passages. "
                    "Give them as `context`: [[title, [sentence, ...]], ...], or remove that field."
                )


def _may_hold_passages(value: object, depth: int = 0) -> bool:
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        is_row = isinstance(value, dict) and "title" in value
        return is_row or depth > 4 or any(_may_hold_passages(each, depth + 1) for each in inner)
    return isinstance(value, str) and (len(value) > _LONGEST_LABEL or (depth > 0 and "。" in value))


def _is_cail2020(source: Source) -> bool:
    def language(item: _SkimmedItem) -> str:
        answer = item.answer or ""
        texts = [answer] if answer.strip().lower() not in _TYPES["cail2020"] else []
        return language_of_question((p.text for p in _passages(source, item.context)), texts, item.question)

    if not _has_shape(source):
        return False
    is_large = len(source.content) > _WORTH_A_SAMPLE
    languages = set(map(language, source.sample(_SkimmedItem, base.LANGUAGE_SAMPLE) if is_large else ()))
    if len(languages) == 1:
        return languages != {ENGLISH}
    return base.file_language(source, map(language, base.sample_of(source.skim(_SkimmedItem)))) != ENGLISH


def _is_blind(source: Source) -> bool:
    """Some blind files keep the label fields and leave them empty."""
    return not source.first.get("answer") and not any(
        item.answer or item.facts()[0] for item in source.skim(_SkimmedItem)
    )


def _skim(name: str, source: Source, derived: bool) -> list[Question]:
    types = _TYPES[name]
    _require_context(source, 0, source.first)
    blind = _is_blind(source)
    questions: list[Question] = []
    decode = partial(_passages, source)
    known: dict[tuple[Any, ...], base.Slices] = {}
    for item in source.skim(_SkimmedItem):
        values = item.domain, item.type, item.level
        try:
            slices = known[values]
        except KeyError:
            slices = known[values] = _slices(values)
        except TypeError:  # A list or an object is no slice, and no key either.
            slices = _slices(values)
        answer, id, group = item.answer, base.id_text(item.given_id), item.mrctools_group or ""
        question = Question(id, name, name, group, None, 0, "", slices, item.question, item.context, decode)
        if len(item.evidences):
            question.origin = _TWO_WIKI
        if answer is not None and not blind:
            question.references, question.type = [answer], types.get(answer.strip().lower(), "span")
            facts, question.evidence_source = item.facts()
            if facts is not None:
                question.facts = frozenset(facts)
                if facts and not facts[0][0].strip():
                    question.by_index = base.is_untitled(_passages(source, item.context))
        questions.append(question)
    return questions


def _slices(values: Iterable[object]) -> base.Slices:
    return tuple((name, v) for name, v in zip(_SLICES, values, strict=True) if v and isinstance(v, str))


def _summarise(source: Source) -> list[ContextSummary]:
    summaries = []
    for item in source.each(_ListItem):
        pairs = _pairs(item.context)
        texts = list(map("".join, map(_sentences, pairs)))
        absent = set(map(_title, item.facts()[0] or ())).difference(compress(map(_title, pairs), texts))
        summaries.append(ContextSummary(context_hash(texts) or "", len(absent), sum(map(len, texts))))
    return summaries


def _decoded(source: Source, raw: Raw) -> _Context:
    try:
        context: _Context = _decode_context(raw)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # Reading the record whole says best what is wrong with it.
        deque(source.each(_ListItem), maxlen=0)
        raise source.error(f"has a damaged context ({error}).") from None
    return context


def _pairs(context: _Context) -> list[tuple[str, list[str]]]:
    if isinstance(context, _ContextColumns):
        return list(zip(context.title, context.sentences, strict=True))
    return context or []


def _passages(source: Source, context: Raw) -> list[Passage]:
    return list(starmap(Passage, _pairs(_decoded(source, context))))


def resolve(passages: list[Passage], title: str, sentence: int) -> Fact:
    """Titles match exactly. Where one is repeated, the first passage that has such a sentence is meant."""
    for number, passage in enumerate(passages):
        if passage.title == title and 0 <= sentence < len(passage.sentences):
            return Fact(title, sentence, number)
    return Fact(title, sentence)


def _read(name: str, source: Source, deep: bool) -> Iterator[Record]:
    blind = source.holds(_is_blind)
    for position, (item, fields) in enumerate(source.with_fields(_ListItem)):
        _require_context(source, position, fields)
        record = Record(
            id=base.id_text(item.given_id),
            dataset=name,
            rules=name,
            origin=_TWO_WIKI if "evidences" in fields else None,
            question=item.question,
            passages=list(starmap(Passage, _pairs(item.context))),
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
    return base.with_leftovers(item | base.slice_values(record, _SLICES), record, extra)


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
        summarise=_summarise,
        reads_in_blocks=True,
        write=partial(_write, name),
        rules=(name,),
        lacks=frozenset({"references", "offsets", "parts", "candidates", "own slices"}),
        layout="answer-sp",
        unofficial={
            _TWO_WIKI: ("joint", "2WikiMultihopQA's own joint score also counts its reasoning paths")
        },
        spelling={"yes": "yes", "no": "no", "unanswerable": no_answer},
        has_offsets=False,
        retrieved=name == "hotpotqa",
    )


CAIL2020 = _format("cail2020", "unknown")
HOTPOTQA = _format("hotpotqa", "noanswer")
