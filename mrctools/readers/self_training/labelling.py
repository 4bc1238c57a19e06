"""Self-training as a way to label: evidence for yes/no questions, which have no span to derive it from."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mrctools.errors import InputError, counted
from mrctools.prepare.label import Method, by_question
from mrctools.progress import Progress
from mrctools.readers.judging import Judge
from mrctools.readers.registry import find_reader
from mrctools.readers.settings import Changes, build_settings, from_changes, preset_of
from mrctools.schema import ANNOTATED, Record

NAME = "self-training"
# One context in this many is held out, to choose the epoch and the round.
_HELD_OUT = 8


def self_training(
    *, preset: str | None = None, settings: Changes = (), seed: int = 0, progress: Progress | None = None
) -> Method:
    """A method for `mrctools.label`. Questions with a span are labelled by the method `question`."""
    kind = find_reader(NAME)
    values = preset_of(kind, preset)[1] | from_changes(kind, settings)
    build_settings(kind, values)

    def run(records: Iterable[Record]) -> Iterator[Record]:
        labelled = list(by_question(records))
        asked = {n: each for n, each in enumerate(labelled) if _is_yes_or_no(each)}
        if any(each.evidence_source != ANNOTATED for each in asked.values()):
            reader = kind(build_settings(kind, values))
            given = _taught(reader, list(asked.values()), seed, progress or Progress())
            for number, record in zip(asked, given, strict=True):
                labelled[number] = record
        return iter(labelled)

    return Method(NAME, run)


def _is_yes_or_no(record: Record) -> bool:
    answer = record.answer
    closed = answer is not None and answer.type in ("yes", "no") and not record.candidates
    return closed and any(passage.text.strip() for passage in record.passages)


def _taught(reader: Any, records: list[Record], seed: int, progress: Progress) -> Iterator[Record]:
    # Labels from an earlier run must not teach this one.
    lessons = [
        each if each.evidence_source == ANNOTATED else replace(each, evidence=None, evidence_source=None)
        for each in records
    ]
    groups = sorted({each.group for each in lessons})
    if len(groups) < 2:
        raise InputError(
            f"self-training cannot learn from yes/no questions on {counted(len(groups), 'context')}. "
            "Give more, or use --method question."
        )
    held = set(groups[::_HELD_OUT])
    # Chosen by the answers alone: most of these questions have no evidence to score.
    judge = Judge(
        [replace(each, evidence=None, evidence_source=None) for each in lessons if each.group in held]
    )
    with tempfile.TemporaryDirectory() as scratch:
        run = judge.run(seed, Path(scratch), Path(scratch), progress)
        reader.fit([each for each in lessons if each.group not in held], judge.records, run)
        model = reader.model
        if model.frozen:
            model.frozen.folder = model.frozen.folder or run.shared
        questions = model.questions([each.unlabelled() for each in records])
        verdicts = model.judge(questions)
    for record, question, verdict in zip(records, questions, verdicts, strict=True):
        facts, confidence = model.evidence(question, verdict)
        labels = {"evidence": facts, "evidence_source": NAME, "evidence_confidence": round(confidence, 4)}
        yield replace(record, **labels) if facts else record
