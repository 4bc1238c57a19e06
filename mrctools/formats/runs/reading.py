"""Finding the predictions in a file: rows, an object keyed by id, columns, or a wrapper around those."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from mrctools.formats import base, mrc
from mrctools.formats.corpus import inputs_of
from mrctools.formats.runs.further_fields import listing
from mrctools.formats.runs.layout import texts_in
from mrctools.formats.runs.n_best import CANDIDATES
from mrctools.formats.runs.own import OWN
from mrctools.formats.runs.registry import layout_of
from mrctools.formats.runs.rows import RowReader, repeated_id
from mrctools.formats.runs.run import IN_MEMORY, RECORDS, Fields, Row, Run
from mrctools.formats.source import UNREADABLE, Source, parse_integer
from mrctools.formats.table import columns_of
from mrctools.schema import Prediction

# HotpotQA's baseline writes its guess of the answer's type beside `answer` and `sp`.
_TYPE_COLUMNS = ("type", "type_prob")
_DEEPEST_WRAPPER = 4
_MOST_SEEDS = 100


class _AnswersAndFacts(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """HotpotQA's official layout. Making a row of each question would take a tenth of the scoring's time."""

    answer: dict[str, str]
    sp: dict[str, base.FactSet] | None = None

    def run(self, source: Source) -> Run:
        return Run(source.name, "answer-sp", dict(self.answer), self.sp, path=source.path)


def runs_in(given: object, fields: Fields) -> list[Any]:
    """The separate runs in `given`: a list of files, of lists of rows, or of objects keyed by id."""
    if isinstance(given, list) and 0 < len(given) <= _MOST_SEEDS and set(map(type, given)) == {dict}:
        texts_only = all(set(map(type, each.values())) <= {str, type(None)} for each in given)
        if texts_only and fields == Fields() and not any(_is_row(each, fields) for each in given):
            return given
    return inputs_of(given)


def read_run(given: object, fields: Fields, encoding: str | None = None) -> Run:
    def is_header(names: Sequence[str]) -> bool:
        named = (fields.id, fields.answer, fields.gold)
        return len(names) > 1 and bool(
            columns_of(names).keys() & {"id", "question"} or set(named) & set(names)
        )

    if run := _from_objects(given):
        return run
    source = Source(given, encoding, is_header, name=IN_MEMORY)
    official: _AnswersAndFacts | None = _decoded(source, _AnswersAndFacts) if fields == Fields() else None
    if official and official.answer:
        return official.run(source)
    value = _decoded(source, Any)
    values = _lenient_values(source) if value is None else [value]
    whole = values[0] if len(values) == 1 else values
    is_one_row = isinstance(whole, dict) and _is_row(whole, fields)
    if isinstance(whole, dict) and not is_one_row:
        run = _from_object(source, whole, fields)
    else:
        run = _from_list(
            source, [whole] if is_one_row else whole, fields, len(values) == 1 and not is_one_row
        )
    if not run.answers and not run.evidence:
        raise source.error("holds no predictions. Check that the run wrote them.")
    return run


def _from_objects(given: object) -> Run | None:
    """A training loop's `Prediction`s, with no trip through JSON. None leaves the rest to the slower way."""
    if not isinstance(given, list) or set(map(type, given)) != {Prediction}:
        return None
    answers = {prediction.id: prediction.answer for prediction in given}
    confidence = {p.id: p.confidence for p in given if p.confidence is not None}
    try:
        evidence = {p.id: base.fact_set(p.evidence) for p in given if p.evidence is not None}
    except AttributeError, TypeError:
        return None
    # A Struct does not check its fields' types, and an index given as text would match nothing.
    kinds = {(type(title), type(index)) for title, index in set().union(*evidence.values())}
    if (
        len(answers) < len(given)
        or set(map(type, [*answers, *answers.values()])) != {str}
        or kinds - {(str, int)}
        or not all(type(value) is float and 0 <= value <= 1 for value in confidence.values())
    ):
        return None
    return Run(IN_MEMORY, OWN.name, answers, evidence or None, confidence=confidence)


def _decoded(source: Source, kind: Any) -> Any:
    """The file's one value. None if it is not strict JSON of this type, or may repeat a key."""
    with suppress(*UNREADABLE):
        content = source.content[:]
        value = msgspec.json.decode(content, type=kind)
        # msgspec keeps the last of two equal keys in silence. A colon is lost with the other.
        if msgspec.json.encode(value).count(b":") == content.count(b":") and b"\\u003" not in content:
            return value
    return None


