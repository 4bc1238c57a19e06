"""Writing predictions: our JSON Lines, or a data set's official layout."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from mrctools.errors import InputError, choose, counted
from mrctools.files import Path, atomic
from mrctools.formats import FORMATS, base, mrc
from mrctools.formats.base import Format, Target
from mrctools.formats.output import output_format
from mrctools.schema import Prediction, Record
from mrctools.spans import span_text

Pairs = list[tuple[Prediction, Record]]


def _spelled(prediction: Prediction, format: Format) -> str:
    return (
        format.spelling.get(prediction.answer or "unanswerable", prediction.answer)
        if prediction.answer in ("yes", "no", "")
        else prediction.answer
    )


def _own_id(record: Record) -> str | int:
    return base.source_id(record, base.unpack(record, record.dataset))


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


LAYOUTS: dict[str, Callable[[Pairs, Format, Target], None]] = {
    "mapping": _write_mapping,
    "answer-sp": _write_answer_sp,
    "id-answer": _write_id_answer,
    "id-answers": _write_id_answer,
    "dureader": _write_dureader,
}


def prediction_format(to: str) -> Format:
    """The format named by `to`, if predictions can be written in it."""
    return choose("prediction format", to, {n: f for n, f in FORMATS.items() if f.layout or n == "mrc"})


def write_predictions(
    predictions: Iterable[Prediction], records: Iterable[Record], path: Path, to: str = "mrc"
) -> list[str]:
    """Write our JSON Lines, or a data set's submission layout. Returns what that cannot hold."""
    format = prediction_format(to)
    if output_format(None, path) is not mrc.MRC:
        raise InputError(
            f"{os.fspath(path)}: predictions are written as JSON. Name the file .json or .jsonl."
        )
    by_id = {record.id: record for record in records}
    pairs = [(prediction, by_id[prediction.id]) for prediction in predictions]
    with atomic(path) as file:
        target = Target(file, os.fspath(path), ".json", Counter())
        if format.layout is None:
            target.write_items((prediction for prediction, _ in pairs), lines=True)
        else:
            LAYOUTS[format.layout](pairs, format, target)
    dropped = sum(bool(prediction.evidence) for prediction, _ in pairs)
    if dropped and format.layout not in (None, "answer-sp"):
        return [f"The {to} layout cannot hold evidence ({counted(dropped, 'question')})."]
    return []
