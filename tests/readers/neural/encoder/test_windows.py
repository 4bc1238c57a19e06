import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mrctools import Answer, Fact, InputError, Passage, Span
from mrctools.readers.decoding import SPAN, UNANSWERABLE, YES, Decoder
from mrctools.readers.neural.batches import IGNORE
from mrctools.readers.neural.encoder.merging import WindowReading, merge
from mrctools.readers.neural.encoder.window_cropping import crop
from mrctools.readers.neural.encoder.windows import stretches
from mrctools.readers.synthetic import loans
from mrctools.spans import span_text

FILLER = "案号为1。"


def asking(sentences, answer, cited=None):
    """A record whose answer is the first mention of `answer`."""
    start = "".join(sentences).find(answer)
    reference = (
        Answer("span", answer, [Span(0, start, start + len(answer))])
        if start >= 0
        else Answer(answer, answer)
    )
    return replace(
        loans(1)[0],
        passages=[Passage("案情", sentences)],
        answers=[reference],
        evidence=None if cited is None else [Fact("案情", number, 0) for number in cited],
    )


@given(st.integers(0, 300), st.integers(1, 60), st.integers(0, 59))
def test_stretches_cover_every_token(length, room, overlap):
    overlap %= room
    parts = stretches(length, room, overlap)
    assert {token for part in parts for token in part} == set(range(length))
    assert parts
    assert all(len(part) <= room for part in parts)
    assert all(first.stop - second.start >= overlap for first, second in zip(parts, parts[1:], strict=False))  # noqa: RUF007


def test_settings_under_which_windows_cannot_advance_are_refused(build):
    with pytest.raises(InputError, match="too few to move on with overlap=80"):
        build(overlap=80)


def test_windows_cover_a_long_context_and_give_one_prediction(build):
    model = build()
    record = asking([FILLER] * 100, "yes")
    windows = model.windower.cut(record)
    starts = {start for window in windows for start in window.tokens["start"].tolist()}
    assert starts == {-1, *range(500)}
    assert max(len(window.tokens) for window in windows) == 96
    assert [prediction.id for prediction in model.predict([record])] == [record.id]


@pytest.mark.parametrize("answer", ["“虚假广告罪”", "ABC Co."])
def test_answers_are_cut_from_the_source(build, answer):
    model = build()
    record = asking(["罪名是“虚假广告罪”，", "ABC Co.被罚。"], answer)
    [window] = model.windower.labelled(record, True)
    assert model.tokenizer.pretrained.unk_token_id not in window.tokens["id"]
    start, end = (
        np.where(np.arange(len(window.tokens)) == at, 0.0, -30) for at in (window.first, window.last)
    )
    reading = merge(
        record, [WindowReading(window, np.eye(4)[SPAN], start, end, np.zeros(2), np.zeros(2))], 128
    )
    assert Decoder().decode(record, reading).answer == answer


def test_only_the_window_that_answers_cites_as_if_it_did(build):
    record = asking([FILLER] * 25, "yes")
    parts = []
    for window, kinds in zip(build().windower.cut(record), ([0.1, 0, 0, 0.9], [0.8, 0, 0, 0.2]), strict=True):
        flat, sentences = np.zeros(len(window.tokens)), np.ones(len(window.places))
        parts.append(WindowReading(window, np.array(kinds), flat, flat, 0.9 * sentences, 0.1 * sentences))
    reading = merge(record, parts, 128)
    assert reading.kinds == [0.8, 0, 0, 0.2]
    assert (reading.evidence[0, 0], reading.evidence[0, 24]) == (0.1, 0.9)


def test_special_tokens_in_a_text_are_only_text(build):
    model = build()
    [window] = model.windower.cut(asking(["[SEP][CLS]"], "yes"))
    assert window.tokens["id"].tolist().count(model.tokenizer.pretrained.sep_token_id) == 2


def test_only_the_windows_that_hold_the_answer_are_taught_it(build):
    record = asking([FILLER] * 40 + ["赵某借款77元。"], "77元", [40])
    *earlier, last = build().windower.labelled(record, True)
    assert {(window.kind, window.first) for window in earlier} == {(UNANSWERABLE, IGNORE)}
    assert span_text(record.passages, last.span(last.first, last.last)) == "77元"


def test_a_truncated_answer_is_ignored_and_not_moved_to_the_start(build):
    [window] = build(windows=False).windower.labelled(asking([FILLER] * 40 + ["借款77元。"], "77元"), True)
    assert (window.kind, window.first, window.last) == (SPAN, IGNORE, IGNORE)


def test_evidence_that_is_not_known_stays_out_of_the_batch(build):
    model = build()
    windows = [model.windower.labelled(asking([FILLER] * 2, "yes", cited), True)[0] for cited in (None, [1])]
    batch = model.collate(windows)
    assert batch.evidence.tolist() == [[IGNORE, IGNORE], [0, 1]]
    assert batch.kind.tolist() == [YES, YES]


@pytest.mark.parametrize("length", [1, 30, 60])
def test_cropping_keeps_the_answer_and_the_evidence(build, length):
    record = asking([FILLER] * 20 + ["赵某借款77元。"] + [FILLER] * 20, "77元", [3, 20])
    [whole] = build(max_length=512).windower.labelled(record, True)
    for seed in range(5):
        torch.manual_seed(seed)
        window = crop(whole, length)
        assert len(window.tokens) <= max(length, 24)
        assert span_text(record.passages, window.span(window.first, window.last)) == "77元"
        assert window.places[window.tokens["sentence"][window.first]] == (0, 20)
        assert [p for p, cited in zip(window.places, window.evidence, strict=True) if cited] == [
            (0, 3),
            (0, 20),
        ]


@pytest.mark.parametrize("max_length", [40, 512])
def test_frozen_states_are_the_encoders_own(build, max_length):
    model = build(frozen=True, matcher_width=32, max_length=max_length, overlap=4)
    windows = model.windower.cut(asking([FILLER] * 7, "yes"))
    model.frozen.prepare(windows[0].texts)
    ids = torch.tensor([[*model.tokenizer.before, *windows[0].texts[1].tolist(), *model.tokenizer.after]])
    expected = model.network.encoder.pretrained.eval()(ids)[0][0, 1:-1]
    for window, states in zip(windows, model.collate(windows).frozen, strict=True):
        text = window.tokens["passage"] == 0
        assert torch.allclose(
            states[: len(text)][text], expected[window.tokens["token"][text].tolist()], atol=5e-3
        )


def test_the_cache_is_reused_and_never_serves_another_encoder(build, tmp_path, monkeypatch):
    monkeypatch.setenv("MRCTOOLS_CACHE", str(tmp_path))
    counts = []
    for layers in (2, 2, 1):
        build(frozen=True, matcher_width=32, layers=layers).predict(loans(1))
        counts.append(len(list(tmp_path.iterdir())))
    assert counts == [2, 2, 4]


def test_an_answer_in_pieces_teaches_the_longest(build):
    record = asking(["借款77元。", "利息1200元。"], "77元")
    record.answer.spans = [Span(0, 2, 5), Span(0, 8, 13)]
    [window] = build().windower.labelled(record, True)
    assert window.span(window.first, window.last) == Span(0, 8, 13)
