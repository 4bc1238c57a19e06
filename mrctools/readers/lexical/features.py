"""What the lexical reader sees of a question, of each sentence and of each word."""

import re
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mrctools.prepare.ranking.sentence_features import signals
from mrctools.readers.decoding import Array
from mrctools.schema import Record
from mrctools.spans import sentence_ends
from mrctools.text.overlap import presence, searchable, terms
from mrctools.text.words import word_offsets

_ASKING = re.compile(
    r"什么时[候间]|何时|多少[钱元]?|为什么|是否|如何|怎[么样]|什么|哪[里儿个家些]?|何[处地种人]|多[久长]|[谁几何吗]"
    r"|\b(?:how (?:many|much|long)|wh(?:at|om?|ich|en|ere|y)|how)\b"
)
_NEGATION = re.compile(r"[未不无没非]|\b(?:not?|never)\b")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


class Word(NamedTuple):
    text: str
    passage: int
    start: int
    end: int
    # Its sentence's place in the context, rank among the sentences, and log odds of being evidence.
    sentence: int
    rank: int
    logits: float


class Context:
    """A question, with the sentences of all its passages in one list."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.question = record.question.lower()
        asking = _ASKING.search(self.question)
        self.before, self.asking, self.after = (
            self.question.partition(asking[0]) if asking else (self.question, "", "")
        )
        self.places = [
            (number, index)
            for number, passage in enumerate(record.passages)
            for index, sentence in enumerate(passage.sentences)
            if sentence.strip()
        ]
        self.sentences = [record.passages[number].sentences[index] for number, index in self.places]

    @cached_property
    def _signals(self) -> Array:
        return signals(self.record.question, self.sentences, self.record.chinese).astype(np.float32)

    def sentence_features(self) -> Array:
        """[sentence, feature]: a sentence's signals, with those of the ones before and after it."""
        padded = np.pad(self._signals, ((1, 1), (0, 0)))
        return np.hstack([padded[:-2], self._signals, padded[2:]])

    def overlap(self) -> Array:
        """[sentence]: how much of the question each holds. It ranks them where no evidence was learned."""
        return self._signals[:, 0] if self.places else np.zeros(0)

    def words(self, logits: Array, count: int) -> list[Word]:
        """The words of the `count` likeliest sentences."""
        words = []
        for rank, place in enumerate(np.argsort(-logits, kind="stable")[:count].tolist()):
            (number, index), text = self.places[place], self.sentences[place]
            shift = sentence_ends(self.record.passages[number])[index] - len(text)
            words += [
                Word(text[start:end], number, shift + start, shift + end, place, rank, float(logits[place]))
                for start, end in word_offsets(text, self.record.chinese)
            ]
        return words


def kind_features(context: Context, logits: Array) -> list[str]:
    """The question's terms, and how well the likeliest sentences and the whole context agree with it."""
    chinese = context.record.chinese
    singles, pairs = terms(context.question, chinese)
    ranked = [context.sentences[place].lower() for place in np.argsort(-logits, kind="stable")]
    near, whole = "".join(ranked[:3]), "".join(ranked)
    features = [
        f"negated {bool(_NEGATION.search(context.question))} {bool(_NEGATION.search(''.join(ranked[:1])))}",
        f"numbers {sorted({number in whole for number in _NUMBER.findall(context.question)})}",
        *(f"odds over {level}" for level in range(-2, 3) if len(logits) and logits.max() > level),
    ]
    missing = []
    for size, wanted in enumerate((singles, pairs)):
        for reach, found in enumerate(
            presence(wanted, [searchable(text, chinese) for text in (near, whole)])
        ):
            features += [
                f"cover {size} {reach} over {level}"
                for level in range(int(8 * found.sum() / (len(found) or 1)))
            ]
            missing += [
                f"missing {reach} {term}" for term, held in zip(wanted, found, strict=True) if not held
            ]
    return [
        *singles,
        *pairs,
        *missing,
        *features,
        f"asks {context.asking}",
        *(f"{context.asking} {feature}" for feature in features),
    ]


def word_features(context: Context, words: list[Word]) -> list[list[str]]:
    """For each word, what tells whether an answer starts or ends there."""
    edge = ("", "edge", "edge")
    views = [(w.text.lower(), _shape(w.text), str(w.text.lower() in context.question)) for w in words]
    joined = [False, *(a.sentence == b.sentence for a, b in pairwise(words)), False]
    rows = []
    for number, (word, own) in enumerate(zip(words, views, strict=True)):
        left = views[number - 1] if joined[number] else edge
        right = views[number + 1] if joined[number + 1] else edge
        looks = [f"{side} {view}" for side, three in enumerate((left, own, right)) for view in three]
        looks += [f"tail {own[0][-1]}", f"rank {word.rank}", f"asked {left[2]} {own[2]} {right[2]}"]
        rows.append(
            [
                *looks,
                *(f"{context.asking} {look}" for look in looks),
                f"odds {round(word.logits)}",
                f"shapes {left[1]} {own[1]} {right[1]}",
                f"follows {bool(left[0]) and left[0] in context.before[-len(left[0]) - 2 :]}",
                f"precedes {bool(right[0]) and right[0] in context.after[: len(right[0]) + 2]}",
                f"topic {context.before[-3:]} {own[1]}",
            ]
        )
    return rows


def _shape(word: str) -> str:
    if word[0].isdigit():
        return f"number{min(len(word), 5)}"
    if not word[0].isalnum():
        return "mark"
    return ("capital" if word[0].isupper() else "latin") if word.isascii() else f"han{min(len(word), 4)}"
