"""SQuAD-document: each question over the whole article that its paragraph is from."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from mrctools.errors import InputError
from mrctools.formats.registry import source_format
from mrctools.formats.squad_writer import extra_over_whole_article
from mrctools.prepare.split.grouping import context_key
from mrctools.schema import Fact, Passage, Record, context_hash

# Every question gets a copy of its article. SQuAD's longest has a tenth of this.
_LONGEST_ARTICLE = 1_000_000


def over_whole_articles(records: Iterable[Record], name: str) -> Iterator[Record]:
    """An article is the paragraphs that have one title in this input. Each becomes a passage."""
    records = list(records)
    paragraphs: dict[str, dict[str, Passage]] = {}
    for record in records:
        passage = _paragraph(record, name)
        paragraphs.setdefault(passage.title, {}).setdefault(passage.text, passage)
    articles = {title: _Document(title, own, name) for title, own in paragraphs.items()}
    return (articles[record.passages[0].title].around(record) for record in records)


def _paragraph(record: Record, name: str) -> Passage:
    is_titled = len(record.passages) == 1 and record.passages[0].title.strip()
    if not is_titled or not source_format(record).titles_name_documents or record.source_offsets:
        raise InputError(
            f"{name}: question {record.id} is not on one whole paragraph of an article with a title. "
            "Give --whole-article a file in SQuAD's shape, from before `extract`."
        )
    return record.passages[0]


class _Document:
    def __init__(self, title: str, paragraphs: dict[str, Passage], name: str) -> None:
        if sum(map(len, paragraphs)) > _LONGEST_ARTICLE:
            raise InputError(
                f"{name}: the article {title[:40]!r} has more than {_LONGEST_ARTICLE:,} characters, the "
                "limit of --whole-article. Give each article a title of its own."
            )
        self._numbers = {text: number for number, text in enumerate(paragraphs)}
        # A fact names its passage by the title, so no two may have the same.
        numbered = [replace(p, title=f"{title} ({n})") for n, p in enumerate(paragraphs.values(), 1)]
        self._passages = numbered if len(numbered) > 1 else list(paragraphs.values())
        # So that `split` and `check` know these paragraphs in other data.
        self._contexts = {f"{key:016x}" for key in map(context_key, paragraphs) if key is not None}
        self._group = context_hash(paragraphs) or ""

    def around(self, record: Record) -> Record:
        number = self._numbers[record.passages[0].text]

        def moved(facts: list[Fact] | None) -> list[Fact] | None:
            title = self._passages[number].title
            return facts and [f if f.passage is None else Fact(title, f.sentence, number) for f in facts]

        answers = record.answers and [
            replace(
                each, spans=[replace(s, passage=number) for s in each.spans], evidence=moved(each.evidence)
            )
            for each in record.answers
        ]
        return replace(
            record,
            group=self._group,
            passages=self._passages.copy(),
            source_contexts=sorted(self._contexts.union(record.source_contexts)),
            answers=answers,
            evidence=moved(record.evidence),
            extra=extra_over_whole_article(record),
        )
