"""The output and the error file of OpenAI's batch API, which vLLM writes too."""

from typing import Any

from mrctools.formats.runs.layout import UNFINISHED, Layout, LayoutError
from mrctools.formats.runs.paths import is_given, value_at
from mrctools.formats.runs.run import Row
from mrctools.text.replies import parse_reply

_ANSWER, _CITED = "response.answer", "response.citations"


def content_text(content: Any) -> str:
    """Some servers send a list of parts, with the reasoning in parts of another type."""
    if isinstance(content, list):
        return "".join(content_text(part.get("text")) for part in content if value_at(part, "type") == "text")
    return content if isinstance(content, str) else ""


def _reply_text(body: Any) -> str | None:
    """What a chat, completions or responses endpoint said. None for an error, a refusal or a cut-off."""
    choice = value_at(body, "choices.0")
    if isinstance(choice, dict):
        text = content_text(choice.get("text", value_at(choice, "message.content")))
        return None if str(choice.get("finish_reason")) in UNFINISHED else text
    text = value_at(body, "output.-1.content.0.text")
    return text if isinstance(text, str) and value_at(body, "status") != "incomplete" else None


def _prepare(row: Row) -> None:
    body, status = value_at(row, "response.body"), value_at(row, "response.status_code")
    if is_given(value_at(body, "choices.1")):
        raise LayoutError(
            "holds several replies to one request. Name one: "
            "--answer-field response.body.choices.0.message.content."
        )
    text = row[_ANSWER] = _reply_text(body) if status in (200, "200") or not is_given(status) else None
    # A reply that cites its evidence is in the form that `mrctools prompt` asks for.
    if text and (reply := parse_reply(text)).citations is not None:
        # "No answer" is the empty list here, since a harness's empty text is a failure.
        row[_ANSWER], row[_CITED] = [] if reply.answer == "" else reply.answer, reply.citations


OPENAI_BATCH = Layout(
    name="openai-batch",
    signs=("custom_id", "response"),
    id=("custom_id",),
    answer=(_ANSWER,),
    evidence=(_CITED,),
    others=("id", "response"),
    is_harness=True,
    parses_replies=True,
    prepare=_prepare,
)
