"""Self-training as a way to label: evidence for yes/no questions, which have no span to derive it from."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mrctools.errors import InputError, counted, whole_number
from mrctools.prepare.label import Method, by_question
from mrctools.progress import Progress
from mrctools.readers.registry import find_reader
from mrctools.readers.settings import Changes, build_settings, from_changes, preset_of
from mrctools.schema import ANNOTATED, Record
lazy from mrctools.readers.dev_evaluator import DevEvaluator

NAME = "self-training"
# One context in this many is held out, to choose the epoch and the round.
_HELD_OUT = 8


def self_training(
    *, preset: str | None = None, settings: Changes = (), seed: int = 0, progress: Progress | None = None
) -> Method:
    """A method for `mrctools.label`. Questions with a span are labelled by the method `question`."""
    reader_class = find_reader(NAME)
    values = preset_of(reader_class, preset)[1] | from_changes(reader_class, settings)
    build_settings(reader_class, values)

    def run(records: Iterable[Record]) -> Iterator[Record]:
        labelled = list(by_question(records))
        asked = {n: each for n, each in enumerate(labelled) if _is_yes_or_no(each)}
        if any(each.evidence_source != ANNOTATED for each in asked.values()):
            reader = reader_class(build_settings(reader_class, values))
            given = _model_labelled(
                reader, list(asked.values()), whole_number(seed, "seed"), progress or Progress()
            )
            for number, record in zip(asked, given, strict=True):
                labelled[number] = record
        return iter(labelled)

    return Method(NAME, run)


def _is_yes_or_no(record: Record) -> bool:
    answer = record.answer
    closed = answer is not None and answer.type in ("yes", "no") and not record.candidates
    return closed and any(passage.text.strip() for passage in record.passages)


def _model_labelled(reader: Any, records: list[Record], seed: int, progress: Progress) -> Iterator[Record]:
    # Labels from an earlier run must not teach this one.
    examples = [
        each if each.evidence_source == ANNOTATED else replace(each, evidence=None, evidence_source=None)
        for each in records
    ]
    groups = sorted({each.group for each in examples})
    if len(groups) < 2:
        raise InputError(
            f"self-training cannot learn from yes/no questions on {counted(len(groups), 'context')}. "
            "Give more, or use --method question."
        )
    held = set(groups[::_HELD_OUT])
    # Chosen by the answers alone: most of these questions have no evidence to score.
    evaluator = DevEvaluator(
        [replace(each, evidence=None, evidence_source=None) for each in examples if each.group in held]
    )
    with tempfile.TemporaryDirectory() as scratch:
        run = evaluator.run(seed, Path(scratch), Path(scratch), progress)
        reader.fit([each for each in examples if each.group not in held], evaluator.records, run)
        model = reader.model
        documents = model.documents([each.unlabelled() for each in records])
        with model.states_kept([window for each in documents for window in each.windows], run):
            outputs = model.attend(documents)
    for record, document, output in zip(records, documents, outputs, strict=True):
        facts, confidence = model.evidence(document, output)
        labels = {"evidence": facts, "evidence_source": NAME, "evidence_confidence": round(confidence, 4)}
        yield replace(record, **labels) if facts else record
