import pytest
import torch
from msgspec.structs import replace
from two_hops import workplaces

import mrctools
from mrctools import Answer, InputError, Passage
from mrctools.readers.conformance import check_reader
from mrctools.readers.neural.words.network import Vocabulary
from mrctools.readers.scr.network import Highway, NestedMechanism, PathEvaluator, PathGenerator, Pieces
from mrctools.readers.scr.reader import ScrReader
from mrctools.readers.scr.settings import ScrSettings
from mrctools.readers.selection import right_choice
from mrctools.readers.settings import build_settings
from mrctools.readers.synthetic import loans

SETTINGS = {"hidden": 16, "word_size": 24, "ngram_size": 8, "dropout": 0.0, "precision": "float32"}


def shaken(module):
    """No layer at zero, so that every term counts."""
    torch.manual_seed(0)
    for parameter in module.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return module.eval()


def untrained(**changes):
    model = ScrReader(ScrSettings(**SETTINGS | changes)).new_model()
    model.network = shaken(model.build(Vocabulary([], [])))
    model.numbers = lambda words: [0] * len(words)
    return model


def test_it_keeps_the_contract():
    assert "accuracy" in check_reader("scr", SETTINGS | {"epochs": 1}, workplaces(20), workplaces(8, seed=1))


def test_without_our_additions_no_layer_starts_at_zero_and_overlap_plays_no_part():
    model = ScrReader(ScrSettings(**SETTINGS, follow_overlap=False)).new_model()
    model.make(Vocabulary([], []))
    network = model.network
    network((model.inputs(model.examples(workplaces(2))), torch.tensor([0, 1])), 0, None)[0].backward()
    assert all(each.weight.any() for each in network.modules() if isinstance(each, torch.nn.Linear))
    unused = {name for name, weights in network.named_parameters() if weights.grad is None}
    assert unused == {"skip.weight", "generator.likeness", "evaluator.likeness"}


def test_aliases_leave_no_word_that_links_the_facts():
    for record in workplaces(5, aliases=True):
        facts = [passage.text.rstrip(".").split() for passage in record.passages]
        assert not {fact[0] for fact in facts} & {fact[-1] for fact in facts}


def test_it_learns_two_hops(tmp_path):
    settings = {"hops": 2, "epochs": 3, "dropout": 0.0}
    train, dev = workplaces(2000, names=30), workplaces(100, seed=1, names=30)
    trained = mrctools.train(train, dev, tmp_path / "model", reader="scr", preset="cpu", settings=settings)
    assert trained.models[0].manifest.dev_scores["accuracy"] > 80


def test_no_sentence_of_the_task_has_both_the_person_and_a_town():
    for record in workplaces(20):
        person = record.question.split()[-1]
        [start] = [each.text for each in record.passages if person in each.text.split()]
        assert not any(town in start for town in record.candidates)
        assert f"{start.split()[-1][:-1]} is in {record.answer.text}." in [p.text for p in record.passages]


@pytest.mark.parametrize("nested", [True, False])
def test_each_feature_has_a_softmax_over_its_sentences_words(nested):
    torch.manual_seed(0)
    pool, states = NestedMechanism(3, nested), torch.randn(1, 6, 3)
    texts = Pieces(None, torch.tensor([[0, 0, 0, 1, 1, -1]]), None, torch.tensor([[0, 1, -1]]))
    found = pool.of_pieces(states, texts)[0]
    for sentence, words in zip(found, (states[0, :3], states[0, 3:5]), strict=False):
        scores = pool.score(words).expand(-1, 3)
        torch.testing.assert_close(
            sentence, torch.stack([scores[:, f].softmax(0) @ words[:, f] for f in range(3)])
        )
        torch.testing.assert_close(sentence, pool(words[None])[0])
    assert not found[2].any()


def test_a_highway_mixes_by_its_gate():
    highway = Highway(1)
    highway.both.weight.data, highway.both.bias.data = torch.tensor([[0.0], [3.0]]), torch.tensor([1.0, 0.0])
    assert highway(torch.tensor([2.0])).item() == pytest.approx(0.5 * 6 + 0.5 * 2)


