"""Worked examples for a prompt, from a labelled file."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice

from xxhash import xxh3_64_intdigest

from mrctools.errors import InputError, counted
from mrctools.formats.corpus import Corpus
from mrctools.prepare.split.grouping import groups_of
from mrctools.readers.llm.template import Template, numbered
from mrctools.readers.selection import select_passages
from mrctools.schema import Record

Message = dict[str, str]

_CLOSED_ANSWERS = {"yes": "yes", "no": "no", "unanswerable": ""}


class Shots:
    """Every question gets the same examples, but for those that it must not see."""

    def __init__(
        self, path: str, count: int, seed: int, template: Template, max_passages: int | None
    ) -> None:
        corpus = Corpus(path)
        self._path, self._count, self._template, self._max_passages = path, count, template, max_passages
        self._records = _in_order(list(corpus.records()), seed)
        self._usable = [number for number, record in enumerate(self._records) if _teaches(record)]
        self._turns: dict[int, list[Message]] = {}
        self.paths, self.warnings = corpus.paths, corpus.warnings
        if not self._usable:
            raise InputError(f"{path}: has no labelled question to show as an example. Give a training file.")

    def for_each(self, questions: Sequence[Record]) -> list[list[Message]]:
        """For each question, the turns of the chat that come before it."""
        # As one file, since a file's only title joins nothing, and a sample may have only one.
        [groups] = groups_of([*self._records, *questions])
        chosen = []
        for question, group in zip(questions, groups[len(self._records) :], strict=True):
            others = (number for number in self._usable if groups[number] != group)
            shots = list(islice(self._suited(question, others), self._count))
            if len(shots) < self._count:
                raise InputError(
                    f"{self._path}: has {counted(len(shots), 'example')} for question {question.id}, "
                    f"not {self._count}. An example must be in the question's language, and on another "
                    "text. Give a larger file, or fewer shots."
                )
            chosen.append([turn for turns in shots for turn in turns])
        return chosen

    def _suited(self, question: Record, numbers: Iterator[int]) -> Iterator[list[Message]]:
        asked = question.question.casefold().split()
        for number in numbers:
            example = self._records[number]
            # Without labels, groups cannot tie two copies of a question whose passages all differ.
            if _kind(example) == _kind(question) and example.question.casefold().split() != asked:
                if number not in self._turns:
                    self._turns[number] = self._worked(example)
                if self._turns[number]:
                    yield self._turns[number]

    def _worked(self, example: Record) -> list[Message]:
        """The prompt and the right reply; or nothing, if the prompt would not show the evidence."""
        assert example.answer is not None
        shown = example.unlabelled()
        if self._max_passages:
            [shown] = select_passages([shown], self._max_passages)
        cited = example.evidence or []
        if not all(f.passage is not None and shown.passages[f.passage].sentences[f.sentence] for f in cited):
            return []
        reply = {
            "answer": _CLOSED_ANSWERS.get(example.answer.type, example.answer.text),
            "evidence": [number for number, fact in enumerate(numbered(example.passages)) if fact in cited],
        }
        return [
            {"role": "user", "content": self._template.fill(shown)},
            {"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)},
        ]


def _kind(record: Record) -> tuple[str, bool]:
    return record.language, bool(record.candidates)


def _teaches(record: Record) -> bool:
    """A span that is not in the text would teach the model to answer from memory."""
    answer = record.answer
    return bool(answer and (answer.spans or answer.type != "span") and record.question.strip())


def _in_order(records: list[Record], seed: int) -> list[Record]:
    """Shuffled; but those with known evidence come first, and one for each context before any second."""
    shuffled = sorted(records, key=lambda record: xxh3_64_intdigest(f"{seed} {record.id}".encode()))
    firsts = {record.group: record for record in reversed(shuffled)}
    return sorted(shuffled, key=lambda record: (record.evidence is None, firsts[record.group] is not record))
