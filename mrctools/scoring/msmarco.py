"""How MS MARCO's script cuts and compares answers."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from mrctools.errors import InputError
from mrctools.formats.msmarco import NO_ANSWER
from mrctools.scoring.corpus_bleu import counts_of
from mrctools.text.english import english
from mrctools.text.rouge import rouge_l

BLEU = ("bleu_1", "bleu_2", "bleu_3", "bleu_4")
# spaCy's time grows with the square of a word's length.
_LONGEST_WORD = 10_000


@cache
def _tokenizer() -> Callable[[str], list[str]]:
    """spaCy's English tokenizer, which plain words need not reach. A test holds it to the usual one."""
    tokenizer: Any = english().tokenizer
    text_of = lru_cache(maxsize=2**18)(lambda code: str(tokenizer.vocab.strings[code]).strip().lower())
    special = set(re.findall("[A-Za-z]+", " ".join(tokenizer.rules)))

    @lru_cache(maxsize=2**16)
    def by_spacy(text: str) -> list[str]:
        return list(map(text_of, tokenizer(text).to_array("ORTH").tolist()))

    @lru_cache(maxsize=2**16)
    def is_plain(word: str) -> bool:
        """Such a word is one token, and no rule reaches across it."""
        return word.isascii() and word.isalpha() and word not in special

    def cut(text: str) -> list[str]:
        words = text.split()
        if " ".join(words) != text:
            return by_spacy(text)
        found: list[str] = []
        for are_plain, run in groupby(words, is_plain):
            part = " ".join(run)
            found += part.lower().split() if are_plain else by_spacy(part)
        return found

    return cut


@lru_cache(maxsize=2**16)
def tokens(text: str) -> list[str]:
    """In lower case. An empty text, and white space other than one space, give an empty token."""
    if len(text) > _LONGEST_WORD and max(map(len, text.split()), default=0) > _LONGEST_WORD:
        raise InputError(
            f"The answer that starts {text[:20]!r} has more than {_LONGEST_WORD:,} characters without a "
            "space, the limit of the msmarco rules. Shorten it, or write null to count it as failed."
        )
    return _tokenizer()(text) or [""]


def _words(tokens: list[str]) -> list[str]:
    return list(filter(None, tokens)) if "" in tokens else tokens


def columns(references: Sequence[list[str]], answers: Sequence[str | None]) -> dict[str, Sequence[Any]]:
    """A question that has no answer counts for answerability alone."""
    rouge: list[Any] = []
    bleu: list[Any] = []
    decisions = []
    for texts, answer in zip(references, answers, strict=True):
        is_answerable = NO_ANSWER not in texts
        is_right = answer is not None and is_answerable == (answer != NO_ANSWER)
        decisions.append((int(is_right and is_answerable), int(not is_right)))
        if is_answerable:
            expected, given = list(map(tokens, texts)), tokens(answer if answer and is_right else "")
            # The script's ROUGE-L counts the empty tokens, and its BLEU does not.
            rouge.append(0.0 if answer is None else rouge_l(expected, given))
            bleu.append(counts_of(list(map(_words, expected)), _words(given)))
        else:
            rouge.append(None)
            bleu.append(None)
    return {"rouge_l": rouge, **dict.fromkeys(BLEU, bleu), "answerability_f1": decisions}


def answerability_f1(counts: Sequence[int]) -> float:
    """From the answerable questions that were answered, and the wrong decisions of either kind."""
    answered, wrong = counts
    return 2 * answered / (2 * answered + wrong) if wrong else 1.0