def test_the_generator_matches_a_slow_one():
    g = shaken(PathGenerator(8, ScrSettings(hops=3, heads=2)))
    sentences, query = torch.randn(4, 8), torch.randn(8)
    paths, hops = g(sentences[None], torch.arange(4)[None] < 3, query[None])
    path, memory, unread = query[None], None, torch.ones(3)
    for hop in range(3):
        last, path = path[-1], g.update(g.norm(path + g.attention(path[None], path[None])[0]))
        memory = g.cell(torch.cat([g.pool(path[None])[0], query]), memory)
        h = memory[0]
        scores = [
            g.score(torch.tanh(g.of_sentence(s) + g.of_state(h) + g.of_both(s * h))) + (s * g.likeness) @ last
            for s in sentences[:3]
        ]
        weights = torch.cat(scores).exp() * unread
        probabilities = weights / weights.sum()
        unread = unread * (1 - probabilities)
        path = torch.cat([path, g.append(probabilities @ sentences[:3])[None]])
        torch.testing.assert_close(hops[0, hop], torch.cat([probabilities, torch.zeros(1)]))
        torch.testing.assert_close(paths[hop][0], path)


def test_the_evaluator_matches_a_slow_one():
    e = shaken(PathEvaluator(4, ScrSettings()))
    path, query, candidates = torch.randn(3, 3, 4)
    nodes = []
    for node in path:
        facing = (query[:2] @ node / 2).softmax(0) @ query[:2]
        nodes.append(node + e.fuse(torch.cat([node, facing, node * facing])))
    y = e.pool(torch.stack(nodes)[None])[0]
    expected = torch.cat([e.score(torch.cat([y, c, y * c])) + (y * e.likeness) @ c for c in candidates])
    torch.testing.assert_close(
        e(path[None], query[None], torch.arange(3)[None] < 2, candidates[None])[0], expected
    )


def test_padding_changes_nothing_and_unknown_candidates_differ():
    model = untrained()
    small = replace(workplaces(1, chains=2)[0], candidates=["DB00786", "DB04844"])
    examples = model.examples([small, *workplaces(1, seed=1)])
    together, alone = (model.network.read(model.inputs(each))[0][0, 0] for each in (examples, examples[:1]))
    torch.testing.assert_close(together.softmax(0), torch.cat([alone.softmax(0), torch.zeros(2)]))
    assert alone[0] != alone[1]


def test_evidence_is_the_hops_in_order_among_the_filtered_documents():
    texts = ["rain fell.", "kuco is in fiton.", "snow fell.", "ban works for kuco."]
    record = replace(
        workplaces(1)[0], question="work_location ban", passages=[Passage("", [t]) for t in texts]
    )
    model = untrained(max_passages=2, hops=3)
    model.network.read = lambda inputs: (torch.zeros(1, 1, 4), torch.tensor([[[0.0, 1], [1, 0], [0, 1]]]))
    assert [fact.passage for fact in model.predict([record])[0].evidence] == [3, 1]


def test_questions_that_it_cannot_take_are_refused():
    with pytest.raises(InputError, match="has no candidates"):
        untrained().predict(loans(1))
    with pytest.raises(InputError, match="not among its candidates"):
        right_choice(replace(workplaces(1)[0], answers=[Answer("choice", "nowhere")]))
    with pytest.raises(InputError, match="must divide"):
        build_settings(ScrReader, {"hidden": 5})


@pytest.mark.parametrize("name", ["wikihop", "medhop"])
def test_it_runs_on_qangaroo(data, tmp_path, name):
    train, dev = (data / "qangaroo" / f"{name}_{part}.json" for part in ("train", "dev"))
    mrctools.train(train, dev, tmp_path / "model", reader="scr", settings=SETTINGS | {"epochs": 1})
    predictions = mrctools.predict(tmp_path / "model", dev).predictions
    for record, prediction in zip(mrctools.load(dev), predictions, strict=True):
        assert prediction.answer in record.candidates
        assert 1 <= len(prediction.evidence) <= 6
