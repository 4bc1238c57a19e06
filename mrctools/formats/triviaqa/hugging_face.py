"""Hugging Face's rows as official items, and back. A row has its documents as columns, with their text."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Raw, Struct

from mrctools.formats import base
from mrctools.formats.source import Source
from mrctools.formats.triviaqa.items import FOLDERS, TEXT, Fields, answer_of, references_of
from mrctools.text.answers import triviaqa_normalised


def _names(*columns: str) -> dict[str, str]:
    return {column: column.title().replace("_", "") for column in columns}


# Each column, and the official field that it stands for.
_ROW = _names("question", "question_id", "question_source", "entity_pages", "search_results", "answer")
_ANSWER = _names(
    *("aliases", "normalized_aliases", "matched_wiki_entity_name", "normalized_matched_wiki_entity_name"),
    *("normalized_value", "type", "value"),
)
_PAGES = {
    "entity_pages": _names("doc_source", "filename", "title") | {"wiki_context": TEXT},
    "search_results": _names("description", "filename", "rank", "title", "url") | {"search_context": TEXT},
}
_UNLABELLED = dict.fromkeys(_ANSWER, "<unk>") | {"aliases": [], "normalized_aliases": [], "type": ""}


class _Aliases(Struct, frozen=True):
    normalized_aliases: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    value: str = ""


class _RowKey(Struct, frozen=True):
    question_id: str | int
    question: str
    answer: _Aliases | None = None


class _TriviaRow(_RowKey, frozen=True):
    entity_pages: dict[str, list[Any]] = {}
    search_results: dict[str, list[Any]] = {}


def is_row(fields: Fields) -> bool:
    answer = fields.get("answer")
    has_aliases = isinstance(answer, dict) and "normalized_aliases" in answer
    return fields.keys() >= {"question", "question_id"} and (has_aliases or "entity_pages" in fields)


def _renamed(fields: Fields, names: Mapping[str, str]) -> Fields:
    return {names.get(name, name): value for name, value in fields.items()}


def _item(source: Source, position: int, raw: Raw) -> Fields:
    try:
        with source.decoding():
            row = msgspec.json.decode(raw)
        msgspec.convert(row, _TriviaRow)
    except msgspec.ValidationError as error:
        raise source.invalid(position, raw, error) from None
    for column, names in _PAGES.items():
        row[column] = base.rows_of(source, position, _renamed(row.get(column, {}), names))
    if row.get("answer"):
        row["answer"] = _renamed(row["answer"], _ANSWER)
    return _renamed(row, _ROW)


def items_of(source: Source) -> Iterator[tuple[int, Fields]]:
    """With their positions. `rc` has most questions twice, for Wikipedia and for the web: they become one."""
    rows = source.skim(Raw)
    positions: dict[_RowKey, list[int]] = {}
    for position, key in enumerate(source.skim(_RowKey)):
        positions.setdefault(key, []).append(position)
    for first, *others in positions.values():
        item = _item(source, first, rows[first])
        repeats = [_item(source, position, rows[position]) for position in others]
        for _ in repeats:
            source.note("repeated-question", str(item["QuestionId"]))
        for kind in FOLDERS if repeats else ():
            pages = {msgspec.json.encode(page): page for each in (item, *repeats) for page in each[kind]}
            item[kind] = list(pages.values())
        yield first, item


def row_of(item: Fields) -> Fields:
    """Every row gets the same columns, which `datasets` needs."""
    row = {column: item.get(name, "") for column, name in _ROW.items()}
    for column, names in _PAGES.items():
        pages = item.get(_ROW[column], ())
        row[column] = {
            own: [page.get(name, 0 if own == "rank" else "") for page in pages] for own, name in names.items()
        }
    row["answer"] = _UNLABELLED
    if references := references_of(answer := item.get("Answer") or {}):
        if people := answer.get("HumanAnswers"):
            # The scorer accepts these too, and there is no column for them.
            accepted = [*answer["NormalizedAliases"], *map(triviaqa_normalised, people)]
            answer = answer | {"NormalizedAliases": list(dict.fromkeys(accepted))}
        row["answer"] = {
            column: (answer_of(references) | answer).get(name, "") for column, name in _ANSWER.items()
        }
    return row | base.without(item, *_ROW.values())
