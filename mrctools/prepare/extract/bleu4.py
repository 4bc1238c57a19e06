"""The extractor of Liu et al. 2018 (D18-1235), and our form of it for judgments and other plain passages."""

from collections import Counter
from itertools import chain, pairwise

from mrctools.prepare.extract.budget import is_judgment
from mrctools.prepare.extract.extractor import Extractor, Preference, best_first, with_neighbours
from mrctools.schema import Passage, Record
from mrctools.text.bleu import Reference
from mrctools.text.words import lower_words, words

TOP_PARAGRAPHS = 3
_MOST_HOLDERS = 20
_SENTENCE_ENDS = tuple("。！？!?")


def _passages(record: Record) -> list[int]:
    return best_first([max(_sentence_scores(record, passage), default=0) for passage in record.passages])


def _sentences(record: Record, passage: Passage) -> Preference:
    if passage.paragraphs and not is_judgment(record):
        return Preference(_around_best_paragraph(record, passage), truncate=True)
    return Preference(best_first(with_neighbours(_sentence_scores(record, passage))))


def _sentence_scores(record: Record, passage: Passage) -> list[float]:
    chinese = record.chinese
    asked, sentences = words(record.question.lower(), chinese), lower_words(tuple(passage.sentences), chinese)
    # BLEU weighs all words alike. In a long text, clauses that only say 被告 or 的 would fill the budget.
    if len(sentences) > _MOST_HOLDERS:
        holders = Counter(chain.from_iterable(map(set(asked).intersection, sentences)))
        asked = [word if holders[word] <= _MOST_HOLDERS else "" for word in asked]
    return list(map(Reference(asked).smoothed_bleu, sentences))


def _around_best_paragraph(record: Record, passage: Passage) -> list[int]:
    """The earliest of the best paragraphs, the one after it, and the first sentence of each later one."""
    count = len(passage.sentences)
    bounds = sorted({0, count, *(start for start in passage.paragraphs if start < count)})
    texts = {range(start, end): "".join(passage.sentences[start:end]) for start, end in pairwise(bounds)}
    paragraphs = [paragraph for paragraph, text in texts.items() if text.strip()]
    question = Reference(words(record.question.lower(), record.chinese))
    scores = [question.bleu(words(texts[paragraph].lower(), record.chinese)) for paragraph in paragraphs]
    anchor = min(best_first(scores)[:TOP_PARAGRAPHS], default=0)
    openings = [_first_sentence(passage, later, record.chinese) for later in paragraphs[anchor + 2 :]]
    return [number for part in paragraphs[anchor : anchor + 2] + openings for number in part]


def _first_sentence(passage: Passage, paragraph: range, chinese: bool) -> range:
    """A record's Chinese "sentences" are clauses, so this can take several."""
    for number in paragraph:
        if not chinese or passage.sentences[number].rstrip().endswith(_SENTENCE_ENDS):
            return range(paragraph.start, number + 1)
    return paragraph


BLEU4 = Extractor(_passages, _sentences)
