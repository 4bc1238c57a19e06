"""Time commands and their Python functions beside peers, in alternating runs, with peak memory.

python benchmarks/speed.py DATA WORK --peer 'hotpotqa=python hotpot_evaluate_v1.py {pred} {gold}'

A peer is named for its rule set. The peer of convert and split is plain_json.py. Needs GNU time.
"""

import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import click
import inputs

from mrctools.views.table import Cell, Figure, Table, render, show

_TIMED_CALL = (
    "import mrctools, time; f = mrctools.{}; t = time.perf_counter(); f{}; print(time.perf_counter() - t)"
)


@dataclass
class Task:
    name: str
    arguments: list[object]
    # The function's name and the rest of its call.
    call: tuple[str, str] | None = None
    peer: list[str] | None = None
    # Removed before each run, so that neither side pays for replacing the last run's.
    outputs: tuple[Path, ...] = ()


def _call(function: str, *paths: object, then: str = "") -> tuple[str, str]:
    return function, f"({', '.join(repr(str(path)) for path in paths)}){then}"


def tasks(data: Path, work: Path, peers: dict[str, str]) -> Iterator[Task]:
    yield Task("--help", ["--help"], peer=[sys.executable, "-c", "import click, msgspec"])
    dev, train = (inputs.hotpotqa(data, work, size) for size in (7405, 90447))
    for name, rules, pred, gold in [
        ("CJRC dev", "cjrc", data / "cjrc/pred_made.json", data / "cjrc/dev.json"),
        ("CAIL2020 train", "cail2020", data / "cail2020/pred_made.json", data / "cail2020/train.json"),
        ("SQuAD 2.0", "squad2", data / "squad/pred_v2_bert.json", data / "squad/dev_v2.json"),
        ("CMRC 2018 trial", "cmrc2018", data / "cmrc2018/pred_made.json", inputs.cmrc2018(data, work)),
        ("HotpotQA 7,405", "hotpotqa", *dev),
        ("HotpotQA 90,447", "hotpotqa", *train),
    ]:
        peer = [word.format(pred=pred, gold=gold) for word in shlex.split(peers.get(rules, ""))] or None
        for suffix, file in (("", gold), (", converted", inputs.converted(gold, work))):
            call = _call("score", pred, file, then=".intervals")
            yield Task(f"score, {name}{suffix}", ["score", pred, file], call, peer)
    plain = [sys.executable, str(Path(__file__).with_name("plain_json.py"))]
    for name, (pred, gold) in (("HotpotQA 7,405", dev), ("HotpotQA 90,447", train)):
        for job, output in (("convert", work / "out.jsonl"), ("split", work / "parts")):
            theirs = work / f"plain_{job}"
            peer = [*plain, job, str(gold), str(theirs)]
            yield Task(
                f"{job}, {name}", [job, gold, "-o", output], _call(job, gold, output), peer, (output, theirs)
            )
        yield Task(
            f"compare, {name}",
            ["compare", "-a", pred, "-b", pred, gold],
            _call("compare", pred, pred, gold, then=".metrics"),
        )
        yield Task(f"gate, {name}", ["gate", pred, gold, "--min", "f1=50"])
    for times in (1, 10):
        file = inputs.cail2020(data, work, times)
        for job, output in (("convert", work / "out.jsonl"), ("split", work / "parts")):
            yield Task(
                f"{job}, CAIL2020 x{times}",
                [job, file, "-o", output],
                _call(job, file, output),
                None,
                (output,),
            )
        parts = [work / f"parts/{name}.jsonl" for name in ("train", "dev", "test")]
        yield Task(f"check, CAIL2020 x{times} in three parts", ["check", *parts])
        yield Task(f"stats, CAIL2020 x{times}", ["stats", file])


def remove(paths: tuple[Path, ...]) -> None:
    for path in filter(Path.exists, paths):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def run(command: list[str], work: Path) -> tuple[float, int]:
    """Seconds, and peak megabytes. A child of this process would count its parent's memory, hence `time`."""
    log = work / "peak.txt"
    started = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", log, *command], check=True, capture_output=True)
    return time.perf_counter() - started, round(int(log.read_text()) * 1024 / 1e6)


def measure(task: Task, work: Path, budget: float) -> list[Cell]:
    ours = [str(Path(sys.executable).with_name("mrctools")), *map(str, task.arguments)]
    runs: list[list[tuple[float, int]]] = [[], []]
    calls = []
    started = time.monotonic()
    while (spent := time.monotonic() - started) < budget or (len(runs[0]) < 3 and spent < 10 * budget):
        for times, command in zip(runs, filter(None, [ours, task.peer]), strict=False):
            remove(task.outputs)
            times.append(run(command, work))
        if task.call and sum(calls) < 1 and len(calls) < 3:
            remove(task.outputs)
            calls.append(
                float(subprocess.check_output([sys.executable, "-c", _TIMED_CALL.format(*task.call)]))
            )
    seconds = [median(second for second, _ in times) if times else None for times in runs]
    peaks = [max((peak for _, peak in times), default=None) for times in runs]
    ratio = (
        Figure(seconds[1] / seconds[0], f"{seconds[1] / seconds[0]:.1f}x")
        if seconds[0] and seconds[1]
        else None
    )
    figures = [
        None if s is None else Figure(s, f"{s:.3g}")
        for s in (seconds[0], median(calls) if calls else None, seconds[1])
    ]
    return [task.name, *figures, ratio, *peaks]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--peer", "peers", multiple=True, metavar="RULES=COMMAND")
@click.option("--only", default="", help="Time only the tasks whose name holds this.")
@click.option(
    "--seconds", default=4.0, help="Repeat each task this long; up to ten times as long for three runs."
)
def main(data: Path, work: Path, peers: tuple[str, ...], only: str, seconds: float) -> None:
    work.mkdir(exist_ok=True)
    rows = []
    for task in tasks(data, work, dict(peer.split("=", 1) for peer in peers)):
        if only in task.name:
            rows.append(measure(task, work, seconds))
            click.echo(" | ".join(map(show, rows[-1])), err=True)
    header = ["Work", "Command, s", "Function, s", "Peer, s", "Ratio", "Peak, MB", "Peer's peak, MB"]
    click.echo(render([Table("", header, rows)], "markdown"))


if __name__ == "__main__":
    main()
