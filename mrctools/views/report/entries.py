"""The questions of a report, each with its references and predictions."""

from collections.abc import Iterable, Iterator, Sequence

from mrctools.errors import counted
from mrctools.formats.context_lists import resolve
from mrctools.schema import ANNOTATED, CLOSED_TYPES, Answer, Fact, Record, Span
from mrctools.scoring.error_kinds import KINDS, changed_number
from mrctools.scoring.gold import Gold
from mrctools.views.report.locating import spans_of
from mrctools.views.report.model import AnswerLine, Page, PassageText, ShownQuestion
from mrctools.views.report.outcomes import Outcomes

# Without passages, texts are cut here: a system may copy a judgment, and a prompt may stand as the question.
_LONGEST_ANSWER = 100
_LONGEST_QUESTION = 200


def records_of(gold: Gold) -> list[Record]:
    """In the order of the gold's questions."""
    ids = set(gold.ids)
    return [record for record in gold.corpus.records() if record.id in ids]


def _spans(spans: Iterable[Span]) -> list[tuple[int, int, int]]:
    return [(span.passage, span.start, span.end) for span in spans]


def _cite(line: AnswerLine, facts: Sequence[Fact], titled: bool) -> None:
    line.facts = [(fact.passage, fact.sentence) for fact in facts if fact.passage is not None]
    if outside := [fact for fact in facts if fact.passage is None]:
        listed = "; ".join(f"{f.title.strip()} sentence {f.sentence}".strip() for f in outside)
        # A title can be a judgment's first sentence.
        line.notes.append(
            f"Evidence outside the passages: {listed if titled else counted(len(outside), 'sentence')}."
        )


def reference_line(answer: Answer, name: str) -> AnswerLine:
    text = answer.text
    line = AnswerLine("gold", name, text, "" if text else "(no answer)", spans=_spans(answer.spans))
    if answer.lost:
        line.notes.append("Extraction cut this answer away.")
    return line


def gold_lines(record: Record, passages: bool) -> list[AnswerLine]:
    """Each different reference, the main one first."""
    main = record.answer or Answer("unanswerable", "")
    lines: dict[str, AnswerLine] = {}
    for answer in (main, *(record.answers or ())):
        line = lines.setdefault(answer.text, reference_line(answer, "gold"))
        line.spans += [span for span in _spans(answer.spans) if span not in line.spans]
        # A prediction is scored against the derived evidence of the reference that it matches.
        if not line.facts and answer is not main and record.evidence_source != ANNOTATED:
            _cite(line, answer.evidence or (), passages)
        elif answer is main and not line.facts and not line.notes:
            _cite(line, record.evidence or (), passages)
    return list(lines.values())


def predicted_line(outcomes: Outcomes, position: int, record: Record, passages: bool) -> AnswerLine:
    run, kinds = outcomes.run, outcomes.kinds[position]
    question = outcomes.score.gold.questions[position]
    text, kind = run.answers[position], outcomes.predicted_types[position]
    scores = ((name, run.columns[metric][position]) for metric, name in outcomes.metrics.items())
    line = AnswerLine(
        "predicted",
        outcomes.name,
        text or "",
        "" if text else "(no answer)" if kind == "unanswerable" else f"({kind})",
        tags=[KINDS[kind] for kind in kinds],
        scores=" · ".join(f"{name} {100 * value:.4g}" for name, value in scores if value is not None),
    )
    if run.raw_answers and run.raw_answers[position] != text:
        line.raw = run.raw_answers[position] or ""
    if run.confidence and text is not None:
        line.scores += f" · confidence {run.confidence[position]:.2f}"
    if changed := changed_number(run, position, question):
        line.notes.append(f"It has {changed[1]} where the reference has {changed[0]}.")
    cited = sorted((run.evidence and run.evidence[position]) or ())
    only = record.passages[0].title if question.by_index else None
    facts = [resolve(record.passages, title if only is None else only, number) for title, number in cited]
    _cite(line, facts, passages)
    if text and kind not in CLOSED_TYPES and passages and record.passages:
        spans, note = spans_of(text, record, facts or record.evidence or ())
        line.spans = _spans(spans)
        # Nobody expects an answer in the system's own words to stand in the text.
        if note and (spans or kind != "free"):
            line.notes.insert(0, note)
    return line


def _cut(text: str, length: int) -> str:
    return text[:length] + "…" * (len(text) > length)


def add_entries(page: Page, questions: Iterable[tuple[Record, list[AnswerLine]]], passages: bool) -> None:
    texts: dict[PassageText, int] = {}
    for record, lines in questions:
        shown = record.passages if passages else ()
        numbers = [
            texts.setdefault((passage.title, tuple(passage.sentences)), len(texts)) for passage in shown
        ]
        for line in () if passages else lines:
            line.text = _cut(line.text, _LONGEST_ANSWER)
            line.raw, line.spans, line.facts = "", [], []
        question = record.question if passages else _cut(record.question, _LONGEST_QUESTION)
        page.questions.append(ShownQuestion(record.id, question, record.language, numbers, lines))
    page.passages = list(texts)
    if not passages:
        page.notes.append("This report leaves out the passages, and cuts long questions and answers short.")


def legend_of(page: Page, records: Sequence[Record]) -> Iterator[tuple[str, str, str]]:
    """The marks that the page has."""
    lines = [line for entry in page.questions for line in entry.lines]
    marked = {line.side for line in lines if line.spans}
    yield from ((f"{side} answer", side, "") for side in sorted(marked))
    if len(marked) > 1:
        yield "both", "gold predicted", ""
    citing = {line.name for line in lines if line.facts}
    if "gold" in citing:
        derived = {r.evidence_source not in (None, ANNOTATED) for r in records if r.evidence}
        origin = (
            "gold evidence"
            if derived == {False}
            else "derived evidence"
            if all(derived)
            else "gold or derived evidence"
        )
        yield origin, "gold-fact", "G"
    for name in sorted(citing - {"gold"}):
        yield (
            (f"evidence of {name}", "predicted-fact", name)
            if page.names_on_marks
            else ("predicted evidence", "predicted-fact", "P")
        )


def evidence_note(records: Iterable[Record]) -> list[str]:
    methods = sorted({r.evidence_source or ANNOTATED for r in records if r.evidence} - {ANNOTATED})
    return [f"Derived evidence was found by a rule ({', '.join(methods)}); no annotator chose it."] * bool(
        methods
    )
