import gzip
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import mrctools
from mrctools import Answer, Passage, Span
from mrctools.readers.conformance import check_reader
from mrctools.readers.multi_answer.examples import examples_of, in_source
from mrctools.readers.multi_answer.labels import NOT_A_SPAN, holders_of, labels_of, rouge_table
from mrctools.readers.multi_answer.losses import answer_loss, risk_loss
from mrctools.readers.multi_answer.model import LabelledExample
from mrctools.readers.multi_answer.network import Pointer, bidaf
from mrctools.readers.multi_answer.reader import MultiAnswerReader
from mrctools.readers.multi_answer.settings import MultiAnswerSettings
from mrctools.readers.multi_answer.tags import tag_of
from mrctools.readers.neural.words.network import Vocabulary
from mrctools.readers.synthetic import loans
from mrctools.spans import span_text
from mrctools.text.rouge import rouge_l

SETTINGS = {
    **{"hidden": 12, "word_size": 12, "tag_size": 8, "max_answer": 6, "dropout": 0.0, "precision": "float32"},
    **{"epochs": 6, "risk_epochs": 1, "batch_size": 10, "learning_rate": 0.01, "head_learning_rate": 0.01},
}


def with_passages(texts, *references):
    passages = [Passage("", [text]) for text in texts]
    return replace(loans(1)[0], passages=passages, answers=[Answer("free", each) for each in references])


def test_it_keeps_the_contract_and_learns():
    train, dev = ([r for r in loans(n, seed) if r.answer.type == "span"] for n, seed in ((400, 0), (50, 1)))
    assert check_reader("multi-answer", SETTINGS, train, dev)["f1"] > 80


@given(
    st.lists(st.tuples(st.text("abcd", min_size=1, max_size=3), st.booleans()), max_size=9),
    st.lists(st.text("abce", min_size=1, max_size=6), min_size=1, max_size=3),
)
def test_the_cost_table_is_the_scorers_rouge_of_every_span(marked, references):
    words, regions = [word for word, _ in marked], np.cumsum([new for _, new in marked], dtype=int) - 1
    table = rouge_table(words, regions, references, 4)
    for first, more in np.ndindex(len(words), 4):
        last = first + more
        valid = last < len(words) and regions[first] == regions[last] >= 0
        expected = rouge_l(references, "".join(words[first : last + 1])) if valid else NOT_A_SPAN
        assert table[first, more] == expected


def test_each_reference_gets_its_best_span_within_one_passage():
    record = with_passages(["赵某借款", "已经还款。"], "借款已经还款", "赵某", "xyz")
    [example] = examples_of([record], MultiAnswerSettings())
    labels = labels_of(example, 10)
    assert [span_text(record.passages, example.span(a, b)) for a, b, _ in labels] == ["已经还款", "赵某"]
    assert [label.match for label in labels] == [rouge_l(["借款已经还款"], "已经还款"), 1]


def test_an_offset_chooses_among_mentions():
    record = with_passages(["赵某到庭，赵某借款。"])
    record.answers = [Answer("span", "赵某", [Span(0, 5, 7)])]
    [example] = examples_of([record], MultiAnswerSettings())
    [(first, last, _)] = labels_of(example, 10)
    assert example.span(first, last) == Span(0, 5, 7)


@pytest.mark.parametrize(("how", "expected"), [("single", 5), ("avg", 4.5), ("wavg", 4.75), ("min", 4)])
def test_the_answer_losses_by_hand(how, expected):
    # ℓ is 4 and 5. The third reference, the cheapest, is absent. The second question has none.
    start, end = -torch.tensor([[[0.0, 1, 4]] * 2, [[0.0, 3, 1]] * 2])
    places, match = torch.tensor([[1, 2, 0], [0, 0, 0]]), torch.tensor([[0.25, 0.75, 0], [0, 0, 0]])
    start.requires_grad_()
    loss = answer_loss(start, end, places, places, match, how)
    loss.backward()
    assert loss.item() == pytest.approx(expected)
    assert start.grad.isfinite().all()


def test_the_risk_by_hand_is_renormalised_over_the_spans():
    start, end = torch.tensor([[[0.5, 0.5]], [[0.8, 0.2]]]).log()
    rouge = torch.tensor([[[0.2, 0.9], [0.5, NOT_A_SPAN]]])
    assert risk_loss(start, end, rouge).item() == pytest.approx((0.4 * 0.7 + 0.1 * 0.4) / (0.4 + 0.1 + 0.1))


