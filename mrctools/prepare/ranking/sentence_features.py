"""What can be told about each sentence of a passage from the question alone, as numbers near 0 to 1."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mrctools.text.overlap import (
    Floats,
    Matches,
    idf_weights,
    matches,
    presences,
    searchable,
    share,
    terms,
    weighed,
)

# How a question asks for a kind of answer, and how a sentence shows that it holds one.
_KINDS = {
    "time": (
        r"何时|时间|时候|日期|哪一?[年天月日]|几[月号点]|\bwhen\b|\b(?:year|date|century)\b",
        r"\d[年月日时]|[同次当][年月日天]|\b[12]\d{3}\b|century",
    ),
    "money": (
        r"多少[钱元]|金额|数额|价|[费款金资息失].{0,4}多少|多少.{0,4}[费款金资息失]|how much",
        r"[\d万千百余]元|[$£€]",
    ),
    "number": (
        r"多少|几|多[久长大重远]|how (?:many|long|old|far)|population|percent",
        r"[\d一二两三四五六七八九十][余多]?[个次名人份张克件台辆只条笔亩吨米平天岁级倍%‰]|\b\d+\b",
    ),
    "person": (r"谁|何人|哪[些个位]?人|\bwho", r"某|[^\W\d][xX]\d|被害人|\b[A-Z][a-z]+ [A-Z]"),
    "body": (r"公司|单位|机[构关]|部门|哪家|法院|医院|银行|company", r"公司|[局院厂所会]|银行|政府|中心"),
    "place": (
        r"哪里|哪儿|何[处地]|地[点方址]|位[于置]|在哪|\bwhere\b",
        r"[省市县区镇村路街]|位于|\b(?:in|at) [A-Z]",
    ),
    "reason": (r"为什么|为何|原因|因何|理由|目的|\bwhy\b", r"因|由于|为由|为了|[导以]致|because|due to"),
    "means": (r"如何|怎[么样]|方[式法]|手段|工具|\bhow\b", r"通过|方[式法]|手段|[采利使]用|\bby\b"),
    "outcome": (r"结[果论]|判|处[罚理]|伤|鉴定|罪", r"判|裁[定决]|决定|鉴定|认定|[轻重]伤|罪"),
    "paper": (r"证据|文[件书]|合同|协议|材料|证明", r"《|签订|出具|证[据实明]"),
    "relation": (r"关系|身份|职[务位业]", r"系|关系|婚|担?任"),
}
_YES_OR_NO = r"是否|有无|[能可]否|有没有|吗|^(?:is|are|was|were|do|does|did|can|has|have)\b"
_CHOICE = r"还是|哪个|[和与].*[更较]|\bor\b"
_FORMS = (
    r"[。！？.!?][^\w。！？.!?]*$",
    r"[；;]$",
    r"[：:]",
    r"^[\d\s年月日时分许同至左右上下午晚凌晨间份初底的一天]+[，,]$",
    r"查明|认定.{0,4}事实|指控",
    r"上述事实|以上事实|证据|笔录|证言|供述|在卷|佐证|异议|质证",
    r"原告",
    r"被告",
    r"约定|载明",
    r"[未不无没]|\bnot?\b",
    r"诉至|起诉|诉讼|请求|本院",
    r"^\s*(?:[该其并后但且]|上述|(?:He|She|It|They|His|Her|This)\b)",
)
_ASKS = [re.compile(pattern) for pattern in (*(asks for asks, _ in _KINDS.values()), _YES_OR_NO, _CHOICE)]
_SHOWS = [re.compile(pattern) for pattern in (*(shows for _, shows in _KINDS.values()), *_FORMS)]
_QUESTION_WORD = re.compile(r"什么|多少|是否|如何|[哪谁何几怎]|\b(?:wh(?:at|o|om|ich|en|ere|y)|how)\b")


def signals(questions: Sequence[str], sentences: Sequence[str], chinese: bool) -> Floats:
    """[question, sentence, signal]. On arrays this small, several questions take little longer than one."""
    texts, sizes, form = _form(tuple(sentences), chinese)
    matched, count = matches(tuple(questions), texts, chinese), len(questions)
    weights = idf_weights(matched.found)
    own = weighed(matched.found, weights)
    best = (own[:count] + own[count:]).round(9).argmax(1)
    coverage = _coverage(matched, weights, _focus(matched, questions, chinese), np.concatenate([best, best]))
    asked = np.array(
        [[bool(ask.search(text)) for ask in _ASKS] for text in map(str.lower, questions)], np.float64
    )
    steps = np.arange(len(texts)) - best[:, None]
    nearness = 1 / (1 + np.abs(steps))
    echoes = presences([terms(sentences[place][:200], chinese)[chinese] for place in best.tolist()], texts)
    echoes[steps == 0] = 0
    others = [
        matched.found[:count].sum(2) / sizes,
        weighed(echoes, idf_weights(echoes)),
        nearness * (steps < 0),
        nearness * (steps > 0),
        asked[:, : len(_KINDS)] @ form[: len(_KINDS)],
    ]
    everywhere = form[:, None].repeat(count, 1), asked.T[..., None].repeat(len(texts), 2)
    return np.concatenate([coverage[:, :count], coverage[:, count:], others, *everywhere]).transpose(1, 2, 0)


def _focus(matched: Matches, questions: Sequence[str], chinese: bool) -> Floats:
    """[list, term]: how near each is to the question word, whose neighbours tend to be the answer's too."""
    texts = [searchable(question, chinese) for question in questions]
    centres = [word.start() if (word := _QUESTION_WORD.search(text)) else len(text) for text in texts]
    distances = np.zeros((len(matched.terms), matched.found.shape[2]))
    for row, wanted, text, centre in zip(distances, matched.terms, texts * 2, centres * 2, strict=True):
        row[: len(wanted)] = [abs(text.rfind(term) - centre) / len(text) for term in wanted]
    return np.exp(-4 * distances)


