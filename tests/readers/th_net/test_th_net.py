import math
from itertools import product

import numpy as np
import pytest
import torch
import transformers
from msgspec.structs import replace
from tiny import QUICK, untrained_model

from mrctools import InputError, Passage
from mrctools.readers.conformance import check_reader
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.network import Logits
from mrctools.readers.settings import from_changes
from mrctools.readers.synthetic import loans
from mrctools.readers.th_net import candidates
from mrctools.readers.th_net.early_exit import STACKS, EarlyExit
from mrctools.readers.th_net.network import (
    DynamicReader,
    HybridVerifier,
    reading_loss,
    tokens_inside,
    verifying_loss,
)
from mrctools.readers.th_net.reader import ThNetReader

SETTINGS = {key: value for key, value in QUICK.items() if key not in ("feed_forward", "token_layers")}
SETTINGS |= {"selector_layers": 1, "max_length": 48, "overlap": 12, "max_answer": 8}


def untrained(encoder, **changes):
    model = untrained_model("th-net", SETTINGS | {"encoder": encoder} | changes)
    model.network.eval()
    return model


def test_it_keeps_the_contract_and_learns_across_segments(encoder):
    changes = {"encoder": encoder, "epochs": 5, "segments": 1, "train_segments": 2, "content_weight": 1.0}
    assert check_reader("th-net", SETTINGS | changes)["f1"] > 60


