"""The model against slow, obvious versions of its equations, and the ways it can be silently wrong."""

import math

import pytest
import torch

from mrctools.progress import Progress
from mrctools.readers.base import TrainingRun
from mrctools.readers.fetsf.network import answer_scores, attention_received, feedback_divergence
from mrctools.readers.fetsf.reader import FetsfReader
from mrctools.readers.fetsf.settings import FetsfSettings
from mrctools.readers.neural import hardware
from mrctools.readers.neural.batches import IGNORE
from mrctools.readers.neural.loop import Loop
from mrctools.readers.neural.network import cross_entropy
from mrctools.readers.synthetic import loans


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def loop_of(tmp_path):
    def loop(model):
        run = TrainingRun(
            seed=0, scratch=tmp_path, shared=tmp_path, score=None, objective="", log=print, watcher=Progress()
        )
        return Loop(model.network, model.settings, run)

    return loop


def batch_of(model, records=None):
    windows = [window for record in records or loans(5) for window in model.labelled(record, True)]
    model.prepare(windows)
    return model.collate(windows)


def snapshot(network):
    return {name: parameter.detach().clone() for name, parameter in network.named_parameters()}


def moved(before, network):
    """The top-level parts that have changed."""
    return {name.partition(".")[0] for name, now in network.named_parameters() if not now.equal(before[name])}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_very_low_evidence_scores_give_finite_gradients(build, precision):
    model = build(precision=precision)
    model.network.evidence_head.bias.data.fill_(-200)
    with hardware.autocast(precision, torch.device("cpu")):
        loss, _ = model.network(batch_of(model), 0, None)
    loss.backward()
    assert all(p.grad.isfinite().all() for p in model.network.parameters() if p.grad is not None)


@pytest.mark.parametrize("weighted", [True, False])
def test_the_span_loss_reaches_the_scanner_only_through_evidence_attention(build, weighted):
    model = build(evidence_attention=weighted)
    batch = batch_of(model)
    cross_entropy(model.network.read(batch).start, batch.first).backward()
    gradient = model.network.evidence_head.weight.grad
    assert (gradient is not None and bool(gradient.any())) == weighted


def test_attention_is_averaged_over_real_query_rows():
    attention = torch.tensor([[[[0.9, 0.1, 0], [0.7, 0.3, 0], [0.0, 1.0, 0]]]])
    received = attention_received(attention, torch.tensor([[True, True, False]]))
    assert received[0].tolist() == pytest.approx([0.8, 0.2, 0])


def test_answer_scores_are_the_best_span_inside_each_sentence(build):
    batch = batch_of(build())
    start, end = torch.randn(2, *batch.ids.shape)
    scores = answer_scores(start, end, batch)
    for row, sentence in batch.real_sentences.nonzero().tolist():
        tokens = (batch.sentence[row] == sentence).nonzero()[:, 0].tolist()
        assert scores[row, sentence] == max(
            start[row, a] + end[row, b] for a in tokens for b in tokens if a <= b
        )


def test_feedback_is_kl_from_the_reader_to_the_scanner_without_padding():
    scores = torch.tensor([[2 * math.log(3), 0, -math.inf]], requires_grad=True)
    received = torch.tensor([[0.5, 0.5, 0]], requires_grad=True)
    divergence = feedback_divergence(scores, received, torch.tensor([[True, True, False]]), temperature=2)
    assert divergence.item() == pytest.approx(0.75 * math.log(1.5) + 0.25 * math.log(0.5), abs=1e-6)
    divergence.backward()
    assert scores.grad is None
    assert received.grad[0].tolist() == pytest.approx([-0.125, 0.125, 0])


def test_only_log_attention_lets_the_feedback_reach_zero():
    received, real = torch.tensor([[0.98, 0.01, 0.01]]), torch.ones(1, 3, dtype=torch.bool)
    assert feedback_divergence(received.log(), received, real, 1) > 0.4
    assert feedback_divergence(received.log(), received.log(), real, 1) == 0


@pytest.mark.parametrize(("second_step", "encoder_moves"), [("full", True), ("light", False)])
def test_the_second_step_moves_only_the_scanner(build, loop_of, second_step, encoder_moves):
    model = build(second_step=second_step)
    loop, batches, carried = loop_of(model), [batch_of(model)], [None]
    before = snapshot(model.network)
    loop.take_stage(0, batches, carried)
    assert {"encoder", "reading_layers", "span_head", "review"} <= moved(before, model.network)
    before = snapshot(model.network)
    loop.take_stage(1, batches, carried)
    scanner = {"type_head", "sentence_transformer", "evidence_head", *["encoder"] * encoder_moves}
    assert moved(before, model.network) == scanner


@pytest.mark.parametrize(("second_step", "passes"), [("full", 2), ("light", 1), ("none", 1)])
def test_accumulated_batches_are_replayed_in_the_second_step(build, loop_of, second_step, passes):
    model = build(second_step=second_step)
    loop, seen = loop_of(model), []
    model.network.encoder.register_forward_hook(lambda _, given, __: seen.append(len(given[0].ids)))
    loop.step([batch_of(model, loans(2)), batch_of(model, loans(3))], factor=1)
    assert seen == [2, 3] * passes
    assert loop.optimizer.state[model.network.type_head.weight]["step"] == 1 + (second_step != "none")


def test_the_feedback_weight_adds_to_the_second_step_only(build):
    losses = []
    for weight in (0, 5):
        model = build(feedback_weight=weight)
        first, carried = model.network(batch_of(model), 0, None)
        losses.append((first.item(), model.network(batch_of(model), 1, carried)[0].item()))
    assert losses[0][0] == losses[1][0]
    assert losses[0][1] < losses[1][1]


def test_a_batch_with_no_span_has_a_finite_loss(build, loop_of):
    model = build()
    batch = batch_of(model, loans(5)[2:])
    assert set(batch.first.tolist()) == {IGNORE}
    assert math.isfinite(loop_of(model).step([batch], factor=1))


@pytest.mark.parametrize("changes", [{}, {"frozen": True, "matcher_width": 32}, {"name": "baseline"}])
def test_a_questions_logits_do_not_depend_on_its_batch(build, changes):
    model = build(**changes)
    records = loans(5)
    records[0].passages[0].sentences += ["案号为1。"] * 3
    together, alone = (model.network.eval().read(batch_of(model, each)) for each in (records, records[2:3]))
    for many, one in zip(together[:4], alone[:4], strict=True):
        assert torch.allclose(many[2, : one.shape[1]], one[0], atol=1e-3)


def test_the_paper_preset_has_the_papers_settings_and_none_of_ours():
    paper = FetsfSettings(**FetsfReader.presets["paper"])
    assert (paper.max_length, paper.windows, paper.decoding, paper.max_answer) == (512, False, "plain", 16)
    assert (paper.epochs, paper.batch_size, paper.learning_rate, paper.second_step) == (10, 4, 2e-5, "full")
    assert not any(
        [paper.review, paper.log_attention, paper.frozen, paper.matcher_width, paper.skim, paper.layers]
    )
