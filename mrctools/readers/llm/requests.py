"""The body of each question's request. A run sends these, and a batch file holds the same."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

from mrctools import files
from mrctools.readers.llm.settings import LlmSettings
from mrctools.readers.llm.shots import Shots
from mrctools.readers.llm.template import Template
from mrctools.readers.selection import select_passages
from mrctools.schema import Record

Body = dict[str, Any]

_RESPONSE_FORMAT = {
    "type": "json_schema",
    "json_schema": {
        "name": "answer",
        "strict": True,
        "schema": {
            "type": "object",
            "properties": {
                "answer": {"type": "string"},
                "evidence": {"type": "array", "items": {"type": "integer"}},
            },
            "required": ["answer", "evidence"],
            "additionalProperties": False,
        },
    },
}


class RequestWriter:
    def __init__(self, settings: LlmSettings) -> None:
        settings.check()
        self._settings = settings
        self._template = Template(settings.template)
        self._shots = None
        if settings.shots_from:
            self._shots = Shots(
                settings.shots_from,
                settings.shots,
                settings.shots_seed,
                self._template,
                settings.max_passages,
            )
        self.warnings = self._shots.warnings if self._shots else []
        wants_schema = settings.json_schema == "always" or (
            settings.json_schema == "auto" and self._template.asks_for_our_json
        )
        fields = {
            "temperature": settings.temperature,
            "max_tokens": settings.max_tokens,
            "response_format": _RESPONSE_FORMAT if wants_schema else None,
        }
        self._fields = {name: value for name, value in fields.items() if value is not None}

    def refuse_overwrite(self, output: files.Path) -> None:
        files.refuse_overwrite(output, [self._settings.template, *(self._shots.paths if self._shots else ())])

    def bodies(self, questions: Sequence[Record]) -> Iterator[Body]:
        """`questions` carry no labels."""
        settings = self._settings
        before = self._shots.for_each(questions) if self._shots else repeat([], len(questions))
        shown = select_passages(questions, settings.max_passages) if settings.max_passages else questions
        for turns, question in zip(before, shown, strict=True):
            # No system message: some models' chat templates refuse one.
            messages = [*turns, {"role": "user", "content": self._template.fill(question)}]
            yield {"model": settings.model, "messages": messages, **self._fields, **settings.extra_body}


def has_our_schema(body: Body) -> bool:
    return body.get("response_format") is _RESPONSE_FORMAT


def without_schema(body: Body) -> Body:
    return {name: value for name, value in body.items() if value is not _RESPONSE_FORMAT}
