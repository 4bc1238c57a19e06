from pathlib import Path

import pytest
from plugins import Yes

from mrctools import InputError
from mrctools.readers.settings import from_changes


def test_settings_are_typed():
    given = from_changes(Yes, ["size=3", "name=12", "strict=true"])
    assert given == {"size": 3, "name": "12", "strict": True}


@pytest.mark.parametrize(
    ("change", "message"),
    [("sise=3", "Did you mean size"), ("size=big", "size cannot be"), ("size", "no value")],
)
def test_a_wrong_setting_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        from_changes(Yes, [change])


@pytest.mark.parametrize("secret", ["api_key=sk-invented", "server=https://me:invented@localhost/v1"])
def test_no_secret_reaches_a_manifest(install, task, cli, secret):
    install("keyed = plugins:Keyed")
    train = ("train", "train.jsonl", "--dev", "dev.jsonl", "-o", "model", "--reader", "keyed")
    refusal = cli(*train, "--set", secret, code=2).stderr
    assert "looks like a secret" in refusal
    assert "invented" not in refusal
    assert not list(Path().glob("model*"))
    cli(*train, "--set", "server=http://localhost:8000/v1")
