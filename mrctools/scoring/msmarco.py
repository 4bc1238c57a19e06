"""How MS MARCO's script cuts and compares answers."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from mrctools.errors import InputError
from mrctools.formats.msmarco import NO_ANSWER
from mrctools.parallel import map_halves
from mrctools.scoring.corpus_bleu import counts_of
from mrctools.scoring.jackknife import Counts
from mrctools.text.english import LONGEST_RUN, english
from mrctools.text.rouge import rouge_l

BLEU = ("bleu_1", "bleu_2", "bleu_3", "bleu_4")
_WORTH_A_CORE = 1000

# A question's ROUGE-L, and its counts for BLEU and for answerability.
_Outcome = tuple[float | None, Counts | None, Counts]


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
    if len(text) > LONGEST_RUN and max(map(len, text.split()), default=0) > LONGEST_RUN:
        raise InputError(
            f"The answer that starts {text[:20]!r} has more than {LONGEST_RUN:,} characters without a "
            "space, the limit of the msmarco rules. Shorten it, or write null to count it as failed."
        )
    return _tokenizer()(text) or [""]


def _words(tokens: list[str]) -> list[str]:
    return list(filter(None, tokens)) if "" in tokens else tokens


def _scored(pair: tuple[list[str], str | None]) -> _Outcome:
    texts, answer = pair
    if NO_ANSWER in texts:
        return None, None, (0, int(answer != NO_ANSWER))
    is_answered = answer not in (None, NO_ANSWER)
    expected, given = list(map(tokens, texts)), tokens(answer if answer and is_answered else "")
    # The script's ROUGE-L counts the empty tokens, and its BLEU does not.
    rouge = 0.0 if answer is None else rouge_l(expected, given)
    return rouge, counts_of(list(map(_words, expected)), _words(given)), (1, 0) if is_answered else (0, 1)


def columns(references: Sequence[list[str]], answers: Sequence[str | None]) -> dict[str, Sequence[Any]]:
    """A question that has no answer counts for answerability alone."""
    _tokenizer()  # Once, and not on each core.
    pairs = list(zip(references, answers, strict=True))
    outcomes = map_halves(_scored, pairs, _Outcome, len(pairs) > _WORTH_A_CORE)
    rouge, bleu, decisions = map(list, zip(*outcomes, strict=True))
    return {"rouge_l": rouge, **dict.fromkeys(BLEU, bleu), "answerability_f1": decisions}


def answerability_f1(counts: Sequence[int]) -> float:
    """From the answerable questions that were answered, and the wrong decisions of either kind."""
    answered, wrong = counts
    return 2 * answered / (2 * answered + wrong) if wrong else 1.0
