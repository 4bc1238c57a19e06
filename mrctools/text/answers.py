"""How people and language models write yes, no and no answer."""

from mrctools.schema import AnswerType

SPECIAL_ANSWERS: dict[str, AnswerType] = {
    **dict.fromkeys(["yes", "true", "是", "是的", "对"], "yes"),
    **dict.fromkeys(["no", "false", "否", "不是", "不"], "no"),
    **dict.fromkeys(["", "unknown", "unanswerable", "no answer", "noanswer"], "unanswerable"),
    **dict.fromkeys(["无法回答", "无法确定", "无答案", "不知道", "未知", "未提及"], "unanswerable"),
}
