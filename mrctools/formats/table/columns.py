"""Which column of a table plays which role."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from mrctools.errors import InputError

_GOLD = ("标准答案", "参考答案", "正确答案", "gold_answer")
_HEADERS = {
    "id": ("id", "_id", "qid", "question_id", "编号", "问题编号", "序号"),
    "context": (
        *("context", "passage", "文书", "判决书", "裁判文书", "文书内容"),
        *("上下文", "篇章", "正文", "原文", "案情", "文本", "段落", "全文"),
    ),
    "context_file": ("context_file", "文书文件"),
    "question": ("question", "问题", "提问"),
    "answer": (*_GOLD, "answer", "答案", "回答"),
    "answer_start": ("answer_start", "答案位置", "答案起始位置", "答案起点", "起始位置"),
    "evidence": ("evidence", "证据", "证据句", "依据", "支持句"),
}
# Known in data alone. In a file of predictions such a name does not say whose answer it holds.
_DATA_HEADERS = {
    "answer": ("answers", "answer_text", "answers.text", "gold_answers"),
    "answer_start": ("answers.answer_start",),
    "annotator": ("annotator", "标注人", "标注者", "标注员", "标注人员"),
    "settled": ("settled_answer", "审定答案"),
}
_ROLES = {name: role for known in (_HEADERS, _DATA_HEADERS) for role in known for name in known[role]}
# In a sheet of disagreements, the columns that show each person's answer to whoever settles them.
ANSWER_OF = "answer_of_"
_LABELS = ("answer", "answer_start", "evidence")
_NUMERALS = "一二三四五六七八九"
_NUMBERED = re.compile(rf"(.+?)_?\(?(\d{{1,3}}|[{_NUMERALS}])\)?")
_MAY_BE_ANSWER = re.compile(r"answer|答案|回答|^(?:labels?|gold|targets?|references?|ground_truths?|标签)$")


class LabelColumns(Struct, frozen=True):
    """The columns that one annotator fills in."""

    answer: str
    answer_start: str | None
    evidence: str | None


class TableColumns(Struct):
    """`roles` gives the column of each role but the labels. Any column with no role is a slice."""

    roles: dict[str, str]
    labels: list[LabelColumns]
    slices: frozenset[str]
    # A sheet of disagreements has no questions of its own.
    only_settles: bool


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", name).strip().lower())


def columns_of(names: Iterable[str]) -> dict[str, str]:
    """Which column plays which role. Of two that could, the one named first in `_HEADERS` does."""
    plain = {_plain(name): name for name in names}
    found = {
        role: [plain[name] for name in spellings if name in plain] for role, spellings in _HEADERS.items()
    }
    return {role: columns[0] for role, columns in found.items() if columns}


def has_questions(names: Iterable[str]) -> bool:
    roles = columns_of(names).keys()
    return "question" in roles and bool(roles & {"context", "context_file"})


def is_header(names: Sequence[str]) -> bool:
    return has_questions(names) or columns_of(names).keys() >= {"id", "answer"}


def role_of(name: str) -> tuple[str, int] | None:
    """A column's role and its annotator's number, which is 0 if the name has none."""
    plain = _plain(name)
    if plain in _ROLES:
        return _ROLES[plain], 0
    if (found := _NUMBERED.fullmatch(plain)) and _ROLES.get(found[1]) in _LABELS:
        return _ROLES[found[1]], _NUMERALS.find(found[2]) + 1 or int(found[2])
    return None


def understand(names: Collection[str], where: str) -> TableColumns:
    """The role of every column, or an error where the names leave one open."""
    candidates: dict[tuple[str, int], list[str]] = defaultdict(list)
    for name in names:
        if key := role_of(name):
            candidates[key].append(name)
    chosen = {key: _one_of(rivals, key[0], where) for key, rivals in candidates.items()}
    roles = {role: name for (role, _), name in chosen.items() if role not in _LABELS}
    for role in ("context", "question"):
        if not roles.keys() & {role, f"{role}_file"}:
            raise InputError(f"{where}: has no {role} column. Name one {' or '.join(_HEADERS[role][:3])}.")
    if ("answer_start", 0) in chosen and not any(role == "answer" for role, _ in chosen):
        for name in names:
            if _plain(name) == "text":
                chosen["answer", 0] = name
    labels = _labels(chosen, where)
    used = {
        *roles.values(),
        *(name for own in labels for name in (own.answer, own.answer_start, own.evidence)),
    }
    slices = [name for name in names if name not in used]
    only_settles = "settled" in roles and not labels and any(name.startswith(ANSWER_OF) for name in slices)
    if "settled" in roles:
        slices = [name for name in slices if not name.startswith(ANSWER_OF)]
    elif not labels:
        _refuse_unread_answers(slices, where)
    return TableColumns(roles, labels, frozenset(slices), only_settles)


def _one_of(rivals: list[str], role: str, where: str) -> str:
    """Of the columns that could play a role, the one whose name leaves no doubt."""
    if len(rivals) == 1:
        return rivals[0]
    if role == "id":
        return columns_of(rivals)[role]
    certain = [name for name in rivals if _plain(name) in (_GOLD if role == "answer" else (role,))]
    if len(certain) != 1:
        remedy = (
            "Name the gold one 标准答案 or gold_answer" if role == "answer" else f"Name the right one {role}"
        )
        raise InputError(f"{where}: has the columns {' and '.join(rivals)}. {remedy}, and no other.")
    return certain[0]


def _labels(chosen: dict[tuple[str, int], str], where: str) -> list[LabelColumns]:
    answers = {number: name for (role, number), name in sorted(chosen.items()) if role == "answer"}
    if 0 in answers and _plain(answers[0]) in _GOLD:
        # Beside the gold, 答案1 and 答案2 are drafts or models' answers.
        answers = {n: name for n, name in answers.items() if _plain(name).startswith(_GOLD)}
    if answers.keys() >= {0, 1} and _plain(answers[0]) in _ROLES:
        raise InputError(
            f"{where}: has the columns {answers[0]} and {answers[1]}. Number every annotator's column, "
            "and name the column of the agreed answers 审定答案 or settled_answer."
        )
    return [
        LabelColumns(
            name,
            chosen.get(("answer_start", number), None if order else chosen.get(("answer_start", 0))),
            chosen.get(("evidence", number), chosen.get(("evidence", 0))),
        )
        for order, (number, name) in enumerate(answers.items())
    ]


def _refuse_unread_answers(names: Iterable[str], where: str) -> None:
    """A table that seems to hold answers is never taken for a blind one."""
    suspects = [
        name
        for name in names
        if _MAY_BE_ANSWER.search(_plain(name)) and not _plain(name).endswith(("type", "类型"))
    ]
    if suspects:
        raise InputError(
            f"{where}: has no answer column, but has {' and '.join(suspects)}. Name the column that holds "
            "the answers answer or 答案. If the table has no answers, add a blank column of that name."
        )
