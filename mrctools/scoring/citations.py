"""Evidence given as sentence numbers or as quotes, turned into facts."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from mrctools.errors import counted
from mrctools.formats.base import FactKey
from mrctools.formats.runs.run import Citation, Run
from mrctools.schema import Passage
from mrctools.scoring.gold import Gold
from mrctools.spans import occurrences, touched
from mrctools.text.words import letters

_FEWEST_TO_JUDGE = 3


def resolve_citations(run: Run, gold: Gold) -> None:
    """Adds to the run's evidence. What names no sentence stays as a wrong fact."""
    if not run.citations or not any(question.facts is not None for question in gold.questions):
        return
    evidence = run.evidence = dict(run.evidence or {})
    quotes, lost = 0, []
    for id, citations in run.citations.items():
        facts: set[FactKey] = set()
        for place, citation in enumerate(dict.fromkeys(citations)):
            found = facts_cited(gold.passages.get(id, []), citation)
            if isinstance(citation, str) and id in gold.passages:
                quotes += 1
                lost += [citation] * (not found)
            facts.update(found or [("", -1 - place)])
        evidence[id] = frozenset(facts)
    if len(lost) == quotes >= _FEWEST_TO_JUDGE:
        raise run.error(
            f"none of the quotes in its evidence is in the passages, such as {lost[0][:30]!r}. "
            "Quote the passages, or give sentence numbers or facts."
        )
    if lost:
        run.warnings = [
            *run.warnings,
            f"{counted(len(lost), 'quote')} such as {lost[0][:30]!r} match no sentence, and count as wrong.",
        ]


def facts_cited(passages: Sequence[Passage], citation: Citation) -> list[FactKey]:
    """A number counts from 0 through all the passages. A quote is compared by letters and digits."""
    if isinstance(citation, str):
        ranked = _quoted(passages, letters(citation))
        return min(ranked, key=lambda pair: pair[0], default=(0, []))[1]
    for passage in passages:
        if 0 <= citation < len(passage.sentences):
            return [(passage.title, citation)]
        citation -= len(passage.sentences)
    return []


def _quoted(passages: Sequence[Passage], quote: str) -> Iterator[tuple[int, list[FactKey]]]:
    """Each place, with how many letters of its sentences the quote leaves out."""
    for passage in passages:
        sentences = list(map(letters, passage.sentences))
        ends = list(accumulate(map(len, sentences)))
        for start in occurrences("".join(sentences), quote):
            numbers = touched(ends, start, start + len(quote))
            spare = sum(len(sentences[number]) for number in numbers) - len(quote)
            yield spare, [(passage.title, number) for number in numbers]


def counts_from_one(run: Run, gold: Gold) -> bool:
    """Whether the run never cites sentence 0, and sometimes the one past a passage's last."""
    numbers = {id: [n for n in cited if isinstance(n, int)] for id, cited in run.citations.items()}
    facts = run.evidence or {}
    if numbers:
        facts = {id: cited for id, cited in facts.items() if id not in numbers}
    if any(0 in cited for cited in numbers.values()) or any(n == 0 for c in facts.values() for _, n in c):
        return False
    if not any(numbers.values()) and not any(facts.values()):
        return False
    for id in (facts.keys() | numbers.keys()) & gold.by_id.keys():
        passages = gold.passages.get(id, [])
        sizes = {passage.title: len(passage.sentences) for passage in passages}
        by_index = gold.by_id[id].by_index
        if any(n == sizes.get(passages[0].title if by_index else title) for title, n in facts.get(id, ())):
            return True
        if passages and sum(len(passage.sentences) for passage in passages) in numbers.get(id, ()):
            return True
    return False
