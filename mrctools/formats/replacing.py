"""Telling an earlier file of predictions, which `predict` replaces, from a file that it must leave alone."""

import os
from contextlib import suppress
from typing import Any

from mrctools.errors import InputError
from mrctools.files import Path, is_stream
from mrctools.formats.source import Source
from mrctools.schema import Prediction

# The fields of a row in each layout that `submissions` writes, but for the one that is keyed by id.
_FIELDS = (
    set(Prediction.__struct_fields__),
    {"answer", "sp"},
    {"question_id", "question_type", "answers", "yesno_answers", "entity_answers"},
    {"query_id", "answers"},
)


def refuse_other_content(path: Path) -> None:
    """A slip such as `-o dev.json` must not cost anyone their data."""
    if not is_stream(path) and os.path.isfile(path) and os.path.getsize(path) and not _has_predictions(path):
        raise InputError(
            f"{os.fspath(path)}: exists, and does not hold predictions as `predict` writes them. "
            "Choose another name, or remove that file."
        )


def _has_predictions(path: Path) -> bool:
    with suppress(InputError):
        source = Source(path, None, lambda names: "id" in names)
        # A submission has no rows if every question failed.
        if not (rows := source.skim(dict[str, Any])):
            return True
        if source.is_one_object and all(isinstance(value, str) for value in rows[0].values()):
            return True
        return all(map(_is_prediction, rows))
    return False


def _is_prediction(row: dict[str, Any]) -> bool:
    # MS MARCO's references have the fields of its submissions, but some have several answers.
    answers = row.get("answers", [""])
    return any(row.keys() <= fields for fields in _FIELDS) and isinstance(answers, list) and len(answers) == 1
