"""The fixed rules of `--clean`. They see the prediction and nothing else."""

import re

from mrctools.formats.predictions import Predicted

_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_LABEL = re.compile(r"\A(?:最终答案|答案|回答|答|(?:final )?answer)(?:是|为| is)?\s*[:：]\s*", re.IGNORECASE)
_CLOSING = "。.！!？?；;，, \t\r\n\u3000"
_SPELLINGS = {
    **dict.fromkeys(["是", "是的", "对", "yes"], "yes"),
    **dict.fromkeys(["否", "不是", "不", "no"], "no"),
    **dict.fromkeys(["无法回答", "无法确定", "无答案", "不知道", "未知", "未提及"], ""),
    **dict.fromkeys(["unknown", "unanswerable", "no answer", "noanswer"], ""),
}


def clean_answer(text: str) -> str:
    text = _REASONING_END.split(text)[-1].strip()
    text = _LABEL.sub("", text).rstrip(_CLOSING)
    return _SPELLINGS.get(text.lower(), text)


def cleaned(predicted: Predicted) -> Predicted:
    """No longer in an official layout, so `yes`, `no` and no answer are spelled as the gold spells them."""
    answers = {id: clean_answer(text) for id, text in predicted.answers.items()}
    return Predicted(predicted.name, "cleaned", answers, predicted.evidence)
