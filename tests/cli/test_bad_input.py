import gzip
import json
import os
import signal
import subprocess
import sys

import pytest
from cases import EXAMPLES, example, listed
from hypothesis import given, settings
from hypothesis import strategies as st

import mrctools
from mrctools import InputError

GOLD = EXAMPLES / "cail2020.json"
LINES = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in example(GOLD.name))
COMMAND = [sys.executable, "-m", "mrctools"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n\r\n").encode(),
        gzip.compress(GOLD.read_bytes()),
        json.dumps(example(GOLD.name), indent=2).encode(),
    ],
    ids=["bom", "utf-16", "crlf", "gzip", "escaped"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, content):
    (tmp_path / "data").write_bytes(content)
    assert mrctools.load(tmp_path / "data") == mrctools.load(GOLD)
    scores = (mrctools.score(EXAMPLES / "pred_a.json", gold) for gold in (tmp_path / "data", GOLD))
    assert len({(str(score.metrics), score.signature, score.groups) for score in scores}) == 1


def test_gbk_is_named_and_then_works(cli, tmp_path):
    (tmp_path / "gbk.json").write_bytes(LINES.encode("gbk"))
    arguments = ["score", EXAMPLES / "pred_a.json", "gbk.json"]
    assert cli(*arguments, code=2).stderr.endswith("add --encoding gb18030.\n")
    assert "76.86" in cli(*arguments, "--encoding", "gb18030").stdout


def test_the_c_locale_changes_nothing():
    arguments = ["compare", "-a", EXAMPLES / "pred_a.json", "-b", EXAMPLES / "pred_b.json", GOLD]
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "祁某" in subprocess.check_output([*COMMAND, *arguments], env=plain).decode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOLD.read_bytes()[:-200], "cut off"),
        (LINES.encode()[:-20], "record 30"),
        (b" \n", "is empty"),
        (b"[]", "holds no records"),
        (b"[1, 2]", "plain values"),
        (b'[{"text": "x", "label": 1}]', "no known format"),
        (b"<html>Not found</html>", "starts with '<html>"),
        (b'{"data": [{"domain": NaN}]}', "not valid JSON"),
        (b"id,question,answer\n1,Who?,Ida", "has no context column"),
        (b"[" * 200_000, "nested too deeply"),
        (gzip.compress(LINES.encode())[:-30], "gzip data is damaged"),
    ],
    ids=range(11),
)
def test_bad_files_get_a_line_and_leave_the_earlier_output(cli, tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    (tmp_path / "out.jsonl").write_text("earlier")
    message = cli("convert", "bad.json", "-o", "out.jsonl", code=2).stderr
    assert message.startswith("Error: bad.json: ")
    assert cause in message
    assert message.count("\n") == 1
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "bad.json": content,
        "out.jsonl": b"earlier",
    }


@pytest.mark.parametrize("command", ["convert", "split"])
def test_a_late_fault_names_the_record_and_the_field(cli, save, tmp_path, command):
    items = [listed(i, "yes") for i in range(1, 24_001)]
    del items[-1]["question"]
    message = cli(command, save("data.json", items), "-o", "out", code=2).stderr
    assert "data.json: record 24,000 (id 24000): lacks the field `question`" in message
    assert os.listdir(tmp_path) == ["data.json"]


def test_an_output_that_cannot_be_written_or_is_an_input_is_refused(cli, save):
    path = save("data.json", [listed(1, "yes")])
    assert "cannot write" in cli("convert", path, "-o", "data.json/out.jsonl", code=2).stderr
    assert "is also an input" in cli("convert", path, "-o", "data.json", code=2).stderr


def test_a_gzip_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("mrctools.files.MAX_UNPACKED", 10_000)
    (tmp_path / "data.gz").write_bytes(gzip.compress(b" " * 20_000))
    with pytest.raises(InputError, match="unpacks to more than"):
        mrctools.load(tmp_path / "data.gz")


