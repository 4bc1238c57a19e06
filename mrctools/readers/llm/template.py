"""One question as the text of a prompt."""

import re
from collections.abc import Iterator, Sequence

from mrctools.errors import InputError, suggest
from mrctools.files import decoded, read_bytes
from mrctools.readers.llm.wording import WORDINGS
from mrctools.schema import Fact, Passage, Record
from mrctools.scoring.rules import RULES
from mrctools.text.language import ENGLISH

# Other braces are plain text, so a template can show JSON as it is.
_PLACEHOLDER = re.compile(r"(?<!\\boxed)\{(\w+)\}", re.ASCII)
_NAMES = ("context", "question", "candidates", "instructions")


def numbered(passages: Sequence[Passage]) -> list[Fact]:
    """The sentence that each number stands for: from 0, through all the passages, blank sentences too."""
    return [
        Fact(passage.title, sentence, number)
        for number, passage in enumerate(passages)
        for sentence in range(len(passage.sentences))
    ]


class Template:
    """The user's file, or else our own wording in each record's language."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        self._text = None if path is None else "\n".join(decoded(read_bytes(path), path).splitlines())
        self._names = _NAMES if self._text is None else _PLACEHOLDER.findall(self._text)
        if unknown := [name for name in self._names if name not in _NAMES]:
            raise InputError(f"{path}: {{{unknown[0]}}} is not a placeholder. {suggest(unknown[0], _NAMES)}")
        self._require("context")
        self._require("question")

    @property
    def asks_for_our_json(self) -> bool:
        return "instructions" in self._names

    def fill(self, record: Record) -> str:
        wording = WORDINGS.get(record.language, WORDINGS[ENGLISH])
        how, candidates = wording.span, []
        if record.candidates:
            self._require("candidates")
            how = wording.choice
            candidates = [wording.candidates, *(f"- {_one_line(each)}" for each in record.candidates)]
        elif record.rules in RULES and RULES[record.rules].main == "rouge_l":
            how = wording.free
        elif record.dataset == "boolq":
            how = wording.yes_no
        elif record.dataset == "cail2021":
            how = f"{wording.span}\n{wording.parts}"
        values = {
            "context": "\n\n".join(_shown_passages(record.passages)),
            "question": record.question.strip(),
            "candidates": "\n".join(candidates),
            "instructions": f"{wording.task}\n{how}\n{wording.reply}",
        }
        return _PLACEHOLDER.sub(lambda found: values[found[1]], self._text or wording.template).strip()

    def _require(self, name: str) -> None:
        if name not in self._names:
            raise InputError(f"{self._path}: has no {{{name}}}, so the model would not see that. Add it.")


def _shown_passages(passages: Sequence[Passage]) -> Iterator[str]:
    first = 0
    for passage in passages:
        sentences = list(map(_one_line, passage.sentences))
        lines = [f"[{number}] {text}" for number, text in enumerate(sentences, first) if text]
        first += len(sentences)
        title = _one_line(passage.title)
        if lines:
            # CAIL2020's title only repeats the first sentence.
            yield "\n".join([f"# {title}", *lines] if title and title != sentences[0] else lines)


def _one_line(text: str) -> str:
    return " ".join(text.strip().splitlines())
