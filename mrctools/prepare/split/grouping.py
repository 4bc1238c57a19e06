"""Which questions must stay together: the one rule behind `split`, `check` and the training guard."""

from collections.abc import Iterable

from mrctools.prepare.split.near_duplicates import Unions, twin_pairs
from mrctools.schema import Record, context_hash

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("。"): ord(".")}


class Grouping:
    """Joins the records' own groups where they share a context, nearly share one, or share a user's key."""

    def __init__(self) -> None:
        self._unions: Unions[str] = Unions()
        self._groups: set[str] = set()
        self._texts: dict[str, str] = {}

    def add(self, record: Record, keys: Iterable[str] = ()) -> None:
        self._groups.add(record.group)
        content = context_hash(passage.text for passage in record.passages)
        if content and content != record.group:
            self._unions.join(record.group, content)
        # Questions that share only some of their passages are not twins.
        if content and len(record.passages) == 1 and content not in self._texts:
            self._texts[content] = record.passages[0].text
        for key in keys:
            self._unions.join(record.group, f"\0{key}")

    def join_twins(self) -> int:
        """Returns how many distinct contexts have a near-duplicate."""
        hashes = list(self._texts)
        texts = list(self._texts.values())
        # Court sites differ in line breaks and in the width of punctuation, which changes most shingles.
        folded = ["".join(text.translate(_NARROW).split()) for text in texts]
        pairs = twin_pairs(texts) + (twin_pairs(folded) if folded != texts else [])
        for first, second in pairs:
            self._unions.join(hashes[first], hashes[second])
        return len({number for pair in pairs for number in pair})

    def names(self) -> dict[str, str]:
        """Each group's new name: the least of those that it is joined with, whatever their order."""
        least: dict[str, str] = {}
        return {group: least.setdefault(self._unions.root(group), group) for group in sorted(self._groups)}
