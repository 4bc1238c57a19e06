"""Encoders that were already fine-tuned on pairs of texts."""

import shutil

import pytest
import torch
import transformers
from msgspec.structs import replace
from tiny import LIGHT, untrained_model

from mrctools.readers.conformance import check_reader
from mrctools.readers.synthetic import loans

FROZEN = {"frozen": True, "matcher_width": 32}


def fine_tuned(encoder, folder, auto_class, **options):
    shutil.copytree(encoder, folder)
    torch.manual_seed(0)
    network = auto_class.from_pretrained(folder, **options).eval()
    network.save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return {"encoder": str(folder), "as_fine_tuned": True}, network, tokenizer


@pytest.fixture
def answering(encoder, tmp_path):
    return fine_tuned(encoder, tmp_path / "qa", transformers.AutoModelForQuestionAnswering)


def batch_of(model, record):
    windows = model.windower.cut(record)
    model.prepare(windows)
    return model.collate(windows)


@pytest.mark.parametrize("name", ["fetsf", "baseline"])
@pytest.mark.parametrize("changes", [{}, FROZEN])
def test_before_training_the_spans_are_the_checkpoints_own(build, answering, name, changes):
    settings, network, tokenizer = answering
    model, record = build(name, **settings, **changes, layers=1, max_length=1024), loans(1)[0]
    assert (model.settings.layers, model.settings.max_length) == (None, 510)
    batch = batch_of(model, record)
    ours = model.network.eval().read(batch)
    theirs = network(**tokenizer(record.question, record.passages[0].text, return_tensors="pt"))
    text = (batch.sentence >= 0).nonzero(as_tuple=True)
    for own, expected in ((ours.start, theirs.start_logits), (ours.end, theirs.end_logits)):
        torch.testing.assert_close(own[text].log_softmax(0), expected[text].log_softmax(0), atol=1e-3, rtol=0)


def test_other_encoders_are_cut_as_before(build, answering):
    for model in (
        build(as_fine_tuned=True, layers=1, **FROZEN),
        build(encoder=answering[0]["encoder"], layers=1, **FROZEN),
    ):
        assert (model.settings.as_fine_tuned, model.pretrained.config.num_hidden_layers) == (False, 1)
        assert model.network.encoder.answer_head is None


@pytest.mark.parametrize(("label", "context_first"), [("ENTAILMENT", True), ("relevant", False)])
def test_an_entailment_model_reads_the_context_first(build, encoder, tmp_path, label, context_first):
    settings, network, tokenizer = fine_tuned(
        encoder,
        tmp_path / "pairs",
        transformers.AutoModelForSequenceClassification,
        id2label={0: "other", 1: label},
    )
    record = loans(1)[0]
    batch = batch_of(build(**settings, **FROZEN), record)
    pair = [record.question, record.passages[0].text]
    inputs = tokenizer(*(pair[::-1] if context_first else pair), return_tensors="pt")
    states = network.base_model(**inputs)[0][0]
    for ours, side in ((batch.question[0], context_first), (batch.sentence[0] >= 0, not context_first)):
        theirs = [each == side for each in inputs.sequence_ids()]
        torch.testing.assert_close(batch.frozen[0, ours], states[theirs], atol=5e-3, rtol=0)


@pytest.mark.parametrize("changes", [{}, LIGHT | {"members": 2, "int8": True}])
def test_it_keeps_the_contract(quick, answering, changes):
    assert check_reader("fetsf", quick | answering[0] | changes)["f1"] > 0


def test_self_training_answers_through_a_shortcut_that_is_saved(answering):
    settings = (
        answering[0]
        | FROZEN
        | {"epochs": 2, "rounds": 1, "max_length": 96, "max_question": 16, "overlap": 16}
    )
    settings |= {"head_learning_rate": 3e-3, "precision": "float32"}
    assert check_reader("self-training", settings)["em"] > 0


@pytest.mark.parametrize("paired", [False, True])
def test_self_training_reads_each_token_of_a_long_context_once(encoder, answering, paired):
    settings = FROZEN | {"encoder": encoder, "max_length": 48, "max_question": 16, "overlap": 8}
    model = untrained_model("self-training", settings | (answering[0] if paired else {}))
    records = loans(4)
    record = replace(records[0], passages=[each.passages[0] for each in records[:3]])
    [row] = model.documents([record])[0].rows
    pairs = zip(row.windows, row.sentences, strict=True)
    read = [token for window, sentences in pairs for token in window.tokens["id"][sentences >= 0]]
    assert len(row.windows) > 2
    assert read == [token for each in record.passages for token in model.tokenizer.cut(each.text, True).ids]


def test_the_cache_tells_which_text_was_read_first(build, encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("MRCTOOLS_CACHE", str(tmp_path / "cache"))
    states = []
    for label in ("entailment", "relevant"):
        kind = transformers.AutoModelForSequenceClassification
        settings, _, _ = fine_tuned(encoder, tmp_path / label, kind, id2label={0: "other", 1: label})
        states.append(batch_of(build(**settings, **FROZEN), loans(1)[0]).frozen)
    assert not torch.equal(*states)