def _coverage(matched: Matches, weights: Floats, focus: Floats, best: NDArray[np.intp]) -> Floats:
    """[signal, list, sentence]: how much each sentence holds: alone, with its neighbours, beyond the best."""
    found = matched.found
    around = found.copy("K")
    np.maximum(around[:, 1:], found[:, :-1], out=around[:, 1:])
    np.maximum(around[:, :-1], found[:, 1:], out=around[:, :-1])
    own, beyond = weighed(found, weights), weighed(found, weights * (1 - found[np.arange(len(best)), best]))
    scaled = np.array([own, weighed(around, weights), weighed(found, weights * focus), beyond])
    seen = found.cumsum(1)
    only_here = weighed(found, (seen[:, -1] == 1).astype(float))
    signals: list[Floats] = [
        own,
        *share(scaled, scaled.max(2, keepdims=True)),
        beyond,
        found.sum(2) / [[len(wanted) or 1] for wanted in matched.terms],
        weighed(found * (seen == 1), weights),
        np.minimum(only_here, 4) / 4,
    ]
    return np.array(signals)


@lru_cache(maxsize=16)
def _form(sentences: tuple[str, ...], chinese: bool) -> tuple[tuple[str, ...], Floats, Floats]:
    """What is the same for every question on a passage: the texts, their sizes, and [signal, sentence]."""
    texts = tuple(searchable(sentence, chinese) for sentence in sentences)
    sizes = 1.0 + np.array([len(text) if chinese else text.count(" ") for text in texts])
    places = np.arange(len(sentences))
    found = b"".join(bytes(map(bool, map(pattern.search, sentences))) for pattern in _SHOWS)
    shown = np.frombuffer(found, np.uint8).reshape(len(_SHOWS), -1)
    lengths = np.log1p([len(sentence) for sentence in sentences]) / 4
    position = [places / len(sentences), 1 / (1 + places), places == places[-1]]
    return texts, sizes, np.concatenate([shown, [lengths, *position]])
