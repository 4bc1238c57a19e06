"""Cutting JSON into blocks of whole items without reading it, so that each can be decoded alone."""

import re
from collections.abc import Iterator

# The first byte, and the byte after the last.
Block = tuple[int, int]

# Small enough that what is decoded from a block stays in the processor's cache.
BLOCK_SIZE = 2**18

_NEW_LINE = re.compile(rb"(\n)")
_FIRST_KEY = re.compile(rb'\s*\[\s*\{\s*("[^"\\]{0,99}")')
_LONGEST_SEARCH = 2**23


class Cutter:
    """For JSON Lines, or for an array of objects.

    An array is cut where an object opens with the first item's first key. That can be inside an item, but the
    block that ends there is then not valid JSON. So a block is right if it and all before it can be decoded.
    """

    def __init__(self, content: memoryview, is_array: bool) -> None:
        self.size = len(content)
        self._content, self._is_array, self._gap = content, is_array, _NEW_LINE
        if is_array:
            first = _FIRST_KEY.match(content)
            self._gap = re.compile(rb"\}\s*+(,)\s*+\{\s*+" + re.escape(first[1] if first else b""))

    def _gap_after(self, position: int) -> tuple[int, int]:
        """Where the next item ends and its follower starts. The end of the content, if neither is near."""
        gap = self._gap.search(self._content, position, position + _LONGEST_SEARCH)
        return gap.span(1) if gap else (self.size, self.size)

    def blocks(self) -> Iterator[Block]:
        start = 0
        while start < self.size:
            end, following = self._gap_after(start + BLOCK_SIZE)
            yield start, end
            start = following

    def item_after(self, position: int) -> Block:
        _, start = self._gap_after(position)
        return start, self._gap_after(start)[0]

    def content(self, block: Block) -> bytes:
        """The block as a file of its own. ValueError if no cut was found, so that a copy would be large."""
        start, end = block
        if end - start > BLOCK_SIZE + _LONGEST_SEARCH:
            raise ValueError("the block is too large")
        opens, closes = self._is_array and start > 0, self._is_array and end < self.size
        return b"".join((b"[" * opens, self._content[start:end], b"]" * closes))
