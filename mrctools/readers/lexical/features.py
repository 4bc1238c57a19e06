"""What the lexical reader sees of a question, of each sentence and of each word."""

import re
from functools import cache, cached_property, lru_cache
from itertools import pairwise

import numpy as np
from msgspec import Struct

from mrctools.prepare.ranking.sentence_features import signals
from mrctools.readers.decoding import Array
from mrctools.readers.lexical.hashing import hashed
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


class Word(Struct, gc=False):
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
    def packed_signals(self) -> bytes:
        """In the form in which another process can hand them over."""
        if not self.places:
            return b""
        return (
            signals([self.record.question], self.sentences, self.record.chinese).astype(np.float32).tobytes()
        )

    @property
    def _signals(self) -> Array:
        return np.frombuffer(self.packed_signals, np.float32).reshape(len(self.places), -1)

    def sentence_features(self) -> Array:
        """[sentence, feature]: a sentence's signals, with those of the ones before and after it."""
        own = self._signals
        features = np.zeros((len(own), 3, own.shape[1]), np.float32)
        features[1:, 0], features[:, 1], features[:-1, 2] = own[:-1], own, own[1:]
        return features.reshape(len(own), -1)

    def overlap(self) -> Array:
        """[sentence]: how much of the question each holds. It ranks them where no evidence was learned."""
        return self._signals[:, 0] if self.places else np.zeros(0)

    def words(self, logits: Array, count: int) -> list[Word]:
        """The words of the `count` likeliest sentences."""
        words = []
        for rank, place in enumerate(np.argsort(-logits, kind="stable")[:count].tolist()):
            (number, index), text = self.places[place], self.sentences[place]
            shift = sentence_ends(self.record.passages[number])[index] - len(text)
            own = float(logits[place])
            words += [
                Word(text[start:end], number, shift + start, shift + end, place, rank, own)
                for start, end in word_offsets(text, self.record.chinese)
            ]
        return words


def kind_features(context: Context, logits: Array) -> bytes:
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
    return hashed(
        [
            *singles,
            *pairs,
            *missing,
            *features,
            f"asks {context.asking}",
            *(f"{context.asking} {feature}" for feature in features),
        ]
    )


def word_features(context: Context, words: list[Word]) -> list[bytes]:
    """For each word, what tells whether an answer starts or ends there."""
    asking, before, after = context.asking, context.before, context.after
    topic, edge = before[-3:], _view(asking, "", "edge")
    views = [_view(asking, word.text, word.text.lower() in context.question) for word in words]
    joined = [a.sentence == b.sentence for a, b in pairwise(words)]
    lefts = [edge, *(view if same else edge for view, same in zip(views, joined, strict=False))]
    rights = [*(view if same else edge for view, same in zip(views[1:], joined, strict=True)), edge]
    return [
        b"".join(
            (
                left.on_left,
                own.in_middle,
                right.on_right,
                _looks(asking, word.rank, left.asked, own.asked, right.asked),
                _surroundings(
                    round(word.logits),
                    left is not edge and left.text in before[-len(left.text) - 2 :],
                    right is not edge and right.text in after[: len(right.text) + 2],
                ),
                _shapes(left.shape, own.shape, right.shape),
                _topic(topic, own.shape),
            )
        )
        for word, left, own, right in zip(words, lefts, views, rights, strict=False)
    ]


class _View(Struct, gc=False):
    """A word, and the features that it gives from each place in a window of three."""

    text: str
    shape: str
    asked: bool | str
    on_left: bytes
    in_middle: bytes
    on_right: bytes


@lru_cache(maxsize=2**16)
def _view(asking: str, word: str, asked: bool | str) -> _View:
    text, shape = word.lower(), _shape(word) if word else "edge"
    left, middle, right = (
        _paired(asking, f"{side} {text}") + _class_of(asking, side, shape, asked) for side in range(3)
    )
    return _View(text, shape, asked, left, middle + _paired(asking, f"tail {text[-1:]}"), right)


def _paired(asking: str, feature: str) -> bytes:
    """The feature alone, and with the question word."""
    return hashed((feature, f"{asking} {feature}"))


@cache
def _class_of(asking: str, side: int, shape: str, asked: bool | str) -> bytes:
    return _paired(asking, f"{side} {shape}") + _paired(asking, f"{side} {asked}")


@cache
def _looks(asking: str, rank: int, left: bool | str, own: bool | str, right: bool | str) -> bytes:
    return _paired(asking, f"rank {rank}") + _paired(asking, f"asked {left} {own} {right}")


@cache
def _surroundings(logits: int, follows: bool, precedes: bool) -> bytes:
    return hashed((f"odds {logits}", f"follows {follows}", f"precedes {precedes}"))


@cache
def _shapes(left: str, own: str, right: str) -> bytes:
    return hashed([f"shapes {left} {own} {right}"])


@lru_cache(maxsize=16)
def _topic(topic: str, shape: str) -> bytes:
    return hashed([f"topic {topic} {shape}"])


def _shape(word: str) -> str:
    if word[0].isdigit():
        return f"number{min(len(word), 5)}"
    if not word[0].isalnum():
        return "mark"
    return ("capital" if word[0].isupper() else "latin") if word.isascii() else f"han{min(len(word), 4)}"
