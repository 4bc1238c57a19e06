"""Faults in data files, and contexts that several files share."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from mrctools.formats.corpus import Corpus, Data, inputs_of
from mrctools.formats.findings import FINDINGS
from mrctools.formats.registry import source_format
from mrctools.prepare.personal_data import masked, personal_numbers
from mrctools.prepare.split.grouping import Grouping
from mrctools.progress import Progress
from mrctools.schema import ANNOTATED, Record, group_of
from mrctools.spans import facts_of

_EXAMPLES = 3
# Retrieved passages often lack the gold ones, so there these two are no errors.
_RETRIEVAL_MISSES = ("fact-points-nowhere", "answer-not-in-text")


class Finding(Struct):
    """`examples` are question ids. `other` is the earlier file of a leak. `cells` are a table's."""

    file: str
    code: str
    severity: str
    count: int
    examples: list[str]
    what: str
    remedy: str
    other: str | None = None
    cells: list[str] = []


class CheckedFile(Struct):
    file: str
    format: str
    questions: int


class Check(Struct):
    files: list[CheckedFile]
    findings: list[Finding]
    warnings: list[str] = []

    @property
    def passed(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            **msgspec.to_builtins({"files": self.files, "findings": self.findings}),
        }


class _Member(Struct, gc=False):
    id: str
    # Hashes of the context as it is written, and of its letters and digits.
    content: str
    context: int


def check(
    data: Data, *, format: str | None = None, encoding: str | None = None, progress: Progress | None = None
) -> Check:
    """Examine each input, and with several, look for contexts that they share or nearly share."""
    inputs = inputs_of(data)
    result, grouping = Check([], []), Grouping()
    members: list[list[_Member]] = []
    for given in inputs:
        corpus = Corpus(given, format=format, encoding=encoding, progress=progress, allow_duplicates=True)
        source, retrieved, questions = corpus.sources[0], set(), 0
        members.append([])
        for record in corpus.records():
            if source_format(record).retrieved:
                retrieved.add(record.id)
            for code in (*_faults(record, corpus.formats[0].lossless), *_personal_data(record)):
                source.note(code, record.id)
            questions += 1
            if len(inputs) > 1:
                members[-1].append(_Member(record.id, group_of(record), grouping.add(record)))
        grouping.end_file()
        result.files.append(CheckedFile(source.name, corpus.formats[0].name, questions))
        for code in FINDINGS:
            if ids := source.findings.get(code):
                is_quirk = code in _RETRIEVAL_MISSES and retrieved.issuperset(ids)
                result.findings.append(_finding(source.name, code, ids, is_quirk))
                cells = source.details.get(code, {})
                result.findings[-1].cells = list(map(masked, sorted(cells, key=cells.__getitem__)))
    if len(inputs) > 1:
        result.findings += _leaks([file.file for file in result.files], members, grouping)
    return result


def _finding(
    file: str, code: str, ids: list[str], is_quirk: bool = False, other: str | None = None
) -> Finding:
    kind = FINDINGS[code]
    severity = "error" if kind.error and not is_quirk else "warning"
    examples = list(map(masked, list(dict.fromkeys(ids))[:_EXAMPLES]))
    return Finding(file, code, severity, len(ids), examples, kind.what, kind.remedy, other)


def _personal_data(record: Record) -> frozenset[str]:
    texts = [record.question, *record.candidates, record.extra]
    texts += [answer.text for answer in record.answers or ()] + [piece.value for piece in record.slices]
    context = "\n".join(f"{passage.title}\n{passage.text}" for passage in record.passages)
    return _numbers_in(context).union(personal_numbers("\n".join(texts)))


@lru_cache(maxsize=1)
def _numbers_in(context: str) -> frozenset[str]:
    return frozenset(personal_numbers(context))


def _faults(record: Record, converted: bool) -> Iterator[str]:
    answers, facts = record.answers or [], record.evidence or []
    if not record.question.strip():
        yield "empty-question"
    if record.answers is None:
        yield "unlabelled"
    if len({answer.type for answer in answers}) > 1:
        yield "references-disagree"
    if len(set(facts)) < len(facts):
        yield "repeated-fact"
    if record.evidence_source == ANNOTATED and record.answer and record.answer.spans:
        cited = {(fact.passage, fact.sentence) for fact in facts}
        if not all((f.passage, f.sentence) in cited for f in facts_of(record.passages, record.answer) or ()):
            yield "answer-outside-evidence"
    # Reading a source format notes these two as it goes. Our records keep only their traces.
    if converted:
        yield from ("fact-points-nowhere" for fact in facts if fact.passage is None)
        unplaced = [a for a in answers if a.type == "span" and not a.spans and not a.lost]
        if unplaced and any(passage.text for passage in record.passages):
            if not source_format(record).retrieved:
                yield from ["unlocated"] * len(unplaced)
            elif len(unplaced) == len(answers):  # Of an answer's many aliases, one is enough.
                yield "answer-not-in-text"


def _leaks(names: list[str], members: list[list[_Member]], grouping: Grouping) -> Iterator[Finding]:
    """Each question is reported once, under its closest tie to an earlier file."""
    ties: dict[tuple[int, int], tuple[str, int]] = {}
    for code in grouping.join_in_steps():
        first_file: dict[int, int] = {}
        for number, questions in enumerate(members):
            for context in {question.context for question in questions}:
                if (other := first_file.setdefault(grouping.group(context), number)) != number:
                    ties.setdefault((number, context), (code, other))
    first_with_content: dict[str, int] = {}
    for number, questions in enumerate(members):
        leaked: dict[tuple[str, int], list[str]] = defaultdict(list)
        for question in questions:
            if (same := first_with_content.setdefault(question.content, number)) != number:
                leaked["shared-context", same].append(question.id)
            elif tie := ties.get((number, question.context)):
                leaked[tie].append(question.id)
        for (code, other), ids in sorted(leaked.items(), reverse=True):
            yield _finding(names[number], code, ids, other=names[other])