def test_bidaf_matches_a_slow_one():
    torch.manual_seed(0)
    context, question = torch.randn(1, 5, 4), torch.randn(1, 3, 4)
    fused = bidaf(context, question, torch.arange(5)[None] < 4, torch.arange(3)[None] < 2)
    c, u = context[0, :4], question[0, :2]
    gist = (c @ u.T).amax(1).softmax(0) @ c
    for word, row in zip(c, fused[0], strict=False):
        facing = (u @ word).softmax(0) @ u
        torch.testing.assert_close(row, torch.cat([word, facing, word * facing, word * gist]))


def test_the_pointer_matches_a_slow_one():
    torch.manual_seed(0)
    pointer, words, question = Pointer(2), torch.randn(4, 4), torch.randn(4)

    def point(step, state):
        logits = [step.score(torch.tanh(step.of_word(w) + step.of_state(state))) for w in words[:3]]
        return torch.cat(logits).softmax(0)

    state = pointer.begin(question)
    start = point(pointer.to_start, state)
    expected = start, point(pointer.to_end, pointer.cell(start @ words[:3], (state, state))[0])
    found = pointer(words[None], question[None], torch.arange(4)[None] < 3)
    torch.testing.assert_close([each[0, :3].exp() for each in found], expected)


def test_passages_share_one_softmax_and_have_a_sigmoid_each():
    model = MultiAnswerReader(MultiAnswerSettings(**SETTINGS)).new_model()
    records = [
        with_passages(["赵某借款。", "天气很好，没有下雨。", "已经还款。"], "赵某", "还款"),
        with_passages(["赵某。"], "赵某"),
    ]
    examples = examples_of(records, model.settings)
    network = model.build(Vocabulary([], [])).eval()
    model.numbers = lambda words: [0] * len(words)
    together, alone = network.read(model.inputs(examples)), network.read(model.inputs(examples[1:]))
    torch.testing.assert_close(together.start.exp().sum(1), torch.ones(2))
    torch.testing.assert_close(together.end[1, : alone.end.shape[1]], alone.end[0])
    labelled = [LabelledExample(example, 0, labels_of(example, 6)) for example in examples]
    assert model.targets(labelled, []).selected.tolist() == [1, 0, 1, -100]


def test_every_passage_that_holds_an_answer_or_was_selected_is_positive():
    texts = ["", "赵某借款。", "天气很好。", "赵某已经还款。", "借款人姓赵。"]
    documents = [{"paragraphs": [text], "is_selected": text == texts[-1]} for text in texts]
    item = {"question_id": 1, "question": "谁借款？", "documents": documents, "answers": ["赵某"]}
    [example] = examples_of(mrctools.load([item]), MultiAnswerSettings(**SETTINGS))
    assert holders_of(example, labels_of(example, 6)) == [True, False, True, True]


def test_a_span_over_dropped_sentences_comes_back_in_pieces():
    source = replace(loans(1)[0], passages=[Passage("", ["甲乙，", "丙丁，", "戊己，", "庚辛。"])])
    extracted = replace(source, passages=[Passage("", ["甲乙，", "", "戊己，", "庚"])])
    assert in_source(Span(0, 1, 7), extracted, source) == [Span(0, 1, 3), Span(0, 6, 10)]


def test_tags_tell_kinds_of_word_apart():
    assert tag_of("北京", True) == tag_of("上海", True)
    assert len({tag_of(word, True) for word in ("北京", "购买", "的", "，", "5000.5", "x1")}) == 6
    assert len({tag_of(word, False) for word in ("Paris", "walked", "1990", "?", "cat")}) == 5


def test_vectors_from_a_file_stay_fixed_and_travel_with_the_model(task):
    Path("words.vec.gz").write_bytes(gzip.compress("3 2\n借款 1 2\n. . . 0 0\n新词 3 4\n远词 5 6\n".encode()))
    settings = SETTINGS | {"epochs": 2, "vectors": "words.vec.gz", "max_vectors": 2}
    mrctools.train("train.jsonl", "dev.jsonl", "model", reader="multi-answer", settings=settings)
    Path("words.vec.gz").unlink()
    model = mrctools.load_model("model").reader.model
    numbers = model.numbers(["借款", "新词", "远词"])
    assert model.network.words(torch.tensor(numbers[:2])).tolist() == [[1, 2], [3, 4]]
    assert numbers[2] == 0


def test_it_runs_on_dureader(data, tmp_path):
    train, dev = (mrctools.load(data / "dureader" / name)[:6] for name in ("train.json", "dev.json"))
    settings = SETTINGS | {"epochs": 2, "max_words": 100, "max_answer": 30}
    mrctools.train(train, dev, tmp_path / "model", reader="multi-answer", settings=settings)
    predictions = mrctools.predict(tmp_path / "model", dev, settings={"weigh_passages": True}).predictions
    for record, prediction in zip(dev, predictions, strict=True):
        assert (
            "".join(span_text(record.passages, span) for span in prediction.spans) == prediction.answer != ""
        )
