"""What the tests of `llm` share. Every server here is a mock on the loopback."""

import json
from pathlib import Path

import pytest
from cases import EXAMPLES
from mock_llm import GoldModel, prompt_of, serving

import mrctools

GOLD = EXAMPLES / "cail2020.json"
RECORDS = mrctools.load(GOLD)
gold_model = GoldModel(RECORDS)
FIRST = RECORDS[0]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    with serving(gold_model) as running:
        yield running


def arguments(url, *settings, data=GOLD, output="pred.jsonl"):
    pairs = [part for pair in (f"base_url={url}", "model=mock", *settings) for part in ("--set", pair)]
    return ["predict", str(data), "-o", output, "--reader", "llm", *pairs]


@pytest.fixture
def predict(cli, server):
    return lambda *settings, code=0, **names: cli(*arguments(server.url, *settings, **names), code=code)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def is_first(body):
    return FIRST.question in prompt_of(body) and FIRST.passages[0].sentences[2] in prompt_of(body)


def is_question(body):
    """As against the trivial prompt that tests the server."""
    return "[0]" in prompt_of(body)
