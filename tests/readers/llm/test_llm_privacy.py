from pathlib import Path

import pytest
from mock_llm import Response, completion, error, serving
from served import GOLD, RECORDS, arguments, gold_model, is_first

from mrctools import InputError
from mrctools.readers.llm.endpoint import Endpoint
from mrctools.readers.llm.settings import LlmSettings

KEY = "sk-invented0123456789abcd"


@pytest.fixture
def bystander():
    """A server that the user did not name."""
    with serving(gold_model) as other:
        yield other
    assert other.bodies == []


def test_there_is_no_default_server(cli, bystander, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", bystander.url)
    refusal = cli("predict", GOLD, "-o", "pred.jsonl", "--reader", "llm", "--set", "model=mock", code=2)
    assert "no default server" in refusal.stderr


@pytest.mark.parametrize("use_proxy", ["false", "true"])
def test_the_environment_changes_neither_the_place_nor_the_headers(
    server, predict, bystander, monkeypatch, use_proxy
):
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, bystander.url.removesuffix("/v1"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: private\nX-Gateway: private")
    told = predict(f"use_proxy={use_proxy}").stderr
    assert f"Sending the text of {len(RECORDS)} questions to mock at {server.url} (on this machine)" in told
    assert len(server.headers) == len(RECORDS)
    assert "private" not in str(server.headers)
    assert "authorization" not in server.headers[0]


def test_a_redirect_is_not_followed(server, predict, bystander):
    server.reply = lambda body: Response(307, b"", {"Location": f"{bystander.url}/chat/completions"})
    assert "redirects" in predict(code=2).stderr


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (error(401, f"Incorrect key: {KEY[:8]}****{KEY[-4:]}"), 2),
        (error(403, f"The key {KEY[:8]}****{KEY[-4:]} may not"), 2),
        (error(404, f"Nothing for Bearer {KEY}"), 2),
        (error(400, f"Context length exceeded for {KEY}"), 0),
        (completion(f"You sent {KEY}"), 0),
    ],
)
def test_the_key_is_sent_but_never_printed_or_stored(server, predict, monkeypatch, response, code):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    server.reply = lambda body: response if is_first(body) else gold_model(body)
    written = predict(code=code).output + "".join(path.read_text("utf-8") for path in Path().iterdir())
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert KEY[:8] not in written


def test_a_stand_in_key_does_not_change_an_answer(server, predict, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "50000")
    predict()
    assert '"50000元"' in Path("pred.jsonl").read_text("utf-8")


@pytest.mark.parametrize(
    "setting",
    [
        "base_url=http://user:{key}@{place}",
        "base_url=http://{key}@{place}",
        "base_url=http://{place}?key={key}",
        "base_url={key}",
        "api_key={key}",
        'extra_body={{api_key="{key}"}}',
    ],
)
def test_a_key_among_the_settings_is_refused_and_not_repeated(server, predict, setting):
    given = setting.format(key=KEY, place=server.url.removeprefix("http://"))
    assert KEY not in predict(given, code=2).output
    assert server.bodies == []


def test_a_key_that_no_header_can_hold_is_not_repeated(server, predict, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\nmore")
    assert KEY not in predict(code=2).output


def test_a_key_leaves_the_machine_unencrypted_only_when_asked(monkeypatch):
    """An Endpoint only reads the address. It opens no connection."""

    def described(url, **settings):
        return Endpoint(LlmSettings(base_url=url, **settings)).description

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(InputError, match="not encrypted"):
        described("http://llm.invalid/v1")
    assert "(not on this machine, not encrypted)" in described("http://llm.invalid/v1", key_over_http=True)
    assert "(not on this machine, through your proxy)" in described("https://llm.invalid/v1", use_proxy=True)
    assert described("http://localhost/v1/chat/completions") == "http://localhost/v1 (on this machine)"


def test_only_their_owner_can_read_the_replies(server, cli):
    cli(*arguments(server.url))
    assert Path("pred.jsonl.replies.jsonl").stat().st_mode & 0o077 == 0
