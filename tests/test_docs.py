import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from cases import EXAMPLES, ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_run_and_print_what_it_shows(cli, page, monkeypatch):
    shutil.copytree(EXAMPLES, "examples")
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", Path("cache"))
    # Otherwise load_dataset reports the use of its JSON loader to the Hub.
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)

    def run(line):
        line, _, target = line.replace("$GITHUB_STEP_SUMMARY", "summary.md").partition(" > ")
        program, *arguments = shlex.split(line, comments=True)
        assert program == "mrctools"
        printed = cli(*arguments).stdout
        if target:
            Path(target).write_text(printed, "utf-8")
        return printed

    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if kind == "console":
            for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                command, *shown = step.splitlines()
                printed = run(command)
                assert [line for line in shown if line not in printed] == []
        elif kind == "yaml":
            run(re.search(r"mrctools gate.*", block)[0])
        elif kind == "toml" and "mrctools.gate" in block:
            Path("gate.toml").write_text(block, "utf-8")
            run("mrctools gate examples/pred_b.json examples/cail2020.json --config gate.toml")
        elif kind == "python" and "import mrctools\n" in block:
            exec(block, {})


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not os.path.exists(target):
                broken.append((page.name, path))
            elif anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                if anchor not in [
                    re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
                ]:
                    broken.append((page.name, anchor))
    assert not broken


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/build.py"))["command_reference"]()
    assert (ROOT / "docs/commands.md").read_text("utf-8") == reference, "Run python docs/build.py"
