"""Reading predictions in every layout: each data set's official one, `{id: text}`, and our JSON Lines."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from mrctools.errors import InputError, suggest
from mrctools.formats import base, mrc
from mrctools.formats.base import FactKey, FactSet
from mrctools.formats.source import Source
from mrctools.formats.table import columns_of, is_header
from mrctools.schema import Fact, Prediction

_IN_MEMORY = "the predictions in memory"
_ANSWER_LIKE = r"(?i)(answer|pred|prediction|predicted|output|response|答案|回答|预测|输出|预测结果)$"
_DATA_FIELDS = {"context", "passages", "paragraphs", "documents", "supports", "passage", "_id"}
_SWAPPED = (
    "holds questions, not predictions. Are the arguments swapped? Predictions come first: PRED, then GOLD."
)


class Predicted(Struct):
    """One system's output. `evidence` is None if it gives none at all."""

    name: str
    layout: str
    answers: dict[str, str]
    evidence: dict[str, FactSet] | None = None


def read_predictions(
    given: object,
    *,
    encoding: str | None = None,
    id_field: str | None = None,
    answer_field: str | None = None,
) -> Predicted:
    def is_sheet_header(names: Sequence[str]) -> bool:
        return is_header(names) or any(field in names for field in (id_field, answer_field))

    if predicted := _from_objects(given):
        return predicted
    source = Source(given, encoding, is_sheet_header)
    if source.path is None:
        source.name = _IN_MEMORY
    if predicted := _read_clean_answer_sp(source):
        return predicted
    values = _json_values(source)
    whole = values[0] if len(values) == 1 else None
    if isinstance(whole, dict) and not {id_field or "id", "question_id"} & whole.keys():
        if isinstance(whole.get("data"), list):
            raise source.error(_SWAPPED)
        if isinstance(whole.get("answer"), dict) or isinstance(whole.get("sp"), dict):
            return _read_answer_sp(source, whole)
        return _nonempty(source, Predicted(source.name, "mapping", _texts(source, whole)))
    rows = whole if isinstance(whole, list) else values
    if not all(isinstance(row, dict) for row in rows):
        raise source.error('holds values without ids. Write {"id": ..., "answer": ...} for each question.')
    if rows and mrc.MRC.recognise(source):
        return _read_records(source)
    return _nonempty(source, _read_rows(source, rows, isinstance(whole, list), id_field, answer_field))


def _from_objects(given: object) -> Predicted | None:
    """A training loop's `Prediction`s, with no trip through JSON. None leaves the rest to the slower way."""
    if not isinstance(given, list) or set(map(type, given)) != {Prediction}:
        return None
    answers = {prediction.id: prediction.answer for prediction in given}
    cited = {prediction.id: prediction.evidence for prediction in given if prediction.evidence is not None}
    try:
        evidence = {id: base.fact_set(facts) for id, facts in cited.items()}
    except (AttributeError, TypeError):
        return None
    # A Struct does not check its fields' types, and an index given as text would match nothing.
    kinds = {(type(title), type(index)) for title, index in set().union(*evidence.values())}
    if (
        len(answers) < len(given)
        or set(map(type, [*answers, *answers.values()])) != {str}
        or kinds - {(str, int)}
    ):
        return None
    return Predicted(_IN_MEMORY, "lines", answers, evidence or None)


class _AnswerSp(Struct, forbid_unknown_fields=True):
    answer: dict[str, str]
    sp: dict[str, FactSet]


def _read_clean_answer_sp(source: Source) -> Predicted | None:
    """The commonest layout in one typed pass. None leaves it to the slower way, which explains faults."""
    try:
        whole = msgspec.json.decode(source.content, type=_AnswerSp)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    # A repeated key is dropped in silence, and its colon with it.
    content = source.content[:]
    if source.path and (
        b"\\u003" in content or content.count(b":") != msgspec.json.encode(whole).count(b":")
    ):
        return None
    return _nonempty(source, Predicted(source.name, "answer-sp", whole.answer, whole.sp))


def _nonempty(source: Source, predicted: Predicted) -> Predicted:
    if not predicted.answers and not predicted.evidence:
        raise source.error("holds no predictions. Check that the run wrote them.")
    return predicted