def _lenient_values(source: Source) -> list[Any]:
    """Through `json`, which shows repeated keys, and takes several values, NaN and half a surrogate pair."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        merged = dict(pairs)
        if len(merged) < len(pairs):
            for key, value in pairs:
                if merged[key] != value:
                    raise repeated_id(source, key)
        return merged

    def decode_all(decoder: json.JSONDecoder) -> list[Any]:
        values, position = [], 0
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
            while text[position : position + 1].isspace():
                position += 1
        return values

    with source.decoding():
        text = str(source.content, "utf-8").strip()
        try:
            values = decode_all(json.JSONDecoder(object_pairs_hook=unique))
        except ValueError:
            values = decode_all(json.JSONDecoder(object_pairs_hook=unique, parse_int=parse_integer))
        if "\\ud" in text or "\\uD" in text:
            # A model that stops inside an emoji leaves half a surrogate pair. U+FFFD scores the same.
            halves = json.dumps(values, ensure_ascii=False).encode("utf-16", "surrogatepass")
            values = json.loads(halves.decode("utf-16", "replace"))
    return values


def _is_row(whole: dict[str, Any], fields: Fields) -> bool:
    """JSON Lines of one line look like an object keyed by id."""
    roles = columns_of(whole) if len(whole) < 100 else {}
    names = [fields.id, fields.answer, roles.get("id"), roles.get("question"), *OWN.answer]
    return any(type(whole.get(name or "")) in (str, int) for name in names) or (
        layout_of([whole], set(whole)) is not OWN
    )


def _from_list(source: Source, rows: list[Any], fields: Fields, is_array: bool = False) -> Run:
    if not rows:
        return Run(source.name, OWN.name, {})
    if set(map(type, rows)) != {dict}:
        raise source.error('holds values without ids. Write {"id": ..., "answer": ...} for each question.')
    if "rules" in rows[0] and not fields.answer and mrc.MRC.recognise(source):
        return _from_records(source)
    run = RowReader(source, rows, None, fields).read()
    # Our own predictions always have the field `evidence`, so they are never taken for an official file.
    is_plain = rows[0].keys() >= {"id", "answer"} and "evidence" not in rows[0]
    if (
        is_array
        and is_plain
        and not source.sheet
        and fields.answer in (None, "answer")
        and run.layout == OWN.name
    ):
        run.layout = "id-answers" if any(type(row.get("answer")) is list for row in rows) else "id-answer"
    return run


def _from_object(source: Source, whole: dict[str, Any], fields: Fields) -> Run:
    kinds = set(map(type, whole.values()))
    if any(isinstance(whole.get(name or ""), dict) for name in (fields.answer, "answer", "sp")):
        return _from_columns(source, whole, fields)
    keys = list(whole)
    if kinds <= {str}:
        return Run(source.name, "mapping", whole, path=source.path)
    wrapped = list(_lists_of_rows(whole))
    if wrapped and kinds == {list} and _are_candidates(whole):
        return RowReader(source, [{CANDIDATES: each} for each in whole.values()], keys, fields).read()
    if dict in kinds and kinds <= {dict, type(None)} and (not wrapped or _look_alike(whole)):
        return RowReader(source, [row or {} for row in whole.values()], keys, fields).read()
    if wrapped:
        return _unwrap(source, whole, wrapped, fields)
    if not whole:
        return Run(source.name, "mapping", {})
    run = RowReader(source, [{"answer": answer} for answer in whole.values()], keys, Fields()).read()
    run.layout = "mapping"
    return run


def _are_candidates(whole: dict[str, Any]) -> bool:
    firsts = [each[0] for each in whole.values() if each]
    return all(isinstance(first, dict) and first.keys() >= {"text", "probability"} for first in firsts)


def _look_alike(whole: dict[str, Any]) -> bool:
    """Whether the object's values are rows. The parts of a wrapper have no fields in common."""
    rows = [row for row in whole.values() if row]
    if len(rows) == 1:
        return not all(isinstance(value, list | dict) for value in rows[0].values())
    return any(rows[0].keys() & row.keys() for row in rows[1:])


