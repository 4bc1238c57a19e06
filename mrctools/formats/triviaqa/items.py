"""An item of the official layout, and what its scorer makes of it."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from mrctools.text.answers import triviaqa_normalised

Fields = dict[str, Any]

# The two lists of documents, and the part of the evidence folder that has the files of each.
FOLDERS = {"EntityPages": "wikipedia", "SearchResults": "web"}
# A document's text, where no evidence file has it.
TEXT = "mrctools_text"


class _TriviaAnswer(Struct, rename="pascal"):
    normalized_aliases: list[str]
    aliases: list[str] = []
    human_answers: list[str] = []
    value: str = ""


class _TriviaPage(Struct, rename={"filename": "Filename", "title": "Title"}):
    filename: str | None = None
    title: str | None = None
    mrctools_text: str | None = None


class TriviaItem(Struct, rename="pascal"):
    """Only checks an item's fields."""

    question_id: str | int
    question: str
    answer: _TriviaAnswer | None = None
    entity_pages: list[_TriviaPage] = []
    search_results: list[_TriviaPage] = []


def is_by_document(header: Mapping[str, Any]) -> bool:
    """Whether each document of a question is scored apart. The unfiltered set's often have no name."""
    domain = header.get("Domain", "Wikipedia")
    return domain != "Wikipedia" and not str(domain).startswith("unfiltered")


def references_of(answer: Fields | None) -> list[str]:
    """The texts that the scorer accepts: as people write them where that is known, and the value first."""
    if not answer:
        return []
    accepted = {triviaqa_normalised(alias): alias for alias in answer["NormalizedAliases"]}
    written = [
        text
        for text in (answer.get("Value"), *answer.get("Aliases", ()))
        if text and triviaqa_normalised(text) in accepted
    ]
    spelled = set(map(triviaqa_normalised, written))
    rest = [alias for plain, alias in accepted.items() if plain not in spelled]
    return list(dict.fromkeys([*written, *rest, *answer.get("HumanAnswers", ())]))


def answer_of(references: list[str]) -> Fields:
    """The other way round."""
    accepted = list(dict.fromkeys(map(triviaqa_normalised, references)))
    return {
        "Value": references[0],
        "NormalizedValue": accepted[0],
        "Aliases": references,
        "NormalizedAliases": accepted,
    }
