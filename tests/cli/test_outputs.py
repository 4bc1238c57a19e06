import json
import os
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from cases import EXAMPLES, example, listed

PRED, GOLD = EXAMPLES / "pred_a.json", EXAMPLES / "cail2020.json"
posix = pytest.mark.skipif(os.name != "posix", reason="needs a shell and /dev")


@pytest.fixture
def shell(tmp_path):
    """Runs a line of bash, in which M is the command, P the predictions and G the gold."""

    def run(line, code=0):
        start = f'M() {{ {shlex.quote(sys.executable)} -m mrctools "$@"; }}; P="{PRED}"; G="{GOLD}"; '
        done = subprocess.run(["bash", "-c", start + line], cwd=tmp_path, capture_output=True)
        assert (done.returncode, b"Traceback" in done.stderr) == (code, False), done.stderr
        return done.stdout.decode()

    return run


@pytest.mark.parametrize("option", ["--html", "--per-question"])
def test_a_forgotten_name_does_not_cost_the_first_seed(cli, save, option):
    seeds = [save(f"pred.seed-{n}.jsonl", [{"id": "1", "answer": str(n)}]) for n in range(3)]
    before = seeds[0].read_bytes()
    assert "will not replace" in cli("score", option, *seeds, GOLD, code=2).stderr
    assert seeds[0].read_bytes() == before


@pytest.mark.parametrize(
    "option", ["--html report", "--per-question rows.csv", "--per-question rows.jsonl.gz"]
)
def test_a_report_replaces_its_own_kind(cli, tmp_path, option):
    contents = []
    for pred in (PRED, EXAMPLES / "pred_b.json"):
        cli("score", pred, GOLD, *option.split())
        contents.append((tmp_path / option.split()[1]).read_bytes())
    assert contents[0] != contents[1]


def test_a_dash_is_standard_output(cli, tmp_path):
    result = cli("convert", GOLD, "-o", "-")
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == [str(n) for n in range(1, 31)]
    assert "Wrote 30" in result.stderr
    assert not os.listdir(tmp_path)


@posix
def test_streams_and_summaries_keep_what_they_hold(shell, tmp_path):
    assert shell("echo one > log; M convert $G -o /dev/stdout >> log; head -1 log; wc -l < log").split() == [
        "one",
        "31",
    ]
    assert shell("echo one > log; M convert $G -o /dev/fd/3 3>> log > /dev/null; wc -l < log").split() == [
        "31"
    ]
    assert shell("M convert $G -o /dev/stdout | wc -l").split() == ["30"]
    shell("echo one > step; M gate $P $G --min f1=1 --summary step")
    assert (tmp_path / "step").read_text("utf-8").startswith("one\n\n**Gate passed")
    shell("M gate <(cat $P) $G --baseline <(cat $P) --max-drop f1=0")


def test_two_outputs_cannot_share_a_path(cli):
    assert "both" in cli("score", PRED, GOLD, "--html", "out", "--per-question", "./out", code=2).stderr
    assert "both" in cli("gate", PRED, GOLD, "--min", "f1=1", "--junit", "-", "--summary", "-", code=2).stderr


@pytest.mark.parametrize(
    "fault", [["--min", "nothing=1"], ["--no-such-option"], ["--baseline", "absent.json"]]
)
def test_an_earlier_pass_never_stays(cli, tmp_path, fault):
    arguments = ["gate", PRED, GOLD, "--min", "f1=1", "--junit=gate.xml"]
    cli(*arguments)
    cli(*arguments, *fault, code=2)
    suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite")
    assert (suite.get("errors"), len(suite.findall("testcase/error"))) == ("1", 1)


def test_an_undecided_gate_replaces_no_input(cli, save):
    pred = save("pred.json", example(PRED.name))
    cli("gate", "--junit", pred, GOLD, "--min", "f1=1", code=2)
    assert json.loads(pred.read_bytes()) == example(PRED.name)


@posix
def test_a_file_name_in_gbk_ends_well(shell):
    name = "N=$'\\xd4\\xa4\\xb2\\xe2'; cp $P $N.json; cp $G g$N.json; "
    assert json.loads(shell(name + "M score $N.json g$N.json --json --html $N.html"))["questions"] == 30
    assert json.loads(shell(name + "M convert g$N.json $G -o $N.jsonl --json"))["questions"] == 60
    assert json.loads(shell(name + "M split g$N.json -o $N --json"))["parts"]
    assert "Gate passed" in shell(name + "M gate $N.json g$N.json --min f1=1 --summary s.md --junit j.xml")
    assert len(json.loads(shell(name + "M leaderboard $N.json $P $G --json"))["systems"]) == 2


def test_a_huge_integer_ends_well(cli, tmp_path):
    for text in ('{"1": %s}', '[{"id": 1, "answer": %s}]', '{"answer": {"1": %s}, "sp": {}}'):
        (tmp_path / "run.json").write_text(text % ("7" * 5000))
        assert json.loads(cli("score", "run.json", GOLD, "--json").stdout)["metrics"]["em"] == 0
    (tmp_path / "gold.json").write_text(json.dumps([listed(1, "@")]).replace('"@"', "7" * 5000))
    assert "gold.json" in cli("score", PRED, "gold.json", code=2).stderr


@pytest.mark.parametrize("style", ["--json", "--format=table", "--format=csv", "--format=markdown"])
def test_control_characters_never_reach_the_terminal(cli, save, style):
    evil = "\x1b]0;x\x07\x9b2J"
    gold = save(
        "g.jsonl",
        [
            {"id": i, "context": f"张三{i}", "question": "谁", "answer": "张三", evil: f"{evil}{i}"}
            for i in "12"
        ],
    )
    outputs = [cli("score", save(f"{evil}.json", {"1": evil}), gold, style).output]
    outputs.append(
        cli("score", save("p.json", [{"id": "1", "answer": "x", evil: evil}]), gold, code=2).output
    )
    assert not set("".join(outputs)) & set("\x1b\x07\x9b")
