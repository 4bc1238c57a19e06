"""Finding the final answer, and the evidence that it cites, in a language model's reply.

These are the rules of `--clean`. They see the reply and nothing else.
"""

import json
import re
from contextlib import suppress
from typing import Any

from msgspec import Struct

from mrctools.text.answers import SPECIAL_ANSWERS

_THOUGHT = re.compile(r"<(/?)(?:think|thinking|reasoning)>", re.IGNORECASE)
_END_OF_TURN = re.compile(
    r"<eo[as]>|</s>|<end_of_turn>|[<‹]｜end▁of▁sentence｜>|<\|(?:im_end|endoftext|eot_id|end|end_of_text)\|>"
)
_ANSWER_KEYS = ("final_answer", "最终答案", "answer", "答案")
_EVIDENCE_KEYS = ("evidence", "证据")
_JSON_ANSWER = re.compile(f'"(?:{"|".join(_ANSWER_KEYS)})"\\s*:', re.IGNORECASE)
_PRINTED_ANSWER = re.compile(rf"[{{,]\s?'(?:{'|'.join(_ANSWER_KEYS)})':\s?'([^']*+)'")
_MOST_BRACES = 8
_MOST_LABELS = 20
_LONGEST_LABEL = len("The final answer is: ")
_TAG = re.compile(r"<(?:answer|答案)>", re.IGNORECASE)
_CLOSING_TAG = re.compile(r"</(?:answer|答案)>", re.IGNORECASE)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_LATEX_TEXT = re.compile(r"\\(?:text|mathrm|textbf)\{([^{}]*)\}")

_MARKS = r"[*_】\]]{0,3} ?"
_COLON = rf"{_MARKS}[:：]"
_LABEL = re.compile(
    rf"答案{_MARKS}(?:应该?|就)?[是为]?{_COLON}|答案(?:应该?|就)?[是为](?!否\w)|[【\[](?:正确)?答案[】\]]|^\W{{0,5}}(?:回答|答)[是为]?{_COLON}"
    rf"|\banswer(?: is)?{_COLON}|\b(?:the|my|final|correct) answer is\b"
    rf"|^#{{1,6}} ?(?:最终)?(?:答案|(?:final )?answer)$",
    re.IGNORECASE | re.MULTILINE,
)
_EVIDENCE_LABEL = re.compile(
    rf"(?:^|(?<=[。；;.\s（(]))[*_【]{{0,3}}(?:证据(?:句子?)?(?:编号)?|evidence(?: sentences?)?){_COLON}",
    re.IGNORECASE | re.MULTILINE,
)
_AFTERWORD = re.compile(
    rf"[。\n]|(?<=[，,；;.\s（(])[*_【]{{0,3}}(?:理由|解释|依据|证据|解析|evidence|explanation|reason(?:ing)?){_COLON}",
    re.IGNORECASE,
)
_NUMBERS_ONLY = re.compile(r"(?:[\W\d_第句子号和及与]|sentences?|and)*+", re.IGNORECASE)
_NUMBER_OR_RANGE = re.compile(r"(\d{1,5})(?:\s?[-–~至]\s?(\d{1,5}))?")
_LONGEST_RANGE = 20
_CLOSING = "。.！!？?；;，, \t\r\n\u3000"
_HIDDEN_NAME = re.compile(r"(?:\A|[告人：:，, ])[^\W\d]\*\*")
_WRAPPERS = ("**", "__", "``", '""', "''", "“”", "‘’", "「」", "$$")

