"""The document filter of the SCR reader, and the same similarity between sentences and the question."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from math import hypot, log

from mrctools.prepare.extract.extractor import Extractor, Preference, best_first, with_neighbours
from mrctools.schema import Passage, Record
from mrctools.text.words import words

Vector = dict[str, float]

_HAS_LETTER = re.compile(r"[^\W_]").search


def vectors(query: str, documents: Sequence[str], chinese: bool) -> list[Vector]:
    """Unit TF-IDF vectors of the query, then the documents.

    The weights are scikit-learn's, whose vectorizer takes longer to set up than one question takes here.
    """
    idf, indexed = _index(tuple(documents), chinese)
    return [_vector(_bag(query, chinese), idf), *indexed]


@lru_cache(maxsize=16)
def _index(documents: tuple[str, ...], chinese: bool) -> tuple[Vector, list[Vector]]:
    """The part that is the same for every question on the documents."""
    bags = [_bag(text, chinese) for text in documents]
    holders = Counter(chain.from_iterable(bags))
    idf = {word: log((1 + len(documents)) / (1 + count)) + 1 for word, count in holders.items()}
    return idf, [_vector(bag, idf) for bag in bags]


def _bag(text: str, chinese: bool) -> Counter[str]:
    # WikiHop writes its relations as `place_of_birth`.
    return Counter(filter(_HAS_LETTER, words(text.lower().replace("_", " "), chinese)))


def _vector(bag: Counter[str], idf: Vector) -> Vector:
    vector = {word: count * idf[word] for word, count in bag.items() if word in idf}
    length = hypot(*vector.values())
    return {word: weight / length for word, weight in vector.items()}


def cosines(target: Vector, others: Sequence[Vector]) -> list[float]:
    # Rounding lets equal documents tie whatever the order of their words.
    return [
        round(sum([weight * target[word] for word, weight in v.items() if word in target]), 12)
        for v in others
    ]


def _passages(record: Record) -> list[int]:
    """The document nearest to the question, then those nearest to that document."""
    numbers = [number for number, passage in enumerate(record.passages) if passage.text]
    texts = [f"{record.passages[number].title} {record.passages[number].text}" for number in numbers]
    question, *documents = vectors(record.question, texts, record.chinese)
    first = best_first(cosines(question, documents))[0]
    others = [other for other in best_first(cosines(documents[first], documents)) if other != first]
    return [numbers[position] for position in (first, *others)]


def _sentences(record: Record, passage: Passage) -> Preference:
    question, *sentences = vectors(record.question, passage.sentences, record.chinese)
    return Preference(best_first(with_neighbours(cosines(question, sentences))))


TFIDF = Extractor(_passages, _sentences, max_passages=8)
