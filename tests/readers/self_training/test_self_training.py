import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from tiny import QUICK, flags, untrained_model

import mrctools
from mrctools import Answer, InputError
from mrctools.progress import Progress
from mrctools.readers.conformance import check_reader
from mrctools.readers.neural.layers import MASKED
from mrctools.readers.neural.loop import Loop
from mrctools.readers.self_training.labelling import self_training
from mrctools.readers.self_training.network import stepwise_loss
from mrctools.readers.self_training.pseudo_labels import Attended, pseudo_label, select
from mrctools.readers.self_training.settings import SelfTrainingSettings
from mrctools.readers.synthetic import loans

SETTINGS = {key: value for key, value in QUICK.items() if key not in ("feed_forward", "token_layers")}
SETTINGS |= {"frozen": False, "matcher_width": 0, "layers": 1, "attention_size": 16, "prior_weight": 0.0}
SETTINGS |= {"rounds": 1, "per_round": 10, "answer_confidence": 0.0, "evidence_confidence": 0.0}
SCORES = st.lists(st.floats(-5, 5), min_size=2, max_size=6).map(np.array)


def yes_or_no(count, seed=0):
    return [record for record in loans(count * 5 // 2, seed) if record.answer.type in ("yes", "no")]


def without_facts(records):
    return [replace(record, evidence=None, evidence_source=None) for record in records]


def untrained(encoder, **changes):
    model = untrained_model("self-training", SETTINGS | {"encoder": encoder} | changes)
    model.network.eval()
    return model


def train(folder, settings, **options):
    data = without_facts(yes_or_no(40)), without_facts(yes_or_no(10, seed=1))
    mrctools.train(*data, folder, reader="self-training", settings=settings, **options)
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def test_it_keeps_the_contract_and_finds_evidence_from_the_answers_alone(encoder):
    settings = SETTINGS | {"encoder": encoder, "epochs": 4}
    scores = check_reader("self-training", settings, without_facts(yes_or_no(80)), yes_or_no(20, seed=1))
    assert scores["em"] > 90
    assert scores["sp_em"] > 75


def test_it_learns_to_choose_among_options(encoder, tmp_path):
    def as_choice(record):
        options = sorted(["已经", "没有"], reverse=int(record.id[2:]) // 5 % 2 == 0)
        return replace(record, rules="accuracy", candidates=options, answers=[Answer("choice", "已经")])

    train, dev = (without_facts(map(as_choice, yes_or_no(n, seed))) for n, seed in ((40, 0), (10, 1)))
    settings = SETTINGS | {"encoder": encoder, "epochs": 4}
    trained = mrctools.train(train, dev, tmp_path / "model", reader="self-training", settings=settings)
    assert trained.models[0].manifest.dev_scores["accuracy"] == 100


def test_the_network_matches_a_slow_one(encoder):
    model = untrained(encoder, prior_weight=0.5)
    network = model.network
    torch.nn.init.normal_(network.sentence_score.diagonal)
    records = yes_or_no(2)
    records[0].passages[0].sentences.pop()
    questions = model.documents(records)
    answers, scores = network.attend(model.rows(questions))

    batch = model.collate(questions[0].rows[0].windows)
    states = network.encoder(batch)[0]
    asked, sentences = states[batch.question[0]], [states[batch.sentence[0] == n] for n in range(3)]

    def f(score, x, y):
        return (score.diagonal * score.project(x) * score.project(y)).sum(-1)

    q = network.question_score(asked)[:, 0].softmax(0) @ asked
    values = torch.stack([f(network.token_score, q, each).softmax(0) @ each for each in sentences])
    keys = torch.stack([network.key_score(each)[:, 0].softmax(0) @ each for each in sentences])
    z = f(network.sentence_score, q, keys) + 0.5 * torch.from_numpy(questions[0].rows[0].prior)
    torch.testing.assert_close(scores[0, :3], z)
    torch.testing.assert_close(answers[0], network.type_head(torch.cat([z.softmax(0) @ values, q]))[:3])


def test_windows_make_one_document_with_every_token_once(encoder):
    [record] = yes_or_no(2)[:1]
    record.passages[0].sentences *= 5
    [cut], [whole] = (untrained(encoder, max_length=n).documents([record])[0].rows for n in (48, 512))
    assert len(cut.windows) > len(whole.windows) == 1
    assert cut.places == whole.places
    numbers = [np.concatenate(row.sentences) for row in (cut, whole)]
    assert numbers[0][numbers[0] >= 0].tolist() == numbers[1][numbers[1] >= 0].tolist()


@given(SCORES, st.sets(st.integers(0, 5), min_size=1))
def test_the_stepwise_loss_matches_the_papers_loop(scores, members):
    members = {member % len(scores) for member in members}
    left, wanted, records = set(range(len(scores))), set(members), []
    while wanted:
        best = max(wanted, key=lambda n: scores[n])
        records.append(scores[best] - math.log(sum(math.exp(scores[n]) for n in left)))
        left.remove(best)
        wanted.remove(best)
    # With a padded sentence, and a second row that is not labelled.
    z = torch.tensor([[*scores, MASKED]] * 2, requires_grad=True)
    evidence = torch.tensor([[n in members for n in range(z.shape[1])], [False] * z.shape[1]])
    loss = stepwise_loss(z, evidence)
    loss.backward()
    assert loss.item() == pytest.approx(-np.mean(records), abs=1e-6)
    assert z.grad.isfinite().all()
    assert stepwise_loss(z[1:], evidence[1:]).item() == 0


@given(SCORES, st.integers(1, 6))
def test_a_labels_confidence_is_its_own_loss_and_it_never_takes_every_sentence(scores, most):
    sentences, confidence = pseudo_label(scores, most)
    assert 1 <= len(sentences) <= min(most, len(scores) - 1)
    evidence = torch.tensor([[n in sentences for n in range(len(scores))]])
    assert confidence == pytest.approx(math.exp(-stepwise_loss(torch.tensor(scores)[None], evidence)))


def test_the_label_is_as_long_as_is_surest():
    assert pseudo_label(np.array([5.0, 0, 5, 0]), 3)[0] == [0, 2]
    assert pseudo_label(np.array([9.0, 0, 0, 0]), 3)[0] == [0]


def test_the_selector_takes_the_surest_right_answers_that_are_not_yet_in_the_pool():
    def attended(answers, *probabilities):
        return Attended(np.array(answers), [np.log(probabilities)], False)

    outputs = [
        attended([0, 0.8, 0.2], 0.2, 0.8),
        attended([0.3, 0.65, 0.05], 0.9, 0.1),  # sure enough, between yes and no
        attended([0, 0.1, 0.9], 0.99, 0.01),  # wrong
        attended([0, 0.6, 0.4], 0.99, 0.01),  # unsure of the answer
        attended([0, 0.99, 0.01], 0.4, 0.3, 0.3),  # unsure of the evidence
        attended([0, 0.99, 0.01], 1.0),  # a lone sentence is no choice
        attended([0, 0.99, 0.01], 0.99, 0.01),  # in the pool
    ]
    arguments = outputs, [1] * 7, {(6, 0): [1]}
    assert select(*arguments, SelfTrainingSettings()) == {(1, 0): [0], (0, 0): [1]}
    assert select(*arguments, SelfTrainingSettings(per_round=1)) == {(1, 0): [0]}


def test_the_pool_gets_as_many_labels_for_no_from_a_model_that_always_says_yes():
    yeses = [0.95, 0.94, 0.93, 0.92, 0.55, 0.6]
    outputs = [Attended(np.array([0, yes, 1 - yes]), [np.log([0.9, 0.1])], False) for yes in yeses]

    def chosen(**changes):
        pool = select(outputs, [1, 1, 1, 1, 2, 2], {}, SelfTrainingSettings(answer_confidence=0.6, **changes))
        return sorted(number for number, _ in pool)

    assert chosen(balance=False) == [0, 1, 2, 3]
    assert chosen() == [0, 1, 4, 5]
    assert chosen(per_round=2) == [0, 4]


def test_rounds_restart_grow_the_pool_and_resume(encoder, tmp_path, monkeypatch):
    class Stopper(Progress):
        steps = 0

        def advance(self, done, total, loss=None):
            self.steps += 1
            if self.steps == 7:
                raise KeyboardInterrupt

    starts, fit = [], Loop.fit
    monkeypatch.setattr(
        Loop,
        "fit",
        lambda loop, *given: (starts.append(loop.network.type_head.weight.clone()), fit(loop, *given)),
    )
    settings = SETTINGS | {"encoder": encoder, "rounds": 2, "per_round": 3, "checkpoint_minutes": 0}
    log = train(tmp_path / "whole", settings)
    assert [entry["labelled"] for entry in log if "labelled" in entry] == [0, 3, 6]
    assert all(torch.equal(start, starts[0]) for start in starts)
    assert log[-1]["dev"]["f1"] == max(entry["f1"] for entry in log if "labelled" in entry)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "model", settings, progress=Stopper())
    resumed = train(tmp_path / "model", settings, resume=True)
    assert [(entry["round"], entry["step"]) for entry in resumed if "resumed" in entry] == [(1, 2)]
    assert len({(tmp_path / name / "weights.safetensors").read_bytes() for name in ("whole", "model")}) == 1


def test_it_stops_when_a_round_adds_nothing_and_warns_of_spans(encoder, tmp_path):
    log = train(tmp_path / "model", SETTINGS | {"encoder": encoder, "evidence_confidence": 0.999999})
    assert [entry["round"] for entry in log if "labelled" in entry] == [0]
    [warning] = mrctools.predict(tmp_path / "model", loans(5)).warnings
    assert "2 of 5 questions" in warning


def test_label_marks_its_evidence_and_keeps_what_people_annotated(encoder, cli):
    records = loans(40)
    mrctools.convert([*records[:5], *without_facts(records[5:])], "in.jsonl")
    settings = SETTINGS | {"encoder": encoder, "frozen": True, "matcher_width": 32, "prior_weight": 1.0}
    told = cli(
        "label", "in.jsonl", "-o", "out.jsonl", "--method", "self-training", *flags(settings), "--json"
    )
    assert json.loads(told.stdout)["model_labelled"] == 14
    labelled = mrctools.load("out.jsonl")
    assert labelled[:5] == records[:5]
    for options in (
        {"method": "self-training", "settings": settings},
        {"method": self_training(settings=settings)},
    ):
        assert mrctools.label("in.jsonl", **options).records == labelled
    for record in labelled[5:]:
        closed = record.answer.type in ("yes", "no")
        assert record.evidence_source == ("self-training" if closed else "question")
        assert not closed or (len(record.evidence) == 1 and 0 < record.evidence_confidence <= 1)


def test_what_cannot_be_learned_is_refused(encoder, cli):
    with pytest.raises(InputError, match="on 1 context"):
        mrctools.label(without_facts(yes_or_no(2)[:1]), method="self-training")
    with pytest.raises(InputError, match=r"self-training (needs|cannot give)"):
        mrctools.train(
            loans(2), loans(2, 1), "model", reader="self-training", settings=SETTINGS | {"encoder": encoder}
        )
    mrctools.convert(loans(5), "in.jsonl")
    assert "trains nothing" in cli("label", "in.jsonl", "-o", "out.jsonl", "--seed", 1, code=2).stderr
    assert "self-training" in cli("label", "in.jsonl", "-o", "out.jsonl", "--method", "self", code=2).stderr
