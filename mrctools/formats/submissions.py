"""Writing predictions: our JSON Lines, a sheet, or a data set's official layout."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from mrctools.errors import InputError, choose, counted
from mrctools.files import Path, atomic
from mrctools.formats import base, mrc
from mrctools.formats.base import Format, Target
from mrctools.formats.context_lists import resolve
from mrctools.formats.output import output_format, suffix_of
from mrctools.formats.registry import FORMATS
from mrctools.formats.table import TABLE
from mrctools.formats.table.writing import write_rows
from mrctools.schema import Prediction, Record
from mrctools.spans import span_text
from mrctools.text.words import letters

Pairs = list[tuple[Prediction, Record]]

# Blank; divided like several quotes; or opening like a list or a sentence number.
_NOT_A_QUOTE = re.compile(r"^$|[\r\n|｜]|^\[|^[\d\W]+$")


def _spelled(prediction: Prediction, format: Format) -> str:
    text = prediction.answer or ""
    return format.spelling.get(text or "unanswerable", text) if text in ("yes", "no", "") else text


def _own_id(record: Record) -> str | int:
    return base.source_id(record, base.unpack(record, record.dataset))


def _own_line(prediction: Prediction) -> dict[str, Any]:
    fields, optional = msgspec.structs.asdict(prediction), ("confidence", "source_spans")
    return {name: value for name, value in fields.items() if name not in optional or value is not None}


def _write_mapping(pairs: Pairs, format: Format, target: Target) -> None:
    target.file.write(msgspec.json.encode({p.id: _spelled(p, format) for p, _ in pairs}) + b"\n")


def _write_answer_sp(pairs: Pairs, format: Format, target: Target) -> None:
    answers = {p.id: _spelled(p, format) for p, _ in pairs}
    facts = {p.id: [(f.title, f.sentence) for f in p.evidence] for p, _ in pairs if p.evidence is not None}
    target.file.write(msgspec.json.encode({"answer": answers, "sp": facts}) + b"\n")


def _write_id_answer(pairs: Pairs, format: Format, target: Target) -> None:
    def answer(prediction: Prediction, record: Record) -> str | list[str]:
        text = _spelled(prediction, format)
        if format.layout == "id-answer":
            return text
        parts = [span_text(record.passages, span) for span in prediction.spans]
        return parts if text and "".join(parts) == text else [text]

    target.write_items({"id": _own_id(record), "answer": answer(p, record)} for p, record in pairs)


def _write_dureader(pairs: Pairs, format: Format, target: Target) -> None:
    def line(prediction: Prediction, record: Record) -> dict[str, Any]:
        kind = base.slice_values(record, ["type"]).get("type", "")
        blank: dict[str, Any] = {"yesno_answers": [], "entity_answers": [[]]}
        return {
            "question_id": _own_id(record),
            "question_type": kind,
            "answers": [prediction.answer],
            **blank,
        }

    target.write_items((line(*pair) for pair in pairs), lines=True)


def _write_msmarco(pairs: Pairs, format: Format, target: Target) -> None:
    lines = ({"query_id": _own_id(record), "answers": [_spelled(p, format)]} for p, record in pairs)
    target.write_items(lines, lines=True)


LAYOUTS: dict[str, Callable[[Pairs, Format, Target], None]] = {
    "mapping": _write_mapping,
    "answer-sp": _write_answer_sp,
    "id-answer": _write_id_answer,
    "id-answers": _write_id_answer,
    "dureader": _write_dureader,
    "msmarco": _write_msmarco,
}


def prediction_format(to: str) -> Format:
    """The format named by `to`, if predictions can be written in it."""
    return choose("prediction format", to, {n: f for n, f in FORMATS.items() if f.layout or n == "mrc"})


def _evidence_cell(prediction: Prediction, record: Record) -> str:
    """Quotes, one a line, for people to read. Facts in JSON where quotes would be ambiguous."""
    if prediction.evidence is None:
        return ""
    facts = [resolve(record.passages, fact.title, fact.sentence) for fact in prediction.evidence]
    quotes = [
        "" if fact.passage is None else record.passages[fact.passage].sentences[fact.sentence].strip()
        for fact in facts
    ]
    text = letters(base.one_text(record)[0])
    if quotes and all(text.count(letters(quote)) == 1 and not _NOT_A_QUOTE.search(quote) for quote in quotes):
        return "\n".join(quotes)
    return msgspec.json.encode([(fact.title, fact.sentence) for fact in facts]).decode()


def _write_sheet(pairs: Pairs, target: Target) -> None:
    rows = ({"id": p.id, "answer": p.answer or "", "evidence": _evidence_cell(p, r)} for p, r in pairs)
    write_rows(rows, target, header=("id", "answer", "evidence"))


def check_destination(path: Path, to: str = "mrc") -> None:
    """Raise if predictions cannot be written so. Call it before the work of predicting."""
    container, layout = output_format(None, path), prediction_format(to).layout
    if container not in (mrc.MRC, TABLE):
        raise InputError(f"{os.fspath(path)}: predictions are written as .json, .jsonl, .csv or .xlsx.")
    if container is TABLE and layout:
        raise InputError(f"{os.fspath(path)}: the {to} layout is JSON. Name the file .json, or drop --to.")


def write_predictions(
    predictions: Iterable[Prediction], records: Iterable[Record], path: Path, to: str = "mrc"
) -> list[str]:
    """Write our JSON Lines, a sheet, or a data set's submission layout. Returns what that cannot hold."""
    check_destination(path, to)
    format, is_sheet = prediction_format(to), output_format(None, path) is TABLE
    by_id = {record.id: record for record in records}
    pairs = [(prediction, by_id[prediction.id]) for prediction in predictions]
    # Only our own layout can say that a prediction failed. Elsewhere it would pass for "no answer".
    answered = [pair for pair in pairs if pair[0].answer is not None]
    with atomic(path) as file:
        target = Target(file, os.fspath(path), suffix_of(path) if is_sheet else ".json", Counter())
        if is_sheet:
            _write_sheet(answered, target)
        elif format.layout:
            LAYOUTS[format.layout](answered, format, target)
        else:
            target.write_items((_own_line(prediction) for prediction, _ in pairs), lines=True)
            return []
    warnings = []
    if failed := len(pairs) - len(answered):
        warnings.append(f"{os.fspath(path)}: leaves out {counted(failed, 'failed prediction')}.")
    dropped = sum(bool(prediction.evidence) for prediction, _ in answered)
    if dropped and format.layout not in (None, "answer-sp"):
        warnings.append(f"The {to} layout cannot hold evidence ({counted(dropped, 'question')}).")
    return warnings
