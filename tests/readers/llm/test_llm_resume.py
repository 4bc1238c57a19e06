import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_llm import completion, error, serving
from served import GOLD, RECORDS, arguments, gold_model, is_first, lines_of

import mrctools
from mrctools.readers.llm.outcomes import RequestOutcome
from mrctools.readers.llm.reply_log import ReplyLog

LOG = Path("pred.jsonl.replies.jsonl")
COUNT = len(RECORDS)


def test_the_same_command_asks_nothing_and_writes_the_same(server, predict):
    told = predict().stderr
    assert f"{100 * COUNT:,} tokens in and {7 * COUNT} out" in told
    first = Path("pred.jsonl").read_bytes()
    predict("concurrency=3", "timeout=9", "retries=0")
    assert (len(server.bodies), Path("pred.jsonl").read_bytes()) == (COUNT, first)
    raw = {line["id"]: line["body"] for line in lines_of(LOG)}
    assert raw["1"] == gold_model(next(filter(is_first, server.bodies))).body


@pytest.mark.parametrize(
    "change", ["model=other", "temperature=0.5", "max_tokens=9", "json_schema=never", "extra_body={seed=1}"]
)
def test_a_changed_setting_asks_again_and_the_old_replies_stay(server, predict, change):
    for settings in ([], [change], []):
        predict(*settings)
    assert len(server.bodies) == 2 * COUNT


def test_a_changed_template_or_server_asks_again(server, predict, cli):
    server.reply = lambda body: completion("yes")
    for text in ("{context} {question}", "{question} {context}"):
        Path("template.txt").write_text(text)
        predict("template=template.txt")
    with serving(server.reply) as other:
        cli(*arguments(other.url, "template=template.txt"))
    assert (len(server.bodies), len(other.bodies)) == (2 * COUNT, COUNT)


def test_a_larger_sample_asks_only_for_the_new_questions(server, cli):
    cli(*arguments(server.url), "--sample", 4)
    cli(*arguments(server.url))
    assert len(server.bodies) == COUNT


def test_after_an_outage_only_the_rest_is_asked(server, predict):
    server.reply = lambda body: gold_model(body) if len(server.bodies) <= 5 else error(502, "Down")
    assert "asks only for the rest" in predict("concurrency=1", "retries=1", code=2).stderr
    assert not Path("pred.jsonl").exists()
    server.reply, server.bodies = gold_model, []
    predict()
    assert len(server.bodies) == COUNT - 5


def test_a_prompt_that_was_too_long_is_tried_again(server, predict):
    server.reply = lambda body: error(400, "Prompt is too long") if is_first(body) else gold_model(body)
    predict()
    server.reply = gold_model
    assert "Warning" not in predict().stderr
    assert len(server.bodies) == COUNT + 1


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_after_a_signal_only_the_rest_is_asked(server, predict, number, code):
    released = threading.Event()
    server.reply = lambda body: gold_model(body) if len(server.bodies) <= 5 else released.wait(60) and None
    command = [sys.executable, "-m", "mrctools", *arguments(server.url, "concurrency=1")]
    # A job in the background inherits an ignored SIGINT.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        while len(server.bodies) <= 5 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=20)[1]
    released.set()
    assert process.returncode == code
    server.reply, server.bodies = gold_model, []
    predict()
    assert len(server.bodies) == COUNT - 5
    assert mrctools.score("pred.jsonl", GOLD).metrics["joint_f1"] == 100


@given(st.lists(st.text(), min_size=1, max_size=4), st.floats(0, 1))
def test_a_log_cut_anywhere_loses_only_its_last_line(tmp_path, texts, share):
    log = ReplyLog(tmp_path / "log")
    log.path.unlink(missing_ok=True)
    outcomes = {str(number): RequestOutcome(200, completion(text).body) for number, text in enumerate(texts)}
    with log.writing():
        for name, outcome in outcomes.items():
            log.add("id", name, outcome)
    left = log.path.read_bytes()[: round(share * log.path.stat().st_size)]
    log.path.write_bytes(left)
    kept = log.read(outcomes)
    assert len(kept) >= left.count(b"\n")
    with log.writing():
        for name in outcomes.keys() - kept.keys():
            log.add("id", name, outcomes[name])
    assert {name: each.body for name, each in log.read(outcomes).items()} == {
        name: each.body for name, each in outcomes.items()
    }
    assert len(lines_of(log.path)) == len(texts)


def test_another_file_by_the_logs_name_is_left_alone(server, predict):
    LOG.write_text("my notes")
    assert "is not a file of replies" in predict(code=2).stderr
    assert (LOG.read_text(), server.bodies) == ("my notes", [])


def test_nothing_is_sent_if_the_replies_cannot_be_kept(server, predict):
    Path("file").touch()
    assert "cannot keep the replies" in predict(output="file/pred.jsonl", code=2).stderr
    assert server.bodies == []


def test_requests_run_at_once_but_no_more_than_asked(server, predict):
    together = threading.Barrier(3, timeout=20)
    seen = []

    def reply(body):
        if len(seen) < 3 and together.wait() is not None:
            seen.append(len(server.bodies))
            together.wait()
        return gold_model(body)

    server.reply = reply
    predict("concurrency=3")
    assert seen == [3, 3, 3]
