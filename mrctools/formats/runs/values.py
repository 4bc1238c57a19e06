"""A field's value as an answer, as evidence or as references. Each raises ValueError with the cause."""

import json
import re
from contextlib import suppress
from math import isnan
from typing import Any

import msgspec

from mrctools.formats.base import FactKey, FactSet
from mrctools.formats.context_lists import FactColumns
from mrctools.formats.printed import looks_printed, unprinted
from mrctools.formats.runs.paths import is_given
from mrctools.formats.runs.run import Citation
from mrctools.schema import Fact

_are_numbers = re.compile(r"\d{1,6}(?:[\s,，、;；|]++\d{1,6})*+").fullmatch


def is_blank(value: object) -> bool:
    """pandas writes NaN for a value that is not there."""
    return not is_given(value) or (isinstance(value, float) and isnan(value))


def shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)[:40]


def id_of(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if type(value) not in (str, int) or value == "":
        raise ValueError("has no id, though others do. Give every prediction one.")
    return str(value)


def answer_of(value: object) -> str | None:
    """None for a failure."""
    if isinstance(value, str):
        return value
    if is_blank(value) or (isinstance(value, dict) and value.get("error")):
        return None
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "".join(value)
    raise ValueError(
        f'is {shown(value)}, not text. Write it as text, or "" for no answer; '
        "or name a path into it with --answer-field."
    )


def evidence_of(value: Any) -> FactSet | list[Citation]:
    """Facts; or sentence numbers or quotes, which become facts once the passages are known."""
    if isinstance(value, str):
        value = _from_cell(value.strip())
    elif type(value) is int:
        value = [value]
    elif isinstance(value, dict):
        with suppress(msgspec.ValidationError, ValueError):
            columns = msgspec.convert(value, FactColumns)
            return frozenset(zip(columns.title, columns.sent_id, strict=True))
    if isinstance(value, list) and value and set(map(type, value)) in ({int}, {str}):
        return [int(each) if type(each) is str and _is_short_number(each) else each for each in value]
    try:
        facts = msgspec.convert(value, list[FactKey | Fact])
    except msgspec.ValidationError as error:
        raise ValueError(
            f"is wrong: {error}. Write facts as [[title, index], ...], sentence numbers or quotes."
        ) from None
    return frozenset((fact.title, fact.sentence) if isinstance(fact, Fact) else fact for fact in facts)


def _is_short_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 5


def _from_cell(text: str) -> Any:
    if _are_numbers(text.removeprefix("[").removesuffix("]").strip()):
        return list(map(int, re.findall(r"\d+", text)))
    printed = unprinted(text)
    return [quote for quote in re.split(r"[\r\n|｜]+", text) if quote.strip()] if printed is text else printed


def listed_in_cell(text: str) -> str | list[str]:
    """A sheet's answer, which is a list of texts where pandas printed one."""
    printed = unprinted(text)
    return printed if printed and isinstance(printed, list) and set(map(type, printed)) == {str} else text


def references_of(value: Any) -> list[str]:
    """An empty list means that there is no answer."""
    if isinstance(value, str):
        printed = unprinted(value)
        if isinstance(printed, str) and looks_printed(printed):
            raise ValueError(
                f'is {shown(value)}, a list in a form that cannot be read. Write it as ["a", "b"].'
            )
        # A reference may be `[1]`. Only texts in a list were printed by a harness.
        is_texts = isinstance(printed, list) and all(isinstance(each, str | dict) for each in printed)
        value = printed if is_texts or (isinstance(printed, dict) and "text" in printed) else value
    if isinstance(value, dict) and "text" in value:
        value = value["text"]
    listed = value if isinstance(value, list) else [value]
    texts = [each.get("text") if isinstance(each, dict) else each for each in listed]
    if not all(isinstance(text, str | int | float) for text in texts):
        raise ValueError(f"is {shown(value)}, not a text or a list of texts.")
    return [str(text) if isinstance(text, float) else answer_of(text) or "" for text in texts]


def confidence_of(value: object) -> float:
    with suppress(ValueError, OverflowError):
        if type(value) in (str, int, float) and 0 <= (number := float(str(value))) <= 1:
            return number
    raise ValueError(f"is {shown(value)}. Give a number from 0 to 1, or leave it out.")


def titles_of(value: object) -> list[str]:
    listed = unprinted(value) if isinstance(value, str) else value
    titles = (
        [each.get("title") if isinstance(each, dict) else each for each in listed]
        if isinstance(listed, list)
        else [None]
    )
    if not all(isinstance(title, str) for title in titles):
        raise ValueError(f"is {shown(value)}. Give a list of their titles, or rename the field.")
    return list(map(str, titles))
