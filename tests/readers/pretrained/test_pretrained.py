import shutil

import pytest
import torch
import transformers
from msgspec.structs import replace

import mrctools
from mrctools import InputError, Passage, Span
from mrctools.readers.conformance import check_reader
from mrctools.readers.pretrained.model import WindowLogits, merged
from mrctools.readers.synthetic import loans

SMALL = {"max_length": 64, "max_question": 16, "overlap": 16, "precision": "float32"}


def extractive(count, seed=0):
    return [record for record in loans(count, seed) if record.answer.type in ("span", "unanswerable")]


@pytest.fixture(scope="module")
def checkpoint(encoder, tmp_path_factory):
    """Trained as SQuAD 2.0's checkpoints are, by transformers alone: no answer points at [CLS]."""
    folder = shutil.copytree(encoder, tmp_path_factory.mktemp("qa") / "checkpoint")
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(folder)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    records = extractive(4000)
    for start in range(0, len(records), 12):
        batch = records[start : start + 12]
        pairs = [(record.question, record.passages[0].text) for record in batch]
        inputs = tokenizer(pairs, padding=True, return_tensors="pt")
        ends = [
            [inputs.char_to_token(row, at, 1) for at in (span.start, span.end - 1)] if span else [0, 0]
            for row, span in enumerate(next(iter(record.answer.spans), None) for record in batch)
        ]
        first, last = torch.tensor(ends).T
        model(**inputs, start_positions=first, end_positions=last).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    return SMALL | {"model": str(folder)}


def test_it_keeps_the_contract_and_gives_spans_evidence_and_no_answer(checkpoint):
    scores = check_reader("pretrained", checkpoint, dev=extractive(50, seed=1))
    assert scores["em"] > 95
    assert scores["sp_recall"] > 60
    assert scores["false_answer_rate"] == 0


def test_a_threshold_of_one_always_answers(checkpoint):
    settings = checkpoint | {"no_answer_threshold": 1}
    predicted = mrctools.predict(data=extractive(10), reader="pretrained", settings=settings)
    assert all(prediction.answer for prediction in predicted.predictions)


def test_the_command_warns_of_yes_and_no(checkpoint, task, cli):
    command = ("predict", "dev.jsonl", "-o", "pred.json", "--reader", "pretrained")
    assert "--set model=NAME" in cli(*command, code=2).stderr
    assert (
        "cannot give the no, yes answers of 8"
        in cli(*command, "--set", f"model={checkpoint['model']}").stderr
    )


def test_windows_compete_by_their_logits_and_one_answer_outweighs_many_nulls():
    record = replace(loans(1)[0], passages=[Passage("", ["甲乙，", "丙丁。"])])
    weak, strong = Span(0, 0, 2), Span(0, 3, 5)
    parts = [WindowLogits([(weak, 1.0)], 9.0), WindowLogits([(strong, 8.0), (Span(0, 3, 4), 7.0)], 0.0)]
    reading = merged(record, parts)
    assert reading.spans[0][0] == strong
    assert reading.kinds[0] > 0.99
    assert merged(record, parts[:1]).kinds[3] > 0.99


def test_a_checkpoint_for_another_task_or_language_is_refused(checkpoint, encoder):
    with pytest.raises(InputError, match="no weights for qa_outputs"):
        mrctools.load_model(reader="pretrained", settings={"model": encoder})
    with pytest.raises(InputError, match="vocabulary lacks"):
        mrctools.ask(question="谁？", context="龘" * 20, reader="pretrained", settings=checkpoint)


def test_distilbert_answers_squad(data):
    sample = mrctools.load(data / "squad" / "dev_v1.json")[::200]
    settings = {"model": "distilbert/distilbert-base-cased-distilled-squad"}
    predicted = mrctools.predict(data=sample, reader="pretrained", settings=settings)
    assert mrctools.score(predicted.predictions, sample).metrics["f1"] > 75