def _lists_of_rows(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Row]]]:
    for name, inner in value.items():
        if isinstance(inner, list) and inner and set(map(type, inner)) == {dict}:
            yield prefix + name, inner
        elif isinstance(inner, dict) and prefix.count(".") < _DEEPEST_WRAPPER:
            yield from _lists_of_rows(inner, f"{prefix}{name}.")


def _unwrap(source: Source, whole: dict[str, Any], lists: list[tuple[str, list[Row]]], fields: Fields) -> Run:
    if len(lists) > 1:
        names = " and ".join(path for path, _ in lists[:5])
        raise source.error(f"has several lists of rows: {names}. Save the predictions' list alone.")
    [(path, rows)] = lists
    run = _from_list(source, rows, fields)
    # Settings and totals stand beside the rows. A list with a value for each row could be the predictions.
    beside = [
        (name, {"": value}) for name, value in _containers(whole, rows) if len(texts_in(value)) >= len(rows)
    ]
    if beside and not fields.answer:
        raise source.error(
            f"beside the rows in {path}, it has fields that could hold the predictions: {listing(beside)}. "
            "Name the rows' field that holds them with --answer-field, or put them into the rows."
        )
    return run


def _containers(wrapper: dict[str, Any], rows: list[Row]) -> Iterator[tuple[str, Any]]:
    for name, value in wrapper.items():
        if isinstance(value, dict) and any(each is rows for _, each in _lists_of_rows(value)):
            yield from _containers(value, rows)
        elif isinstance(value, list | dict) and value is not rows and len(value) >= len(rows):
            yield name, value


def _from_columns(source: Source, whole: dict[str, Any], fields: Fields) -> Run:
    """`{answer: {id: text}, sp: {id: facts}}`, and whatever else maps fields to ids to values."""
    answers = whole.get(fields.answer or "answer", whole.get("answer", {}))
    if not isinstance(answers, dict) or not isinstance(whole.get("sp") or {}, dict):
        raise source.error(
            "`answer` and `sp` must each map ids to predictions. Correct the one that does not."
        )
    if fields.answer not in whole and "answer" in whole and whole.keys() <= {"answer", "sp", *_TYPE_COLUMNS}:
        fields = Fields(gold=fields.gold)  # The options are meant for another file of the command.
    columns = {
        name: values
        for name, values in whole.items()
        if isinstance(values, dict) and (name in ("answer", "sp") or not answers.keys().isdisjoint(values))
        if name not in _TYPE_COLUMNS or not _are_types(values)
    }
    lists = [
        (name, {"": v}) for name, v in whole.items() if isinstance(v, list) and len(v) >= len(answers) > 0
    ]
    if lists and not fields.answer:
        raise source.error(
            f"has further fields that could hold the predictions: {listing(lists)}. If `answer` holds them, "
            "add --answer-field answer, and --evidence-field sp for the evidence."
        )
    if columns.keys() <= {"answer", "sp"} and fields == Fields():
        with suppress(msgspec.ValidationError):
            return msgspec.convert({"answer": answers} | columns, _AnswersAndFacts).run(source)
    by_key: dict[str, Row] = {key: {} for key in chain(answers, columns.get("sp", ()))}
    for name, values in columns.items():
        for key in filter(by_key.__contains__, values):
            by_key[key][name] = values[key]
    keys, rows = list(by_key), list(by_key.values())
    if not answers:
        rows = [row | {"answer": None} for row in rows]
    run = RowReader(source, rows, keys, fields).read() if rows else Run(source.name, "", {})
    if not columns_of(columns).get("id"):
        # Officially an answer and its facts can be missing separately.
        run.answers = {key: run.answers[key] for key in answers if key in run.answers}
        run.layout = "answer-sp" if fields.answer in (None, "answer") else run.layout
    return run


def _are_types(values: dict[str, Any]) -> bool:
    kinds = ("span", "yes", "no", "unknown", "bridge", "comparison", "0", "1", "2", "3")
    return all(str(v) in kinds or (isinstance(v, list) and not texts_in(v)) for v in values.values())


def _from_records(source: Source) -> Run:
    """Records as predictions: each one's main reference and evidence."""
    answers: dict[str, str | None] = {}
    evidence = {}
    for question in map(base.question_of, mrc.MRC.read(source, False)):
        if question.id in answers:
            raise repeated_id(source, question.id)
        if question.references:
            answers[question.id] = "" if question.type == "unanswerable" else question.reference
        if question.facts is not None:
            evidence[question.id] = question.facts
    return Run(source.name, RECORDS, answers, evidence or None)
