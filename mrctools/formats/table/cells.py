"""What the text in a cell means."""

import re
import unicodedata
from typing import Any

import msgspec
from msgspec import Struct

from mrctools.formats.printed import looks_printed, unprinted
from mrctools.schema import AnswerType
from mrctools.text.answers import SPECIAL_ANSWERS

SPELLING = {"yes": "yes", "no": "no", "unanswerable": "unknown"}
# Stands for a question or a context that is empty in its source, since a blank cell is taken for a slip.
BLANK = "(blank)"
DITTO = frozenset({"同上", "〃"})

# Each may be a piece of the text, as 无 is of 无力偿还, or a way to write yes, no or no answer.
_AMBIGUOUS = frozenset({"无", "有", "没有", "没", "暂无", "n/a", "/", "-", "—"})
_OFFSET = re.compile(r"(-?\d{1,9})(?:\.0+)?|")


class CellError(Exception):
    """What is wrong with one cell, and the remedy. The catcher knows where the cell is."""


class TypedAnswer(Struct):
    """An answer as typed. `start` is -1 where no offset is given."""

    type: AnswerType
    text: str
    start: int = -1


def text_of(value: object) -> str:
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return msgspec.json.encode(value).decode()


def quoted(text: str) -> str:
    """Enough of a cell to find it by. Long numbers are left out, since they may be someone's ID or phone."""
    return repr(re.sub(r"\d[\d -]{5,}\d", "…", text[:40]))


def is_reserved(text: str) -> bool:
    """Whether an answer would be read as something else, or refused, if it stood alone in a cell."""
    return text in DITTO or _word(text) in _AMBIGUOUS or looks_printed(text)


def _word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().rstrip("。.") or text


def value_in(value: object, context: str) -> Any:
    """The list or dict that a cell holds in print, as pandas writes one to CSV. Any other value as it is."""
    if not isinstance(value, str) or not looks_printed(value) or value.strip() in context:
        return value
    if (parsed := unprinted(value)) is not value:
        return parsed
    raise CellError(f'{quoted(value)} is a list in a form that cannot be read. Write it as ["one", "two"].')


def references_in(answer: object, offset: object, context: str) -> list[TypedAnswer]:
    """The references of an answer cell and its offset cell: one text, a list of them, or SQuAD's shapes."""
    answer = value_in(answer, context)
    if isinstance(offset, str) and offset.startswith("[") and offset.endswith("]"):
        offset = offset[1:-1].replace(",", " ").split()
    if isinstance(answer, dict):
        if "text" not in answer:
            raise CellError(f"{quoted(text_of(answer))} has no field `text`. Give the answer's text.")
        answer, offset = answer["text"], answer.get("answer_start", offset)
    if not isinstance(answer, list):
        reference = _reference(answer, offset, context)
        if reference.start < 0 and _word(reference.text) in _AMBIGUOUS:
            raise CellError(
                f"the answer {reference.text!r} is ambiguous. Write 是 for yes, 否 for no, or 无法回答 for "
                "no answer. If it is a piece of the context, give its answer_start."
            )
        return [reference]
    offsets = (offset if isinstance(offset, list) else [offset])[: len(answer)]
    offsets += [None] * (len(answer) - len(offsets))
    return [
        _reference(item["text"], item.get("answer_start"), context)
        if isinstance(item, dict) and "text" in item
        else _reference(item, start, context)
        for item, start in zip(answer, offsets, strict=True)
    ] or [TypedAnswer("unanswerable", "")]


def _reference(answer: object, offset: object, context: str) -> TypedAnswer:
    if isinstance(answer, list | dict):
        raise CellError(
            f"{quoted(text_of(answer))} is not an answer's text. Give a text, or a list of texts."
        )
    given = _OFFSET.fullmatch(text_of(offset).strip().replace(",", ""))
    if not given:
        raise CellError(f"answer_start is {quoted(text_of(offset))}. Give a whole number.")
    typed, start = text_of(answer), int(given[1] or -1)
    text = typed.strip()
    if text and start >= 0 and context.startswith(typed, start):
        return TypedAnswer("span", text, start + typed.index(text))
    return TypedAnswer(SPECIAL_ANSWERS.get(_word(text), "span"), text, start)
