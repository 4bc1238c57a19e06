"""What came of one request, and the prediction that it makes."""

import json
import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mrctools.formats.context_lists import resolve
from mrctools.formats.runs.layout import UNFINISHED, Failure
from mrctools.formats.runs.openai_batch import content_text
from mrctools.formats.runs.paths import value_at
from mrctools.readers.llm.requests import Body
from mrctools.readers.llm.template import numbered
from mrctools.schema import Fact, Prediction, Record
from mrctools.scoring.citations import facts_cited
from mrctools.spans import locate
from mrctools.text.replies import Reply, after_reasoning, parse_reply

# The cause and the remedy, for the warning.
FAILURES: dict[Failure, str] = {
    "too long": "the prompt is too long for the model. Give the server a longer context, or shorten the "
    "text with max_passages or `mrctools extract`",
    "refused": "the model or the server's filter refused to answer",
    "cut off": "the reply was cut off before its end. Raise max_tokens",
    "empty": "the reply was empty",
    "error": "the request ended in an error. The same command tries again",
}

_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|(?:prompt|input|request) (?:is )?too (?:long|large)|input length"
    r"|maximum model length|too many tokens|input token count|exceed\w* (?:the )?(?:model )?token limit|超长",
    re.IGNORECASE,
)
_FILTERED = re.compile(
    r"content[ _](?:filter|policy)|data_inspection|content exists risk|敏感", re.IGNORECASE
)
_HAN = re.compile("[\u3400-\u9fff]")


class RequestOutcome(Struct):
    """`status` is HTTP's, or None if nothing came back. `body` is a chat completion, or an error's text."""

    status: int | None
    body: Any

    @property
    def is_reply(self) -> bool:
        return self.status == 200 and isinstance(value_at(self.body, "choices.0.message"), dict)

    def tokens(self, kind: str) -> int:
        """0 if the server does not count them."""
        count = value_at(self.body, f"usage.{kind}_tokens")
        return count if isinstance(count, int) else 0


def cause_of(error: RequestOutcome) -> Failure:
    """Servers have no common code for these, so their words must tell."""
    if error.status == 413 or _TOO_LONG.search(str(error.body)):
        return "too long"
    return "refused" if _FILTERED.search(str(error.body)) else "error"


def was_shortened(request: Body, outcome: RequestOutcome) -> bool:
    """Whether the server dropped part of the prompt, and answered all the same, as Ollama does.

    It then counts about as many tokens as its window or half of it, and fewer than any tokenizer would need.
    """
    read = outcome.tokens("prompt")
    if read < 1000 or (read + 8) % 1024 > 16:
        return False
    text = "\n".join(message["content"] for message in request["messages"])
    return read < len(text.split()) + len(_HAN.findall(text)) / 2.5


def is_final(request: Body, outcome: RequestOutcome) -> bool:
    """Whether the model had its say. If not, the user may have mended the server since."""
    return outcome.is_reply and _marked_failure(request, outcome) not in ("too long", "error")


def _marked_failure(request: Body, outcome: RequestOutcome) -> Failure | None:
    """What can be told without reading the model's words."""
    if not outcome.is_reply:
        return cause_of(outcome)
    if was_shortened(request, outcome):
        return "too long"
    return UNFINISHED.get(str(value_at(outcome.body, "choices.0.finish_reason")))


def read_outcome(record: Record, request: Body, outcome: RequestOutcome) -> Reply | Failure:
    if failure := _marked_failure(request, outcome):
        return failure
    message = value_at(outcome.body, "choices.0.message")
    if not (text := content_text(message.get("content"))).strip():
        return "refused" if message.get("refusal") else "empty"
    reply = parse_reply(text)
    if reply.answer is None:
        return "cut off"
    return replace(reply, answer=_candidate(record.candidates, reply.answer, text))


def _candidate(candidates: list[str], answer: str, text: str) -> str:
    """The candidate that the model copied, or else `answer`. Parsing makes 是 yes, and Inc. loses its dot."""
    written = (after_reasoning(text) or "").casefold()
    copied = [
        each
        for each in candidates
        if any(form.casefold() in written for form in (each, json.dumps(each)[1:-1]))
        and str(parse_reply(json.dumps({"answer": each})).answer).casefold() == answer.casefold()
    ]
    return max(copied, key=len, default=answer)


def prediction_of(record: Record, reply: Reply) -> Prediction:
    evidence = None if reply.citations is None else _facts(record, reply.citations)
    is_text = reply.answer not in ("yes", "no") and not record.candidates
    span = locate(record.passages, reply.answer, evidence) if reply.answer and is_text else None
    return Prediction(record.id, reply.answer, evidence, [span] if span else [])


def _facts(record: Record, citations: list[int | str]) -> list[Fact]:
    """What names no sentence stays as a wrong fact, as it does when `score` reads a batch."""
    sentences, facts = numbered(record.passages), []
    for place, citation in enumerate(dict.fromkeys(citations)):
        if isinstance(citation, int):
            # Not by title, which several passages may share.
            found = [sentences[citation]] if 0 <= citation < len(sentences) else []
        else:
            found = [resolve(record.passages, *key) for key in facts_cited(record.passages, citation)]
        facts += found or [Fact("", -1 - place)]
    return list(dict.fromkeys(facts))
