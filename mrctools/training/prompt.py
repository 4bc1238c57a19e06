"""The requests of the reader `llm`, as a file for a batch API."""

from typing import Any

import msgspec
from msgspec import Struct

from mrctools import files
from mrctools.formats.corpus import Corpus, Data
from mrctools.readers.llm.reader import LlmReader
from mrctools.readers.llm.requests import RequestWriter
from mrctools.readers.settings import Changes, build_settings, from_changes
from mrctools.training.data_checks import check_answerable
from mrctools.training.sampling import sample_by_group

# OpenAI's limits for one batch.
_MOST_REQUESTS, _MOST_BYTES = 50_000, 200 * 10**6


class BatchFile(Struct):
    model: str
    file: str | None
    # The file's lines.
    requests: list[dict[str, Any]]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self) | {"requests": len(self.requests)}


def prompt(
    data: Data,
    output: files.Path | None = None,
    *,
    model: str,
    shots: int | None = None,
    shots_from: files.Path | None = None,
    template: files.Path | None = None,
    settings: Changes = (),
    sample: int | None = None,
    seed: int = 0,
    format: str | None = None,
    encoding: str | None = None,
) -> BatchFile:
    """One request a question, as `predict` would send it with the reader `llm`. Nothing is sent."""
    named = {"model": model, "shots": shots, "shots_from": shots_from, "template": template}
    values = from_changes(LlmReader, settings) | from_changes(
        LlmReader, {name: value for name, value in named.items() if value is not None}
    )
    writer = RequestWriter(build_settings(LlmReader, values))
    corpus = Corpus(data, format=format, encoding=encoding)
    records = list(corpus.records())
    if sample is not None:
        records = sample_by_group(records, sample, seed)
    warnings = [*corpus.warnings, *writer.warnings, *check_answerable("llm", LlmReader, records, corpus.name)]
    requests = [
        {"custom_id": record.id, "method": "POST", "url": "/v1/chat/completions", "body": body}
        for record, body in zip(records, writer.bodies([each.unlabelled() for each in records]), strict=True)
    ]
    if output is None:
        return BatchFile(model, None, requests, warnings)
    files.refuse_overwrite(output, corpus.paths)
    writer.refuse_overwrite(output)
    with files.atomic(output) as file:
        size = sum(file.write(msgspec.json.encode(request) + b"\n") for request in requests)
    if len(requests) > _MOST_REQUESTS or size > _MOST_BYTES:
        warnings.append(
            f"{files.name_of(output)}: is over 50,000 requests or 200 MB, the most that OpenAI takes in a "
            "batch. Cut it by lines, and join the outputs."
        )
    return BatchFile(model, files.name_of(output), requests, warnings)
