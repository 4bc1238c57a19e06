"""How people and language models write yes, no and no answer, and when TriviaQA takes two texts as one."""

import re
from functools import lru_cache

from mrctools.schema import AnswerType

SPECIAL_ANSWERS: dict[str, AnswerType] = {
    **dict.fromkeys(["yes", "true", "是", "是的", "对"], "yes"),
    **dict.fromkeys(["no", "false", "否", "不是", "不"], "no"),
    **dict.fromkeys(["", "unknown", "unanswerable", "no answer", "noanswer"], "unanswerable"),
    **dict.fromkeys(["无法回答", "无法确定", "无答案", "不知道", "未知", "未提及"], "unanswerable"),
}

_space_for_punctuation = re.compile(r"[!-/:-@\[-`{-~‘’´]").sub
_space_for_articles = re.compile(r"\b(?:an?|the)\b").sub


@lru_cache(maxsize=2**18)
def triviaqa_normalised(text: str) -> str:
    return " ".join(_space_for_articles(" ", _space_for_punctuation(" ", text.lower())).split())
