import json
import os
import subprocess
import sys

import pytest
from cases import listed

needs_two_cores = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2,
    reason="needs Linux and two cores",
)


def python(*arguments, cores=None):
    """In a process of its own: one with other threads, as pytest's may be, is never forked."""
    limit = cores and (lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores]))
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, preexec_fn=limit
    )


@needs_two_cores
def test_the_later_half_runs_in_another_process_and_its_fault_is_raised_here():
    start = "import os; from mrctools.parallel import map_halves; "
    pids = json.loads(
        python("-c", start + "print(map_halves(lambda _: os.getpid(), range(4), int, True))").stdout
    )
    assert pids[0] == pids[1] != pids[2] == pids[3]
    assert (
        python("-c", start + "map_halves(lambda n: 1 / n, [1, 0], float, True)").stderr.count(
            "ZeroDivisionError"
        )
        == 1
    )


@needs_two_cores
def test_two_cores_give_the_bytes_that_one_does(save):
    gold = save(
        "gold.json", [listed(i, f"{i % 7}00元", sentences=[f"第{i // 3}案，" * 70]) for i in range(2600)]
    )
    runs = [
        save(
            f"{n}.jsonl",
            [
                {
                    "id": i,
                    "answer": f"{i * n % 5}00元" if i % 99 else None,
                    "evidence": [["T", i % n]],
                    "confidence": 0.5,
                }
                for i in range(2600)
            ],
        )
        for n in range(1, 5)
    ]
    for arguments in (["score", runs[0], gold], ["leaderboard", *runs, gold]):
        one, two = (python("-m", "mrctools", *arguments, "--json", cores=cores) for cores in (1, 2))
        assert (one.returncode, one.stdout, one.stderr) == (0, two.stdout, two.stderr)


def test_a_damaged_context_in_a_large_file_is_named(save):
    items = [listed(i, "张三", sentences=["张三" * 150]) for i in range(2600)]
    items[2501]["context"] = [["T", "not a list"]]
    done = python("-m", "mrctools", "score", save("pred.json", {"1": "张三"}), save("gold.json", items))
    assert (done.returncode, "record 2,502" in done.stderr) == (2, True)


def large(count=700):
    """Over 2 MiB, from which size the cores share a file."""
    texts = ([f"第{i // 2}案，{chr(0x4E00 + i // 2) * 1100}。"] for i in range(count))
    return [listed(i, "案" if i % 50 else "不在文中", sentences=text) for i, text in enumerate(texts)]


def without_ids(items):
    return [{name: value for name, value in item.items() if name != "_id"} for item in items]


def with_nested_ids(items):
    return [item | {"notes": [{"_id": 1}, {"_id": 2}]} if n > 300 else item for n, item in enumerate(items)]


@needs_two_cores
@pytest.mark.parametrize(
    ("change", "told"),
    [
        (list, "not in the text: 14"),
        (without_ids, "numbered from 0"),
        (with_nested_ids, "not in the text: 14"),
        (lambda items: [item | {"answer": "", "supporting_facts": []} for item in items], "unlabelled"),
        (lambda items: [*items, items[3]], "in question 4 and question 701"),
        (lambda items: [*items, items[3] | {"question": 5}], "record 701"),
    ],
)
def test_two_cores_convert_and_split_as_one_does(save, tmp_path, change, told):
    data = save("data.json", change(large()))
    assert os.path.getsize(data) > 2**21

    def outcome(cores):
        done = python("-m", "mrctools", "convert", data, "-o", "-", cores=cores)
        # The manifest holds each part's hash.
        split = python("-m", "mrctools", "split", data, "-o", tmp_path / str(cores), "--json", cores=cores)
        return done.stdout, done.stderr, split.stdout, split.stderr

    one = outcome(1)
    assert outcome(2) == one
    assert told in one[1]


@needs_two_cores
def test_the_work_of_a_worker_that_dies_is_done_here():
    program = (
        "import os; from mrctools.parallel import map_streaming; parent = os.getpid();"
        "work = lambda n: os._exit(1) if n == 3 and os.getpid() != parent else n;"
        "print(list(map_streaming(work, range(8), int)))"
    )
    assert json.loads(python("-c", program).stdout) == list(range(8))
