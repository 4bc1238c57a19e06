"""One answer as a person reads it, with its evidence marked in the text."""

from itertools import accumulate, groupby

import click

from mrctools.schema import Passage, Span
from mrctools.training.question import Answered
from mrctools.views.table import printable

# The sentences shown on each side of the evidence.
_AROUND = 2
_SAID = {"": "(the text does not say)", None: "(the reader failed)"}


def answer_text(asked: Answered) -> str:
    """The marks are characters, so they survive a pipe. On a terminal there is colour too."""
    answer = _SAID.get(asked.answer) or " ".join(str(asked.answer).split())
    lines = [f"Answer: {click.style(printable(answer), bold=True)}"]
    if asked.confidence is not None:
        lines.append(f"Confidence: {asked.confidence:.2f}")
    marked = []
    for number, passage in enumerate(asked.passages):
        cited = {fact.sentence for fact in asked.facts if fact.passage == number}
        spans = [span for span in asked.spans if span.passage == number]
        if shown := _marked(passage, cited, spans):
            marked += [f"Passage {passage.title}:"] * (len(asked.passages) > 1) + shown
    if marked:
        legend = ["> is evidence."] * bool(asked.facts) + ["【】 holds the answer."] * bool(asked.spans)
        lines += ["", *marked, "", click.style(" ".join(legend), dim=True)]
    return "\n".join(lines) + "\n"


def _marked(passage: Passage, cited: set[int], spans: list[Span]) -> list[str]:
    """A line for each sentence near the evidence or the answer, and one for each gap."""
    starts = list(accumulate(map(len, passage.sentences), initial=0))
    inside = {
        number: parts
        for number, start in enumerate(starts[:-1])
        if (
            parts := [
                (s.start - start, s.end - start)
                for s in spans
                if s.start < starts[number + 1] and s.end > start
            ]
        )
    }
    near = {number + step for number in {*cited, *inside} for step in range(-_AROUND, _AROUND + 1)}
    lines = []
    for shown, numbers in groupby(range(len(passage.sentences)), near.__contains__) if near else ():
        if shown:
            lines += [_line(passage.sentences[n], n in cited, inside.get(n, [])) for n in numbers]
        else:
            lines.append("  …")
    return lines


def _line(sentence: str, cited: bool, parts: list[tuple[int, int]]) -> str:
    for start, end in sorted(parts, reverse=True):
        # An answer can begin in an earlier sentence, or end in a later one.
        if end <= len(sentence):
            sentence = f"{sentence[:end]}】{sentence[end:]}"
        if start >= 0:
            sentence = f"{sentence[:start]}【{sentence[start:]}"
    text = printable(" ".join(sentence.split()))
    return click.style(f"> {text}", fg="green", bold=True) if cited else f"  {text}"
