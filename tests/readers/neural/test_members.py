import pytest
import torch
from tiny import LIGHT

from mrctools import InputError
from mrctools.readers.conformance import check_reader
from mrctools.readers.synthetic import loans

INPUTS = {"ranked_input": True, "similarity_input": True}


def batch_of(model, records):
    windows = [window for record in records for window in model.labelled(record, True)]
    model.prepare(windows)
    return model.collate(windows)


def test_members_differ_and_their_probabilities_are_averaged(build):
    model = build(**LIGHT, members=2)
    batch = batch_of(model, loans(3))
    first, second = (member.read(batch) for member in model.network.eval().members)
    assert not torch.allclose(first.start, second.start)
    expected = (first.start.softmax(-1) + second.start.softmax(-1)) / 2
    torch.testing.assert_close(model.network.read(batch).start.exp(), expected)


def test_a_member_learns_as_it_would_alone(build):
    gradients = []
    for members in (1, 2):
        model = build(**LIGHT, members=members)
        model.network(batch_of(model, loans(3)), 0, None)[0].backward()
        first = model.network.members[0] if members > 1 else model.network
        gradients.append(members * first.span_head.weight.grad)
    torch.testing.assert_close(*gradients)


def test_the_encoder_is_saved_once_and_must_be_frozen(build):
    assert sum("word_embeddings" in name for name in build(**LIGHT, members=3).network.state_dict()) == 1
    with pytest.raises(InputError, match="members=1"):
        build(members=2)


def test_the_further_inputs_do_not_depend_on_the_batch(build):
    model, records = build(**LIGHT, **INPUTS), loans(5)
    records[0].passages[0].sentences += ["案号为1。"] * 3
    records[1].question *= 2
    together, alone = (batch_of(model, each).overlap.features for each in (records, records[2:3]))
    torch.testing.assert_close(together[2, : alone.shape[1]], alone[0], atol=1e-3, rtol=0)


def test_it_keeps_the_contract(quick):
    assert check_reader("fetsf", quick | LIGHT | INPUTS | {"members": 2, "int8": True})["f1"] > 0