def _json_values(source: Source) -> list[Any]:
    """Through `json`, because msgspec keeps the last of two equal keys in silence."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        merged = dict(pairs)
        if len(merged) < len(pairs):
            for key, value in pairs:
                if merged[key] != value:
                    raise _twice(source, key)
        return merged

    decode, values = json.JSONDecoder(object_pairs_hook=unique).raw_decode, []
    with source.decoding():
        text = str(source.content, "utf-8").strip()
        position = 0
        while position < len(text):
            value, position = decode(text, position)
            values.append(value)
            while text[position : position + 1].isspace():
                position += 1
        if "\\ud" in text or "\\uD" in text:
            # A model that stops inside an emoji leaves half a surrogate pair. U+FFFD scores the same.
            halves = json.dumps(values, ensure_ascii=False).encode("utf-16", "surrogatepass")
            values = json.loads(halves.decode("utf-16", "replace"))
    return values


def _twice(source: Source, id: str) -> InputError:
    return source.error(f"the id {id!r} is there twice, with different predictions. Keep one.")


def _text(source: Source, id: str, answer: object) -> str:
    if isinstance(answer, str):
        return answer
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    if isinstance(answer, int):
        return str(answer)
    if isinstance(answer, list) and all(isinstance(part, str) for part in answer):
        return "".join(answer)
    shown = json.dumps(answer, ensure_ascii=False)[:40]
    raise source.error(
        f'the answer for id {id!r} is {shown}, not text. Write it as text, or "" for no answer.'
    )


def _texts(source: Source, answers: dict[str, Any]) -> dict[str, str]:
    if set(map(type, answers.values())) <= {str}:
        return answers
    return {id: _text(source, id, answer) for id, answer in answers.items()}


def _facts(source: Source, id: str, facts: object) -> FactSet:
    try:
        listed = msgspec.convert(facts, list[FactKey | Fact])
    except msgspec.ValidationError as error:
        raise source.error(
            f"the evidence for id {id!r} is wrong: {error}. Write [[title, index], ...]."
        ) from None
    return frozenset((fact.title, fact.sentence) if isinstance(fact, Fact) else fact for fact in listed)


def _read_answer_sp(source: Source, whole: dict[str, Any]) -> Predicted:
    answers, facts = whole.get("answer", {}), whole.get("sp")
    if not isinstance(answers, dict) or not isinstance(facts, dict | None):
        raise source.error(
            "`answer` and `sp` must each map ids to predictions. Correct the one that does not."
        )
    predicted = Predicted(source.name, "answer-sp", _texts(source, answers))
    if facts is not None:
        try:
            predicted.evidence = msgspec.convert(facts, dict[str, FactSet])
        except msgspec.ValidationError:
            predicted.evidence = {id: _facts(source, id, listed) for id, listed in facts.items()}
    return _nonempty(source, predicted)


def _read_rows(
    source: Source, rows: list[dict[str, Any]], is_array: bool, id_field: str | None, answer_field: str | None
) -> Predicted:
    first = rows[0] if rows else {}
    columns = columns_of(first)
    if not answer_field:
        _require_plain_answer(source, first, columns)
    dureader = not answer_field and "answers" in first and "answer" not in first
    id_field = id_field or columns.get("id", "id")
    answer_field = "answers" if dureader else answer_field or columns.get("answer", "answer")
    answers: dict[str, str] = {}
    evidence: dict[str, FactSet] = {}
    for position, row in enumerate(rows):
        for field, option in ((id_field, "--id-field"), (answer_field, "--answer-field")):
            if field not in row:
                raise source.error(
                    f"{source.place(position)} has no {field!r}; name the field with {option}. "
                    f"{suggest(field, row)}"
                )
        id, answer = str(row[id_field]), row[answer_field]
        if dureader and isinstance(answer, list):
            answer = answer[0] if answer else ""
        text = _text(source, id, answer)
        if answers.setdefault(id, text) != text:
            raise _twice(source, id)
        listed = row.get("evidence", row.get("sp", row.get("supporting_facts")))
        if listed is not None and not source.sheet:
            facts = _facts(source, id, listed)
            if evidence.setdefault(id, facts) != facts:
                raise _twice(source, id)
    layout = "dureader" if dureader else "lines"
    # Our own predictions always have the field `evidence`, so they are never taken for an official file.
    if (
        is_array
        and not source.sheet
        and (id_field, answer_field) == ("id", "answer")
        and "evidence" not in first
    ):
        layout = "id-answers" if any(isinstance(row["answer"], list) for row in rows) else "id-answer"
    return Predicted(source.name, layout, answers, evidence or None)


def _require_plain_answer(source: Source, row: dict[str, Any], columns: dict[str, str]) -> None:
    """A run's file often keeps the gold beside the prediction, and scoring that would give 100."""
    rivals = [name for name in row if isinstance(row[name], str) and re.search(_ANSWER_LIKE, name.strip())]
    if len(rivals) > 1 and "answer" in columns:
        raise source.error(
            f"has the fields {' and '.join(rivals)}. Name the predicted one with --answer-field."
        )
    is_table = columns.keys() >= {"context", "question"}
    if is_table or (row.keys() & _DATA_FIELDS and row.keys() & {"question", "query", "paragraphs"}):
        raise source.error(
            _SWAPPED + " If a field holds predictions, name it with --answer-field." * is_table
        )


def _read_records(source: Source) -> Predicted:
    """Records as predictions: each one's main reference and evidence."""
    answers, evidence = {}, {}
    for question in map(base.question_of, mrc.MRC.read(source, False)):
        if question.id in answers:
            raise _twice(source, question.id)
        if question.references:
            answers[question.id] = "" if question.type == "unanswerable" else question.reference
        if question.facts is not None:
            evidence[question.id] = question.facts
    return _nonempty(source, Predicted(source.name, "records", answers, evidence or None))
