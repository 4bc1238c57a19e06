"""What the report shows, as plain data."""

from collections.abc import Iterator
from typing import Any

from mrctools.formats.context_lists import resolve
from mrctools.schema import Fact, Record
from mrctools.scoring.error_kinds import KINDS, errors_of
from mrctools.scoring.score import Score
from mrctools.scoring.spelling import type_of
from mrctools.scoring.summary import Summary
from mrctools.spans import locate
from mrctools.views.scores import headlines, marked, notes_of, title_of


def content_of(score: Score) -> dict[str, Any]:
    shown = headlines(score)
    passages: dict[tuple[str, tuple[str, ...]], int] = {}
    questions = list(_questions(score, [metric for metric in shown if metric != "bleu_4"], passages))

    def point(summary: Summary, metric: str) -> list[float | None]:
        return [summary.mean(metric), *(summary.interval(metric) or ())]

    return {
        "title": title_of(score),
        "notes": [
            *notes_of(score),
            *([f"The questions below are those of {score.runs[0].name}."] * (len(score.runs) > 1)),
        ],
        "warnings": score.warnings,
        "metrics": [
            [marked(score, m), score.count(m), point(score, m)] for m in score.names if score.count(m)
        ],
        "headlines": [marked(score, metric) for metric in shown],
        "slices": [
            [f"{name}={value}", summary.questions, [point(summary, metric) for metric in shown]]
            for name, values in score.slices.items()
            for value, summary in values.items()
            if len(values) > 1 and summary.questions
        ],
        "kinds": KINDS,
        "questions": questions,
        "passages": list(passages),
    }


def _questions(
    score: Score, metrics: list[str], passages: dict[tuple[str, tuple[str, ...]], int]
) -> Iterator[dict[str, Any]]:
    run, gold = score.runs[0], score.gold
    positions = {id: position for position, id in enumerate(gold.ids)}
    for record in gold.corpus.records():
        if (position := positions.get(record.id)) is None:
            continue
        question, answer = gold.questions[position], run.answers[position]
        kind = "missing" if answer is None else type_of(answer, question)
        facts = _predicted_facts(record, (run.evidence and run.evidence[position]) or frozenset())
        spans = record.answer.spans if record.answer else []
        # A right answer is shown where the gold has it, and any other inside the evidence if it is there.
        if kind in ("yes", "no", "unanswerable", "missing"):
            found = []
        elif record.answer and answer == record.answer.text:
            found = spans
        else:
            found = (
                [span] if (span := locate(record.passages, answer or "", facts or record.evidence)) else []
            )
        own = {"dataset": question.dataset, "answer_type": question.type, **dict(question.slices)}
        values = {metric: run.columns[metric][position] for metric in metrics}
        yield {
            "id": record.id,
            "question": record.question,
            "references": question.references,
            "answer": answer,
            "types": [question.type, kind],
            "errors": errors_of(run, position, question),
            "slices": [f"{name}={value}" for name, value in own.items()],
            "scores": {
                metric: round(100 * value, 1) for metric, value in values.items() if value is not None
            },
            "passages": [
                passages.setdefault((p.title, tuple(p.sentences)), len(passages)) for p in record.passages
            ],
            "spans": [[(span.passage, span.start, span.end) for span in side] for side in (spans, found)],
            "facts": [
                [(fact.passage, fact.sentence) for fact in side] for side in (record.evidence or (), facts)
            ],
        }


def _predicted_facts(record: Record, keys: frozenset[tuple[str, int]]) -> list[Fact]:
    by_index = [passage.title for passage in record.passages] == [""]
    return [resolve(record.passages, "" if by_index else title, sentence) for title, sentence in sorted(keys)]
