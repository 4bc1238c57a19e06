"""Where an answer stands in a text, and which sentences that makes its evidence."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from mrctools.schema import Answer, Fact, Passage, Record, Span

# With CRLF as one character, with LF as two, and in UTF-16 as JavaScript counts.
_OTHER_LENGTHS: tuple[Callable[[str], int], ...] = (
    lambda text: len(text) - text.count("\r\n"),
    lambda text: len(text) + text.count("\n") - text.count("\r\n"),
    lambda text: len(text.encode("utf-16-le")) // 2,
)


def occurrences(text: str, part: str) -> Iterator[int]:
    """Every start of `part` in `text`, overlapping ones too."""
    start = text.find(part) if part else -1
    while start >= 0:
        yield start
        start = text.find(part, start + 1)


def nearest(text: str, part: str, start: int) -> int | None:
    """The occurrence of `part` that an offset means.

    That is the one at the offset, as we count it or as other tools do; or else the closest that is no
    piece of a longer word or number, and the earlier one on a tie.
    """
    if start >= 0 and text.startswith(part, start):
        return start
    found = list(occurrences(text, part))
    for length in _OTHER_LENGTHS if len(found) > 1 and start > 0 else ():
        place = bisect_left(found, start, key=lambda each: length(text[:each]))
        if place < len(found) and length(text[: found[place]]) == start:
            return found[place]

    def rank(each: int) -> tuple[bool, int]:
        return not (on_edge(text, each) and on_edge(text, each + len(part))), abs(each - start)

    return min(found, key=rank, default=None)


def sentence_ends(passage: Passage) -> list[int]:
    return list(accumulate(map(len, passage.sentences)))


def touched(ends: Sequence[int], start: int, end: int) -> list[int]:
    """The sentences that share a character with `start:end`, given `sentence_ends`."""
    last = min(bisect_left(ends, end), len(ends) - 1)
    # A blanked sentence ends where the one before it does, and holds no character.
    return [i for i in range(bisect_right(ends, start), last + 1) if i == 0 or ends[i] > ends[i - 1]]


def span_text(passages: Sequence[Passage], span: Span) -> str:
    return passages[span.passage].text[span.start : span.end] if span.passage < len(passages) else ""


def locate(passages: Sequence[Passage], part: str, evidence: Sequence[Fact] | None = None) -> Span | None:
    """The best mention of an answer that has no offset.

    Inside the evidence beats outside it, and a whole word or number beats a piece of one.
    """
    # Most answers stand whole in one cited sentence, and no mention can beat the first such.
    for number, sentence in sorted((f.passage, f.sentence) for f in evidence or () if f.passage is not None):
        sentences = passages[number].sentences
        if part and (start := sentences[sentence].find(part)) >= 0:
            text, start = passages[number].text, start + len("".join(sentences[:sentence]))
            if text.find(part) == start and on_edge(text, start) and on_edge(text, start + len(part)):
                return Span(number, start, start + len(part))
            break
    return _best_mention(passages, part, evidence or ())


def _best_mention(passages: Sequence[Passage], part: str, evidence: Sequence[Fact]) -> Span | None:
    cited = {(fact.passage, fact.sentence) for fact in evidence}
    cited_passages = {passage for passage, _ in cited}
    best, best_rank = None, (-1, False)
    top_rank = (2 if cited else 0, True)
    for number in sorted(range(len(passages)), key=lambda number: number not in cited_passages):
        if number not in cited_passages and best_rank >= (0, True):
            break
        text = passages[number].text
        ends = sentence_ends(passages[number]) if number in cited_passages else []
        for start in occurrences(text, part):
            end = start + len(part)
            inside = [(number, sentence) in cited for sentence in touched(ends, start, end)]
            rank = (any(inside) * (1 + all(inside)), on_edge(text, start) and on_edge(text, end))
            if rank == top_rank:
                return Span(number, start, end)
            if rank > best_rank:
                best, best_rank = Span(number, start, end), rank
    return best


def on_edge(text: str, position: int) -> bool:
    around = text[max(position - 1, 0) : position + 1]
    return len(around) < 2 or not (around.isascii() and around.isalnum())


def facts_of(passages: Sequence[Passage], answer: Answer) -> list[Fact] | None:
    """The sentences that a reference touches: none if it is unanswerable, not known if it has no span."""
    if answer.type == "unanswerable":
        return []
    facts = [
        Fact(passages[span.passage].title, sentence, span.passage)
        for span in answer.spans
        for sentence in touched(sentence_ends(passages[span.passage]), span.start, span.end)
    ]
    return list(dict.fromkeys(facts)) or None


def derive_evidence(record: Record, method: str) -> None:
    """Set the record's evidence from its spans, and mark it with the method that placed them."""
    main = record.answer
    record.evidence = facts_of(record.passages, main) if main else None
    record.evidence_source = None if record.evidence is None else method
    record.evidence_confidence = None
    if record.answers and len(record.answers) > 1:
        for answer in record.answers:
            answer.evidence = facts_of(record.passages, answer)
