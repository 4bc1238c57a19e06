import ast
import subprocess
import sys
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import distribution

import pytest
from cases import EXAMPLES, ROOT
from click.testing import CliRunner

import mrctools
from mrctools.cli import COMMANDS, main

# A module may import from its own layer and from those before it.
LAYERS = [
    {"errors", "files", "parallel", "progress", "schema", "sheets", "spans", "text"},
    {"formats"},
    {"prepare", "scoring"},
    {"readers"},
    {"training"},
    {"views"},
    {"cli", "__main__", "__init__"},
]
FILES = [str(EXAMPLES / "pred_a.json"), str(EXAMPLES / "cail2020.json")]


@cache
def modules():
    """The syntax of each module, by its dotted name."""
    paths = {path: path.relative_to(ROOT).with_suffix("").parts for path in (ROOT / "mrctools").rglob("*.py")}
    return {
        ".".join(parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
        for path, parts in paths.items()
    }


def imports_of(module):
    """Our modules that it imports: at the top, inside a function, or only for type checking."""
    names = []
    for node in ast.walk(modules()[module]):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            inner = [f"{node.module}.{alias.name}" for alias in node.names if alias.name != "__version__"]
            names += [name if name in modules() else node.module for name in inner]
    return set(names) & modules().keys()


def test_imports_run_one_way():
    def rank(module):
        layer = f"{module}.__init__".split(".")[1]
        return next(number for number, names in enumerate(LAYERS) if layer in names)

    assert [(own, other) for own in modules() for other in imports_of(own) if rank(other) > rank(own)] == []


def test_imports_make_no_circle():
    graph = {module: imports_of(module) for module in modules()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_no_two_classes_have_one_name():
    homes = defaultdict(list)
    for module, tree in modules().items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(module)
    assert {name: own for name, own in homes.items() if len(own) > 1} == {}


def test_each_readers_folder_has_the_same_files():
    for point in distribution("mrctools").entry_points.select(group="mrctools.readers"):
        folder = f"mrctools.readers.{point.name.replace('-', '_')}"
        assert point.module == f"{folder}.reader"
        assert f"{folder}.settings" in modules()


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
        ("train a.json --reader lexical --set sen", "sentences="),
        ("train --set epo", "epochs="),
        ("prompt --set shots_f", "shots_from="),
    ],
)
def test_the_shell_completes_commands_and_names(typed, offered):
    words = {"COMP_WORDS": f"mrctools {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = CliRunner().invoke(
        main, env=words | {"_MRCTOOLS_COMPLETE": "bash_complete"}, prog_name="mrctools"
    )
    assert result.stdout == f"plain,{offered}\n"