@posix
def test_a_full_disk_leaves_no_output(tmp_path):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    for command in ("convert", "split"):
        done = subprocess.run(
            [*COMMAND, command, GOLD, "-o", "out"], cwd=tmp_path, preexec_fn=limit, capture_output=True
        )
        assert (done.returncode, b"Traceback" in done.stderr, os.listdir(tmp_path)) == (2, False, [])


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupted_run_leaves_no_output(save, tmp_path, name):
    path = save("data.json", [listed(i, "张三") for i in range(60_000)])
    process = subprocess.Popen(
        [*COMMAND, "convert", path, "-o", tmp_path / "out.jsonl"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not any(part.stat().st_size for part in tmp_path.glob(".*.part")):
        pass
    process.send_signal(getattr(signal, name))
    assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, os.listdir(tmp_path)) == (128 + getattr(signal, name), ["data.json"])


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in list(value)[:12] if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places(value[key], (*path, key))


def samples():
    from test_formats import FORMATS

    ours = json.loads(
        json.dumps(mrctools.to_frame(mrctools.load(EXAMPLES / "cjrc.json")[:2]).to_dict("records"))
    )
    table = [
        {
            "id": "1",
            "context": "张三借款。",
            "question": "谁？",
            "answer": "张三",
            "answer_start": 0,
            "evidence": "借款",
        }
    ]
    return [data for _, _, data, _ in FORMATS] + [
        example("cail2020.json")[:2],
        [ours[0] | {"id": "1"}, ours[1]],
        table,
    ]


PREDICTIONS = [
    {"answer": {"1": "张三"}, "sp": {"1": [["T", 0]]}},
    [{"id": "1", "answer": "张三", "evidence": []}],
    {"1": "x"},
]
JUNK = st.sampled_from(
    [None, True, -1, 99, 1.5, 10**30, "", "x", "\ud800", [], [[]], [None], {}, {"a": 1}, ["a", 0]]
)


def damaged(draw, value):
    value = json.loads(json.dumps([value]))
    *path, last = (0, *draw(st.sampled_from(list(places(value[0])))))
    parent = value
    for key in path:
        parent = parent[key]
    if path and draw(st.booleans()):
        del parent[last]
    else:
        parent[last] = draw(JUNK)
    return value[0]


@settings(max_examples=400)
@given(st.data(), st.sampled_from(samples()), st.sampled_from(PREDICTIONS), st.booleans())
def test_damaged_input_is_an_input_error_or_a_result(tmp_path_factory, data, gold, predictions, in_gold):
    from mrctools.formats.registry import FORMATS
    from mrctools.views.report import report_html

    folder = tmp_path_factory.getbasetemp()
    files = {"gold.json": gold, "pred.json": predictions}
    name = "gold.json" if in_gold else "pred.json"
    for file, value in (files | {name: damaged(data.draw, files[name])}).items():
        (folder / file).unlink(missing_ok=True)
        (folder / file).write_text(json.dumps(value))
    gold, pred, to = folder / "gold.json", folder / "pred.json", data.draw(st.sampled_from(list(FORMATS)))
    for job in (
        lambda: mrctools.convert(gold, folder / "out.json", to=to).to_dict(),
        lambda: mrctools.check([gold, gold]).to_dict(),
        lambda: mrctools.score(pred, gold).to_dict(),
        lambda: report_html(mrctools.score(pred, gold)),
    ):
        try:
            outcome = job()
        except InputError as error:
            outcome = ".json: " in str(error)
        assert outcome


@pytest.mark.parametrize("name", ["data.json", "data.jsonl"])
@pytest.mark.parametrize("position", [0, 1])
def test_a_record_past_the_limit_is_refused(save, monkeypatch, name, position):
    monkeypatch.setattr("mrctools.formats.source.MAX_RECORD", 2**16)
    items = [listed(i, "yes", sentences=["款" * (30_000 if i == position else 1)]) for i in range(2)]
    with pytest.raises(InputError, match="the limit"):
        mrctools.load(save(name, items))
