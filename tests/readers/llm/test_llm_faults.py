import itertools
import socket
import time
from pathlib import Path

import pytest
from mock_llm import Response, completion, error
from served import GOLD, RECORDS, arguments, gold_model, is_first, is_question, lines_of

import mrctools
from mrctools.readers.llm.outcomes import RequestOutcome, was_shortened


def fails_first(response):
    return lambda body: (
        response if is_first(body) else gold_model(body) if is_question(body) else completion("yes")
    )


@pytest.mark.parametrize(
    ("response", "told"),
    [
        (error(400, "This model's maximum context length is 2048 tokens."), "too long"),
        (error(400, "the request exceeds the available context size"), "too long"),
        (Response(413, b"<html>Entity</html>"), "too long"),
        (completion(None, refusal="I cannot help."), "refused"),
        (completion("", "content_filter"), "refused"),
        (error(400, "data_inspection_failed"), "refused"),
        (completion('{"answer": "50', "length"), "cut off"),
        (completion("<think>Let me see"), "cut off"),
        (completion("500", "model_length"), "too long"),
        (completion("500", "sensitive"), "refused"),
        (completion("500", "abort"), "an error"),
        (completion("500", "insufficient_system_resource"), "an error"),
        (completion([{"type": "thinking", "thinking": [{"type": "text", "text": "500"}]}]), "empty"),
        (completion(" "), "empty"),
        (completion(None), "empty"),
        (error(400, "Words that we do not know."), "an error"),
        (error(500, "It broke."), "an error"),
        (Response(200, {"error": "Upstream failed."}), "an error"),
        (Response(200, {"choices": []}), "an error"),
        (None, "an error"),
    ],
)
def test_one_questions_fault_is_a_counted_failure(server, predict, response, told):
    server.reply = fails_first(response)
    [warning] = [line for line in predict("retries=1").stderr.splitlines() if "Warning" in line]
    assert "1 question failed" in warning
    assert told in warning
    assert [line["answer"] is None for line in lines_of("pred.jsonl")] == [r is RECORDS[0] for r in RECORDS]
    assert mrctools.score("pred.jsonl", GOLD).to_dict()["failed"] == 1


@pytest.mark.parametrize(
    ("response", "told", "most"),
    [
        (error(401, "Bad key"), "needs a key", 1),
        (error(403, "Not in your region"), "Not in your region", 1),
        (error(404, "The model `mock` does not exist."), "does not exist", 1),
        (error(400, "Model Not Exist"), "Check the model's name, mock", 3),
        (Response(200, b"<html>\x1b[2JWelcome</html>"), "usually ends in /v1", 2),
    ],
)
def test_a_fault_of_the_run_stops_it_at_once(server, predict, response, told, most):
    server.reply = lambda body: response
    assert told in predict("concurrency=1", code=2).stderr
    assert len(server.bodies) == most
    assert list(Path().iterdir()) == []


def test_a_server_that_is_not_running_is_told_without_all_the_retries(cli, server):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        assert "does not answer" in cli(*arguments(url, "retries=1000"), code=2).stderr


@pytest.mark.parametrize("fault", ["rate limit", "overload", "hang up", "time-out"])
def test_a_passing_fault_is_retried(server, predict, fault):
    attempts = itertools.count()

    def reply(body):
        if not is_first(body) or next(attempts) >= 2:
            return gold_model(body)
        time.sleep(2 * (fault == "time-out"))
        return {"rate limit": error(429, "Slow", retry_after_ms="5"), "overload": error(503, "Busy")}.get(
            fault
        )

    server.reply = reply
    assert "rying again" in predict("timeout=0.5").stderr
    assert mrctools.score("pred.jsonl", GOLD).metrics["joint_f1"] == 100


def test_a_rate_limit_that_lasts_stops_the_run(server, predict):
    server.reply = lambda body: error(429, "No quota")
    assert "Lower concurrency" in predict("retries=2", "concurrency=1", code=2).stderr
    assert len(server.bodies) == 3


def test_a_server_that_takes_no_schema_is_asked_without_one(server, predict):
    server.reply = lambda body: error(400, "Bad field") if "response_format" in body else gold_model(body)
    assert "takes no JSON schema" in predict("concurrency=2").stderr
    assert 1 <= sum("response_format" in body for body in server.bodies) <= 2
    assert mrctools.score("pred.jsonl", GOLD).metrics["joint_f1"] == 100
    assert "Sending" not in predict().stderr
    assert "Bad field" in predict("json_schema=always", code=2).stderr


def test_one_rejected_question_does_not_turn_the_schema_off(server, predict):
    server.reply = fails_first(error(400, "Words that we do not know."))
    predict("concurrency=1")
    assert all(
        "response_format" in body for body in server.bodies if is_question(body) and not is_first(body)
    )


@pytest.mark.parametrize(
    ("text", "tokens", "shortened"),
    [
        ("word " * 3500, 2050, True),
        ("借款" * 6000, 4096, True),
        ("word " * 3500, 4096, False),
        ("借款" * 2000, 2048, False),
        ("word " * 3500, 100, False),
    ],
    ids=range(5),
)
def test_a_prompt_that_the_server_cut_in_silence_is_noticed(text, tokens, shortened):
    outcome = RequestOutcome(200, completion("yes", prompt_tokens=tokens).body)
    assert was_shortened({"messages": [{"content": text}]}, outcome) is shortened


@pytest.mark.parametrize(("reason", "again"), [("abort", 1), ("model_length", 1), ("length", 0)])
def test_a_reply_that_the_server_broke_off_is_asked_for_again(server, predict, reason, again):
    server.reply = fails_first(completion("500", reason))
    predict()
    server.reply = gold_model
    predict()
    assert len(server.bodies) == len(RECORDS) + again


def test_a_reply_in_parts_is_read_without_its_reasoning(server, predict):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": '{"answer": "no"}'}]}
    halves = [{"type": "text", "text": text} for text in ('{"answer": "500", ', '"evidence": [1]}')]
    server.reply = fails_first(completion([halves[0], thought, halves[1]]))
    predict()
    assert lines_of("pred.jsonl")[0]["answer"] == "500"


def test_half_a_character_in_a_reply_breaks_nothing(server, predict):
    server.reply = fails_first(completion('{"answer": "\\ud83d5000", "evidence": []}'))
    predict()
    assert lines_of("pred.jsonl")[0]["answer"].endswith("5000")
