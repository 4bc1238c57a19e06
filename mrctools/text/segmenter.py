"""jieba, with the same words in less time. A test holds it to the library's own tokenizer."""

import warnings
from math import inf, log

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import jieba


class Segmenter(jieba.Tokenizer):  # type: ignore[misc]
    """Words that a program adds to jieba's global tokenizer do not reach this one.

    It never calls `initialize`, which would log, unmarshal a cache that anyone can write in the shared temp
    folder, and list every prefix of every word.
    """

    def __init__(self) -> None:
        super().__init__()
        with self.get_dict_file() as file:
            fields = file.read().decode().split()
        entries, counts = fields[0::3], list(map(int, fields[1::3]))
        log_total = log(sum(counts))
        self._unknown = -log_total
        # Log probabilities in place of counts: beyond `calc`, jieba only asks whether a word is there.
        self.FREQ = dict(zip(entries, [log(count) - log_total for count in counts], strict=True))
        # By its first two characters, the length of the longest word.
        self._longest = {word[:2]: len(word) for word in sorted(entries, key=len)}

    def get_DAG(self, sentence: str) -> None:  # noqa: N802
        """`calc` finds the words as it goes."""

    def calc(self, sentence: str, _: None, route: dict[int, tuple[float, int]]) -> None:
        """For each start, the log probability of the best cut from there, and where its first word ends."""
        chance_of, longest_from, size = self.FREQ.get, self._longest.get, len(sentence)
        route[size] = (0, 0)
        rest = 0.0
        for start in range(size - 1, -1, -1):
            alone = chance_of(sentence[start])
            best, last = alone + rest if alone else -inf, start
            if longest := longest_from(sentence[start : start + 2]):
                for end in range(start + 2, min(start + longest, size) + 1):
                    chance = chance_of(sentence[start:end])
                    if chance and (score := chance + route[end][0]) >= best:
                        best, last = score, end - 1
            rest = best if best > -inf else self._unknown + rest
            route[start] = (rest, last)
