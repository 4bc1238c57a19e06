"""Telling an earlier file of predictions, which `predict` replaces, from a file that it must leave alone."""

import os
from contextlib import suppress
from typing import Any

from mrctools.errors import InputError
from mrctools.files import Path, is_stream
from mrctools.formats.source import Source
from mrctools.formats.table import is_header
from mrctools.schema import Prediction

_OWN_FIELDS = set(Prediction.__struct_fields__)
_DUREADER_BLANKS: dict[str, Any] = {"yesno_answers": [], "entity_answers": [[]]}


def refuse_other_content(path: Path) -> None:
    """A slip such as `-o dev.json` must not cost anyone their data."""
    if is_stream(path) or not os.path.isfile(path) or not os.path.getsize(path):
        return
    cause = "does not hold predictions as `predict` writes them"
    with suppress(InputError):
        source = Source(path, None, lambda names: "id" in names)
        # A submission has no rows if every question failed.
        rows = source.skim(dict[str, Any])
        if all(map(_is_prediction, rows)) or _is_by_id(source, rows[0]):
            return
        if rows[0].keys() == {"query_id", "answers"}:
            cause = "may hold MS MARCO's references, which look just like its predictions"
    raise InputError(f"{os.fspath(path)}: exists, and {cause}. Choose another name, or remove that file.")


def _is_by_id(source: Source, whole: dict[str, Any]) -> bool:
    """A file of one question can be an object of texts too."""
    is_of_texts = source.is_one_object and all(isinstance(value, str) for value in whole.values())
    return is_of_texts and not is_header(list(whole))


def _is_prediction(row: dict[str, Any]) -> bool:
    """In a layout that `submissions` writes. With fewer fields, a row may well be someone's references."""
    if row.keys() == {"question_id", "question_type", "answers", *_DUREADER_BLANKS}:
        answers = row["answers"]
        return isinstance(answers, list) and len(answers) == 1 and row == row | _DUREADER_BLANKS
    return row.keys() == {"answer", "sp"} or {"id", "answer"} <= row.keys() <= _OWN_FIELDS
