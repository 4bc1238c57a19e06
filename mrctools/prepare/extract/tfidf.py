"""The document filter of the SCR reader, and the same similarity between sentences and the question."""

from collections import Counter
from collections.abc import Sequence
from math import hypot, log

from mrctools.prepare.extract.extractor import Extractor, Preference, best_first, with_neighbours
from mrctools.schema import Passage, Record
from mrctools.text.words import words

Vector = dict[str, float]


def vectors(query: str, documents: Sequence[str], chinese: bool) -> list[Vector]:
    """Unit TF-IDF vectors of the query, then the documents.

    The weights are scikit-learn's, whose vectorizer takes longer to set up than one question takes here.
    """
    # WikiHop writes its relations as `place_of_birth`.
    bags = [
        Counter(
            word for word in words(text.lower().replace("_", " "), chinese) if any(map(str.isalnum, word))
        )
        for text in (query, *documents)
    ]
    holders = Counter(word for bag in bags[1:] for word in bag)
    idf = {word: log((1 + len(documents)) / (1 + count)) + 1 for word, count in holders.items()}
    return [_unit({word: count * idf[word] for word, count in bag.items() if word in idf}) for bag in bags]


def _unit(vector: Vector) -> Vector:
    length = hypot(*vector.values())
    return {word: weight / length for word, weight in vector.items()}


def cosines(target: Vector, others: Sequence[Vector]) -> list[float]:
    # Rounding lets equal documents tie whatever the order of their words.
    return [round(sum(weight * target.get(word, 0) for word, weight in v.items()), 12) for v in others]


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