@pytest.mark.parametrize("kind", STACKS)
def test_two_halves_make_the_whole_encoder(encoder, kind):
    model = untrained(encoder)
    batch = model.collate([window for record in loans(3) for window in model.windower.cut(record)])
    sizes = {"vocab_size": 300, "hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    pretrained = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **sizes)).eval()
    whole = Encoder(pretrained, model.settings)
    early_exit = EarlyExit(whole, 1)
    assert not batch.real.all()
    resumed = early_exit.upper(early_exit.lower(batch), batch.real)
    torch.testing.assert_close(resumed[batch.real], whole(batch)[batch.real])


def test_dropped_segments_never_reach_the_upper_layers(encoder):
    model = untrained(encoder, segments=2)
    [record] = loans(1)
    record.passages[0].sentences *= 10
    seen = [0, 0]
    for number, layer in enumerate(model.network.encoder.pretrained.encoder.layer):
        layer.register_forward_hook(
            lambda _, given, __, n=number: seen.__setitem__(n, seen[n] + len(given[0]))
        )
    model.predict([record])
    assert seen[0] == len(model.windower.cut(record)) > 10
    assert seen[1] == 2


def test_pruning_keeps_the_nearest_passages_and_in_training_the_needed_one():
    texts = ["天气很好。", "赵某借款。", "钱某缴费。"]
    record = replace(loans(1)[0], question="谁借款？", passages=[Passage("", [text]) for text in texts])
    assert [each.text for each in candidates.prune_passages(record, 1).passages] == ["", texts[1], ""]
    assert [each.text for each in candidates.prune_passages(record, 2, {2}).passages] == ["", *texts[1:]]


def test_the_best_positive_segment_is_forced_in():
    scores = [3, 2, 0, 1]
    assert candidates.training_segments(scores, [False, False, True, True], 2) == [0, 3]
    assert candidates.training_segments(scores, [True, False, False, True], 2) == [0, 1]
    assert candidates.training_segments(scores, [False] * 4, 2) == [0, 1]


def test_candidates_match_a_slow_search(encoder):
    window = untrained(encoder).windower.cut(loans(1)[0])[0]
    ids, text = window.tokens["id"].tolist(), np.flatnonzero(window.tokens["passage"] >= 0)
    start, end = np.random.default_rng(0).normal(size=(2, len(ids)))
    spans = [(a, b) for a, b in product(text, text) if 0 <= b - a < 4]
    expected = []
    for a, b in sorted(spans, key=lambda span: -start[span[0]] - end[span[1]]):
        if all(a != c and b != d and ids[a : b + 1] != ids[c : d + 1] for c, d in expected):
            expected.append((a, b))
    assert candidates.propose_spans(window, start, end, 5, 4) == expected[:5]


def test_the_gold_span_takes_the_last_slot_only_if_it_is_missing(encoder):
    window = untrained(encoder).windower.cut(loans(1)[0])[0]
    window.tokens["id"] = np.arange(len(window.tokens))
    assert candidates.with_gold(window, [(20, 20)], 2) == [((0, 0), True, 1), ((20, 20), False, 0)]
    window.first, window.last = 20, 22
    null, partial, gold = ((0, 0), False, 0), ((20, 20), False, 0.5), ((20, 22), True, 1)
    assert candidates.with_gold(window, [(20, 20), (25, 25)], 2) == [null, partial, gold]
    assert candidates.with_gold(window, [(20, 22), (20, 20)], 2) == [null, gold, partial]


@pytest.mark.parametrize("top_words", [2, 64])
def test_the_dynamic_reader_matches_a_slow_one_and_its_gate_learns(top_words):
    torch.manual_seed(0)
    reader, states, (start, end) = DynamicReader(4, top_words), torch.randn(1, 6, 4), torch.randn(2, 1, 6)
    context = torch.tensor([[False, True, True, True, True, False]])
    boundary = sum((start.softmax(1)[0, t] + end.softmax(1)[0, t]) / 2 * states[0, t] for t in range(6))
    gates = [reader.gate(torch.cat([h, boundary, h * boundary])) for h in states[0]]
    gated = torch.stack([g * h for g, h in zip(gates, states[0], strict=True)])
    top = sorted(range(1, 5), key=lambda t: -gates[t].item())[:top_words]
    joined = gated.clone()
    joined[top] += reader.attention(gated[None, top], gated[None, top])[0]
    content = reader(states, start, end, context)
    torch.testing.assert_close(content[0], reader.content(joined)[:, 0])
    content.sum().backward()
    assert reader.gate[0].weight.grad.abs().sum() > 0


def test_the_verifier_ignores_slots_and_padded_candidates():
    torch.manual_seed(0)
    verifier, states, real = HybridVerifier(4, 8), torch.randn(1, 8, 4), torch.ones(1, 8, dtype=torch.bool)
    spans = [(0, 0), (2, 4), (5, 5)]
    alone = verifier(states, real, tokens_inside([spans], real))[0]
    inside = tokens_inside([spans[::-1], [*spans, (6, 7)]], real)
    torch.testing.assert_close(
        verifier(states.repeat(2, 1, 1), real.repeat(2, 1), inside)[0, :3], alone.flip(0)
    )


def test_the_verifying_loss_by_hand():
    scores, real = torch.tensor([[0.0, math.log(3), 9.0]]), torch.tensor([[True, True, False]])
    loss = verifying_loss(scores, real, torch.tensor([[0.0, 1, 0]]), torch.tensor([[0.5, 1, 0]]))
    assert loss.item() == pytest.approx(-math.log(3 / 4) + (0.25 + (math.log(3) - 1) ** 2) / 2)


def test_a_segment_without_the_answer_points_at_the_first_token(encoder):
    model = untrained(encoder)
    batch = model.collate(model.windower.cut(loans(1)[0])[:1])
    scores = torch.zeros(batch.ids.shape)
    scores[0, 0] = 1
    loss = reading_loss(
        Logits(None, scores, scores, None), torch.zeros_like(scores), batch, torch.tensor([True])
    )
    assert loss.item() == pytest.approx(math.log(math.e + scores.shape[1] - 1) - 1 + math.log(2))


def test_settings_that_cannot_work_are_refused(encoder):
    with pytest.raises(InputError, match="no setting 'frozen'"):
        from_changes(ThNetReader, {"frozen": True})
    with pytest.raises(InputError, match="none of the encoder's 2 layers"):
        untrained(encoder, selector_layers=2)
