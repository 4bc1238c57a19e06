"""Which language a text is in, as far as words and sentences depend on it."""

import re
from collections.abc import Iterable

# Chinese and Japanese have no spaces between words. `ENGLISH` stands for every language that has them.
CHINESE, JAPANESE, ENGLISH = "zh", "ja", "en"

_KANA = "\u3041-\u30fa\u30fc\uff66-\uff9f"
_UNSPACED = f"{_KANA}\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_unspaced_runs = re.compile(f"[{_UNSPACED}]+").findall
_kana = re.compile(f"[{_KANA}]").findall
_spaced_words = re.compile(rf"[^\W\d_{_UNSPACED}]+").findall
_ENOUGH = 400


def language_of(texts: Iterable[str]) -> str | None:
    """Judged from the first few hundred characters. None if they hold no letter."""
    sample = ""
    for text in texts:
        sample += text[:_ENOUGH] + " "
        if len(sample) >= _ENOUGH:
            break
    unspaced = 0 if sample.isascii() else sum(map(len, _unspaced_runs(sample)))
    if not unspaced:
        return ENGLISH if any(map(str.isalpha, sample)) else None
    if 3 * unspaced < len(sample) and unspaced < len(_spaced_words(sample)):
        return ENGLISH
    return JAPANESE if 5 * len(_kana(sample)) > unspaced else CHINESE


def language_of_question(passages: Iterable[str], answers: Iterable[str], question: str) -> str:
    """The question counts only where nothing else has a letter: people ask in English about Chinese text."""
    return language_of(filter(None, passages)) or language_of(answers) or language_of([question]) or ENGLISH
