import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from mrctools.cli import main

pytest_plugins = ["served", "tiny"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("MRCTOOLS_DATA")
    if not folder:
        pytest.skip("MRCTOOLS_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in a scratch folder, checks its exit code, and gives click's result."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def save(tmp_path):
    """Writes a JSON value to the scratch folder, as JSON Lines if the name says so."""

    def write(name, value):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        values = value if name.endswith(".jsonl") else [value]
        path.write_text("".join(json.dumps(v, ensure_ascii=False) + "\n" for v in values), encoding="utf-8")
        return path

    return write