_SOURCE = "(?:文中|原文|文本|文章|上文|材料|段落|判决书|文书)[中里]?"
_AUXILIARY = "(?:it|he|she|they|there) (?:is|are|was|were|do|does|did|has|have|had|can)"
# A spelling must be the whole answer, or every clause of it.
_SPELLINGS = {
    "yes": re.compile(f"对的|有|有的|属实|正确|没错|肯定的|correct|{_AUXILIARY}"),
    "no": re.compile(f"没有|不对|不是的|不属实|不正确|否定的|{_AUXILIARY}(?: not|n't)"),
    "": re.compile(
        f"(?:根据{_SOURCE}(?:内容|信息)?)?(?:{_SOURCE})?"
        "(?:并?(?:未|没有)(?:明确)?(?:提及|提到|说明|给出|提供)(?:相关(?:信息|内容))?|无法(?:回答|确定|判断|得知))"
        "|(?:not (?:mentioned|specified|stated|provided)|cannot be (?:determined|answered))"
        "(?: (?:in|from) the (?:given |provided )?(?:context|passages?|text))?|i (?:don't|do not) know"
        "|no answer present"
    ),
}


class Reply(Struct):
    """`answer` is `yes`, `no`, `""` for no answer, any text, or None if the reply ends before it."""

    answer: str | None
    # Sentence numbers or quotes; None if the reply has no place for them.
    citations: list[int | str] | None = None
    # False where a pattern was given and did not match.
    matched: bool = True


def after_reasoning(text: str) -> str | None:
    """None if the reasoning never ends, or nothing follows it."""
    *before, rest = _THOUGHT.split(text)
    return None if before and not (before[-1] and rest.strip()) else rest


def parse_reply(text: str, pattern: re.Pattern[str] | None = None) -> Reply:
    """With a `pattern`, the answer is its last match, or that match's first group that took part."""
    if not text.strip():
        return Reply("")
    body = _END_OF_TURN.split(after_reasoning(text) or "", maxsplit=1)[0].strip()
    if not body:
        return Reply(None)
    if pattern and (matches := list(pattern.finditer(body))):
        groups = [group for group in matches[-1].groups() if group is not None]
        return Reply(_tidied(groups[0] if groups else matches[-1][0]))
    if fields := _json_object(body):
        return _from_json(fields, pattern is None)
    if printed := _PRINTED_ANSWER.search(body):
        return Reply(_tidied(printed[1]), None, pattern is None)
    if body.removeprefix("```json").lstrip()[:1] == "{" and _JSON_ANSWER.search(body) and "}" not in body:
        return Reply(None)
    body, citations = _cut_citations(body)
    answer = _final_answer(body)
    # Marks alone, such as `...`, are no way to say that there is no answer.
    return Reply(_tidied(answer) if any(map(str.isalnum, answer)) else answer, citations, pattern is None)


def _json_object(text: str) -> dict[str, Any] | None:
    """The last object that has an answer, with its keys in lower case. Numbers stay as they are written."""
    keys = [found.start() for found in _JSON_ANSWER.finditer(text)]
    start = keys[-1] if keys else 0
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    for _ in range(_MOST_BRACES):
        if (start := text.rfind("{", 0, start)) < 0:
            break
        with suppress(ValueError, RecursionError):
            fields = {key.lower(): value for key, value in decoder.raw_decode(text, start)[0].items()}
            if fields.keys() & _ANSWER_KEYS:
                return fields
    return None


def _from_json(fields: dict[str, Any], matched: bool) -> Reply:
    answer = next(fields[key] for key in _ANSWER_KEYS if key in fields)
    if isinstance(answer, list):
        answer = ",".join(map(str, answer))
    cited = next((fields[key] or [] for key in _EVIDENCE_KEYS if key in fields), None)
    listed = cited if isinstance(cited, list) else [cited]
    citations = None if cited is None else [each for item in listed for each in _citations(str(item))]
    # JSON can spell half of a character, which no file can hold.
    text = ("" if answer is None else str(answer)).encode(errors="replace").decode().strip()
    # Stars inside a field are not Markdown: judgments hide names with them, as in 张**.
    tidied = _tidied(text, has_markdown=text.startswith("**") and text.rstrip(_CLOSING).endswith("**"))
    # Nobody closes an answer with a comma: in a field of its own, that is the end of a quoted clause.
    is_clause = tidied not in ("yes", "no", "") and text in (f"{tidied}，", f"{tidied},")
    # And a free text of several clauses keeps its full stop, as DuReader's references do.
    is_prose = text == f"{tidied}。" and not {"，", "。", ","}.isdisjoint(tidied)
    return Reply(text if is_clause or is_prose else tidied, citations, matched)


