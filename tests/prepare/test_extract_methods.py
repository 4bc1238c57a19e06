"""Each extractor against its specification or an independent implementation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import sentence_bleu
from sacrebleu.metrics import BLEU
from sklearn.feature_extraction.text import TfidfVectorizer

from mrctools import Passage, Record
from mrctools.prepare.extract import extract_records
from mrctools.prepare.extract.tfidf import cosines, vectors
from mrctools.prepare.ranking.relevance import relevance, relevance_to_each
from mrctools.text.bleu import Reference
from mrctools.text.sentences import clauses
from mrctools.text.words import words


def phrases(shortest):
    return st.lists(st.sampled_from("bcd"), min_size=shortest, max_size=12)


def sacrebleu(hypothesis, reference, **smoothing):
    metric = BLEU(tokenize="none", **smoothing)
    return metric.corpus_score([" ".join(hypothesis)], [[" ".join(reference)]])


@given(phrases(0), phrases(1))
def test_smoothed_bleu_is_sacrebleus_sentence_score(hypothesis, reference):
    expected = sentence_bleu(" ".join(hypothesis), [" ".join(reference)], tokenize="none").score
    assert 100 * Reference(reference).smoothed_bleu(hypothesis) == pytest.approx(expected, abs=1e-9)


@given(phrases(4), phrases(1))
def test_paragraph_bleu_is_sacrebleus_with_a_floor(hypothesis, reference):
    expected = sacrebleu(hypothesis, reference, smooth_method="floor", smooth_value=1e-15)
    assert Reference(reference).matches(hypothesis) == expected.counts
    assert 100 * Reference(reference).bleu(hypothesis) == pytest.approx(expected.score, rel=1e-8)


@given(phrases(0), st.lists(phrases(1), min_size=1, max_size=5))
def test_tfidf_is_scikit_learns(query, documents):
    query, documents = " ".join(query), [" ".join(document) for document in documents]
    vectorizer = TfidfVectorizer(analyzer=str.split).fit(documents)
    expected = (vectorizer.transform(documents) @ vectorizer.transform([query]).T).toarray().ravel()
    target, *others = vectors(query, documents, chinese=False)
    assert cosines(target, others) == pytest.approx(expected)


def test_words_keep_punctuation_and_drop_white_space():
    assert words("被告借款， 至今未还。", chinese=True) == ["被告", "借款", "，", "至今", "未", "还", "。"]
    assert words("It  isn't paid.\n", chinese=False) == ["It", "is", "n't", "paid", "."]


def document(*paragraphs, title=""):
    sentences, starts = [], []
    for paragraph in paragraphs:
        starts.append(len(sentences))
        sentences += clauses(paragraph) or [""]
    passages = [Passage(title, sentences, starts)]
    return Record(
        id="1", dataset="dureader", rules="dureader", question="借款利息如何计算", passages=passages
    )


def text_kept(record, max_length):
    return extract_records([record], method="bleu4", max_length=max_length, unit="char")[0].passages[0].text


ARTICLE = [
    "今天天气晴朗，适合出门散步。",
    "借款应当归还。逾期另议。",
    "",
    "先看合同。再看收据。",
    "借款利息如何计算？按照约定。",
    "其次，利息如何计算要看期限！不得过高。",
    "没有句号的结尾",
]


def test_the_paper_takes_the_earliest_of_three_the_next_and_first_sentences():
    expected = ARTICLE[1] + ARTICLE[3] + "借款利息如何计算？其次，利息如何计算要看期限！没有句号的结尾"
    assert text_kept(document(*ARTICLE), 60) == expected
    assert text_kept(document(*ARTICLE), 15) == expected[:15]


def test_a_short_document_is_kept_whole_and_its_title_counts():
    whole = "".join(ARTICLE)
    assert text_kept(document(*ARTICLE), len(whole)) == whole
    assert text_kept(document(*ARTICLE, title="问答"), 15) == "借款应当归还。逾期另议。先"
    assert text_kept(document(*ARTICLE, title="问答"), len(whole)).startswith("借款应当")


def test_equal_paragraphs_go_to_the_earliest():
    assert (
        text_kept(document(*(f"{n}号晴。转阴。" for n in range(6))), 18)
        == "0号晴。转阴。1号晴。转阴。2号晴。"
    )


TOWNS = {
    "Gull Rock": "Gull Rock is a reef with a beacon.",
    "Orla Venn": "Orla Venn, a painter, grew up in Dunmarrow beside Tessock harbour.",
    "Copper Lantern": "Copper Lantern is a mural by Orla Venn, a painter.",
    "Tin Kettle": "Tin Kettle is a tune from the north.",
    "Pell Marsh": "Pell Marsh is where the reed cutters of the county work.",
}


def titles_kept(method, max_passages, towns=TOWNS):
    passages = [Passage(title, [text]) for title, text in towns.items()]
    question = "Where did the maker of the mural Copper Lantern grow up?"
    record = Record(id="1", dataset="hotpotqa", rules="hotpotqa", question=question, passages=passages)
    (short,) = extract_records([record], method=method, max_passages=max_passages)
    assert [passage.title for passage in short.passages] == list(towns)
    return [passage.title for passage in short.passages if passage.text]


def test_ranked_follows_a_title_to_the_second_passage():
    assert titles_kept("ranked", 2) == ["Orla Venn", "Copper Lantern"]
    assert titles_kept("lead", 2) == ["Gull Rock", "Orla Venn"]


def test_tfidf_takes_the_nearest_document_and_then_those_nearest_to_it():
    towns = {title: text for title, text in TOWNS.items() if title != "Pell Marsh"}
    assert titles_kept("tfidf", 1, towns) == ["Copper Lantern"]
    assert titles_kept("tfidf", 2, towns) == ["Orla Venn", "Copper Lantern"]


def test_only_tfidf_limits_passages_unasked():
    towns = {f"Town {n}": "A town." for n in range(30)}
    assert [len(titles_kept(method, None, towns)) for method in ("tfidf", "ranked")] == [8, 30]


@pytest.mark.parametrize("method", ["lead", "bleu4", "tfidf", "ranked"])
def test_an_empty_passage_takes_no_place(method):
    assert len(titles_kept(method, 2, {"Copper Lantern mural": "", **TOWNS})) == 2


PHRASES = st.lists(
    st.sampled_from(["张三", "借款", "多少", "5000元", "未还", "，", "who ", "paid ", " "]), max_size=6
).map("".join)


@given(
    questions=st.lists(PHRASES, min_size=1, max_size=4),
    sentences=st.lists(PHRASES, max_size=6),
    chinese=st.booleans(),
)
def test_a_question_is_ranked_alike_alone_and_among_others(questions, sentences, chinese):
    together = relevance_to_each(questions, sentences, chinese).tolist()
    for question, logits in zip(questions, together, strict=True):
        assert logits == pytest.approx(relevance(question, sentences, chinese).tolist(), abs=2e-6)
