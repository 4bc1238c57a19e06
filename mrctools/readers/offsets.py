"""Where a text's words stand."""

from collections.abc import Iterator

from mrctools.text.words import words


def word_offsets(text: str, chinese: bool) -> Iterator[tuple[int, int]]:
    """The start and the exclusive end of each word."""
    end = 0
    for word in words(text, chinese):
        start = text.index(word, end)
        end = start + len(word)
        yield start, end
