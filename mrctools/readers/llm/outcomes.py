"""What came of one request, and the prediction that it makes."""

import re
from typing import Any, Literal

from msgspec import Struct

from mrctools.formats.context_lists import resolve
from mrctools.formats.runs.openai_batch import reply_text
from mrctools.formats.runs.paths import value_at
from mrctools.readers.llm.requests import Body
from mrctools.readers.llm.template import numbered
from mrctools.schema import Fact, Prediction, Record
from mrctools.scoring.citations import facts_cited
from mrctools.spans import locate
from mrctools.text.replies import Reply, parse_reply

Failure = Literal["too long", "refused", "cut off", "empty", "error"]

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


def read_outcome(request: Body, outcome: RequestOutcome) -> Reply | Failure:
    if not outcome.is_reply:
        return cause_of(outcome)
    if was_shortened(request, outcome):
        return "too long"
    choice, text = value_at(outcome.body, "choices.0"), reply_text(outcome.body)
    if choice.get("finish_reason") == "length":
        return "cut off"
    if not text or not text.strip():
        is_refusal = choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter"
        return "refused" if is_refusal else "empty"
    reply = parse_reply(text)
    return "cut off" if reply.answer is None else reply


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