def _cut_citations(text: str) -> tuple[str, list[int | str] | None]:
    """Only beside a labelled answer: a judgment's own text has 证据： too."""
    labels = list(_EVIDENCE_LABEL.finditer(text))
    if not labels or not _LABEL.search(text):
        return text, None
    line, _, rest = text[labels[-1].end() :].lstrip("* \t").partition("\n")
    return f"{text[: labels[-1].start()].rstrip('（(')}\n{rest}", _citations(line)


def _citations(text: str) -> list[int | str]:
    text = text.strip()
    if text.lower().strip(_CLOSING) in ("无", "没有", "none", "n/a"):
        return []
    if re.fullmatch(r"-?\d{1,5}(?:\.0)?", text):
        return [int(float(text))]
    if not _NUMBERS_ONLY.fullmatch(text):
        bracketed = re.findall(r"\[(\d{1,5})\]", text)
        return list(map(int, bracketed)) if bracketed else [text]
    numbers: list[int | str] = []
    for first, last in _NUMBER_OR_RANGE.findall(text):
        start, end = int(first), int(last or first)
        numbers += range(start, end + 1) if 0 <= end - start <= _LONGEST_RANGE else [start, end]
    return numbers


def _final_answer(text: str) -> str:
    if _TAG.search(text):
        text = _CLOSING_TAG.split(_TAG.split(text)[-1])[0]
    if boxed := _BOXED.findall(text):
        return _LATEX_TEXT.sub(r"\1", boxed[-1]).replace("\\%", "%")
    labels = list(_LABEL.finditer(text))[: -_MOST_LABELS - 1 : -1]
    # The last label counts. One with a colon outranks words such as 答案是, which explanations have too.
    for label in sorted(labels, key=lambda label: label[0].rstrip().endswith(("是", "为", "is"))):
        rest = text[label.end() :].lstrip("*_:： \t\u3000")
        if rest[:1] in "\r\n":
            # An answer that starts below its label may be a list, which runs to the next blank line.
            block = re.split(r"\n\s*\n", rest.strip(), maxsplit=1)[0]
            rest = block if re.match(r"[-*•]\s|\d+[.、)]\s?\D", block) else _AFTERWORD.split(block, 1)[0]
        else:
            rest = _AFTERWORD.split(rest, maxsplit=1)[0].rstrip("（(")
        if inner := _LABEL.search(rest, 0, _LONGEST_LABEL):
            rest = rest[inner.end() :]
        if rest.strip():
            return rest.removesuffix("I hope it is correct.")
    return text


def _tidied(text: str, has_markdown: bool = True) -> str:
    # Judgments hide names with stars, as in 张**. Bold marks come in pairs, or close a label's.
    is_name = text.count("**") == 1 and _HIDDEN_NAME.search(text)
    text = (text.replace("**", "") if has_markdown and not is_name else text).strip().rstrip(_CLOSING)
    for opening, closing in map(tuple, _WRAPPERS):
        inner = text[1:-1]
        if inner and text[0] == opening and text[-1] == closing and not {opening, closing} & set(inner):
            text = inner.strip().rstrip(_CLOSING)
    if len(text) > 80 or not text:
        return text
    meanings = {_meaning(clause.strip()) for clause in re.split("[，,。]", text.lower())}
    meaning = meanings.pop() if len(meanings) == 1 else None
    return text if meaning is None else meaning


def _meaning(clause: str) -> str | None:
    if kind := SPECIAL_ANSWERS.get(clause):
        return "" if kind == "unanswerable" else kind
    return next((meaning for meaning, spelling in _SPELLINGS.items() if spelling.fullmatch(clause)), None)
