import csv
from pathlib import Path

import pytest
from fetsf_paper import SYSTEMS, main, settings_of
from tiny import flags

import mrctools
from mrctools.readers.neural.loop import Loop

pytestmark = pytest.mark.usefixtures("task")


@pytest.mark.parametrize("preset", ["cpu", "gpu", "paper"])
def test_each_system_differs_in_one_setting_and_has_none_of_our_additions(preset):
    settings = settings_of(preset, ["feedback_weight=2", "epochs=3"])
    assert {each["epochs"] for each in settings.values()} == {3}
    assert not any(each.get("review") or each["lexical_weight"] for each in settings.values())
    for name, (reader, own) in SYSTEMS.items():
        assert dict(settings[name].items() - settings[reader].items()) == own
    assert settings["baseline"].items() - settings["fetsf"].items() == {("transformer", False)}


def test_equal_updates_double_the_epochs_of_the_systems_with_one_step():
    settings = settings_of("cpu", ["epochs=3", "focus_epochs=1"], equal_updates=True)
    assert {name: (own["epochs"], own["focus_epochs"]) for name, own in settings.items()} == {
        **dict.fromkeys(["fetsf", "no-evidence-attention", "no-feedback"], (3, 1)),
        **dict.fromkeys(["baseline", "baseline-transformer", "no-second-step"], (6, 2)),
    }


def test_the_experiment_goes_on_where_it_stopped_and_ends_in_a_table(quick, monkeypatch, capsys):
    command = ["train.jsonl", "runs", "--preset", "paper", "--seeds", "2", "--other-seeds", "1"]
    command += ["--format", "csv", *map(str, flags(quick | {"checkpoint_minutes": 0}))]
    step, steps = Loop.step, []

    def counted(loop, *given):
        if len(steps) == 6:
            steps.append("stopped")
            raise KeyboardInterrupt
        steps.append(loop.position.step)
        return step(loop, *given)

    monkeypatch.setattr(Loop, "step", counted)
    with pytest.raises(KeyboardInterrupt):
        main(command)
    main(command)
    assert [each for each in steps if each != "stopped"] == [0, 1, 2, 3] * 8

    table = capsys.readouterr().out
    rows = {row["system"]: row for row in csv.DictReader(table.splitlines())}
    assert set(rows) == set(SYSTEMS)
    alone = mrctools.score(sorted(Path("runs").glob("fetsf.seed-*.json")), "runs/splits/test.jsonl")
    assert float(rows["fetsf"]["joint_f1"]) == pytest.approx(alone.metrics["joint_f1"])

    steps.clear()
    main(command)
    assert (capsys.readouterr().out, steps) == (table, [])
    with pytest.raises(SystemExit, match="begun with other data or settings"):
        main([*command, "--set", "epochs=2"])
