"""Word vectors from a text file, as GloVe, word2vec and fastText write them."""

import gzip
import zlib
from collections.abc import Container, Iterator

import numpy as np

from mrctools.errors import InputError
from mrctools.readers.decoding import Array

_LAYOUT = "Give a UTF-8 text file with a word and its numbers on each line."


def read_vectors(path: str, wanted: Container[str], first: int) -> dict[str, Array]:
    """By word in lower case: the file's `first` words, and the `wanted` ones wherever they stand."""
    vectors: dict[str, Array] = {}
    size = 0
    for number, line in _lines(path):
        size = size or max(len(line.split(" ")) - 1, 1)
        word = line.partition(" ")[0].lower()
        if word in vectors or (len(vectors) >= first and word not in wanted):
            continue
        # GloVe has a few "words" with spaces in them, which no text is ever cut into.
        name, *numbers = line.rsplit(" ", size)
        vector = _vector(numbers)
        if len(vector) != size or len(_vector(name.split(" ")[1:])):
            raise InputError(f"{path}: line {number:,} is not a word and {size} finite numbers. {_LAYOUT}")
        if " " not in name:
            vectors[word] = vector
    if not vectors:
        raise InputError(f"{path}: holds no word vectors. {_LAYOUT}")
    return vectors


def _vector(numbers: list[str]) -> Array:
    """Empty, unless all are finite numbers."""
    try:
        with np.errstate(over="ignore"):
            vector = np.array(numbers, np.float32)
    except ValueError:
        return np.zeros(0)
    return vector if np.isfinite(vector).all() else np.zeros(0)


def _lines(path: str) -> Iterator[tuple[int, str]]:
    """Without blank lines, or word2vec's header of two counts."""
    try:
        with (gzip.open if path.endswith(".gz") else open)(
            path, "rt", encoding="utf-8-sig", newline="\n"
        ) as file:
            for number, line in enumerate(file, 1):
                header = number == 1 and [part.isdigit() for part in line.split()] == [True, True]
                if line.strip() and not header:
                    yield number, line.rstrip()
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the word vectors ({cause}). {_LAYOUT}") from None
