import ast
import subprocess
import sys

import pytest
from cases import EXAMPLES, ROOT
from click.testing import CliRunner

import mrctools
from mrctools.cli import COMMANDS, main

# A module may import from its own layer and from those before it.
LAYERS = [
    {"errors", "files", "progress", "schema", "sheets", "spans", "text"},
    {"formats"},
    {"prepare", "scoring"},
    {"readers"},
    {"views"},
    {"cli", "__main__", "__init__"},
]
FILES = [str(EXAMPLES / "pred_a.json"), str(EXAMPLES / "cail2020.json")]


def test_imports_run_one_way():
    rank = {name: number for number, layer in enumerate(LAYERS) for name in layer}
    upward = []
    for path in (ROOT / "mrctools").rglob("*.py"):
        own = path.relative_to(ROOT).with_suffix("").parts[1]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for package, layer, *_ in (f"{prefix}{alias.name}.".split(".") for alias in node.names):
                    if (
                        package == "mrctools"
                        and layer != "__version__"
                        and rank.get(layer, len(LAYERS) - 1) > rank[own]
                    ):
                        upward.append((path.name, layer))
    assert not upward


@pytest.mark.parametrize("arguments", [["--help"], ["score", *FILES], ["gate", *FILES, "--min", "f1=1"]])
def test_quick_commands_import_only_what_is_allowed(arguments):
    program = (
        "import sys; before = set(sys.modules); from mrctools.cli import main;"
        "main(sys.argv[1:], standalone_mode=False); print(*set(sys.modules) - before, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True
    )
    imported = {name.partition(".")[0] for name in done.stderr.split()} - sys.stdlib_module_names
    assert imported <= {"mrctools", "click", "colorama", "msgspec", "typing_extensions", "xxhash"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_and_a_function(cli, command):
    assert f"  mrctools {command}" in cli(command, "--help").stdout.partition("Example")[2]
    assert callable(getattr(mrctools, "list_readers" if command == "readers" else command))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sc", "score"),
        ("score --rules hot", "hotpotqa"),
        ("train --reader lex", "lexical"),
        ("split --to cj", "cjrc"),
    ],
)
def test_the_shell_completes_commands_and_names(typed, offered):
    words = {"COMP_WORDS": f"mrctools {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = CliRunner().invoke(
        main, env=words | {"_MRCTOOLS_COMPLETE": "bash_complete"}, prog_name="mrctools"
    )
    assert result.stdout == f"plain,{offered}\n"
