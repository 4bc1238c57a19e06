"""Parts of speech without a tagging model: a word's tag in jieba's dictionary, or else its shape."""

import re
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from string import ascii_lowercase

_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"\W+",
        r"\d{4}",
        r"[\d.,%]+",
        r".*\d.*",
        r"[A-Z].*",
        r".+ly",
        r".+ed",
        r".+ing",
        r"[a-z]+",
        "(?s).*",
    )
]
# A tag's first letter is its class. The classes of nouns (people, places, bodies) are worth telling apart.
_CLASSES = [*ascii_lowercase, "nr", "ns", "nt", "nz", "vn"]
TAGS = len(_SHAPES) + len(_CLASSES)


@lru_cache(maxsize=2**16)
def tag_of(word: str, chinese: bool) -> int:
    if chinese and (tag := _dictionary().get(word)):
        return len(_SHAPES) + _CLASSES.index(tag[:2] if tag[:2] in _CLASSES else tag[0])
    return next(number for number, shape in enumerate(_SHAPES) if shape.fullmatch(word))


@cache
def _dictionary() -> dict[str, str]:
    fields = Path(str(distribution("jieba").locate_file("jieba/dict.txt"))).read_text("utf-8").split()
    return dict(zip(fields[0::3], fields[2::3], strict=True))
