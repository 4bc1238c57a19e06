"""The fixed rules of `--clean`. They see the prediction and nothing else."""

import re

from mrctools.formats.predictions import Predicted
from mrctools.text.answers import SPECIAL_ANSWERS

_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_LABEL = re.compile(r"\A(?:最终答案|答案|回答|答|(?:final )?answer)(?:是|为| is)?\s*[:：]\s*", re.IGNORECASE)
_CLOSING = "。.！!？?；;，, \t\r\n\u3000"
_SPELLINGS = {word: "" if kind == "unanswerable" else kind for word, kind in SPECIAL_ANSWERS.items()}


def clean_answer(text: str) -> str:
    text = _REASONING_END.split(text)[-1].strip()
    text = _LABEL.sub("", text).rstrip(_CLOSING)
    return _SPELLINGS.get(text.lower(), text)


def cleaned(predicted: Predicted) -> Predicted:
    """No longer in an official layout, so `yes`, `no` and no answer are spelled as the gold spells them."""
    answers = {id: clean_answer(text) for id, text in predicted.answers.items()}
    return Predicted(predicted.name, "cleaned", answers, predicted.evidence)
