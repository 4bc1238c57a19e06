"""Writes the command reference and, with --pictures, the README's picture."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from mrctools.cli import COMMANDS, main

DOCS = Path(__file__).parent
INTRODUCTION = """\
# Commands

Generated from `--help`. Results go to standard output; warnings and progress go to standard error.
Exit 0 is success, 1 a missed gate or a fault found by `check`, and 2 bad input or usage.

For shell completion, add one of these to your shell's start-up file:

```sh
eval "$(_MRCTOOLS_COMPLETE=bash_source mrctools)"
eval "$(_MRCTOOLS_COMPLETE=zsh_source mrctools)"
_MRCTOOLS_COMPLETE=fish_source mrctools | source
```
"""


def command_reference() -> str:
    parent = click.Context(main, info_name="mrctools", terminal_width=100, **main.context_settings)
    sections = [INTRODUCTION]
    for name in COMMANDS:
        command = main.get_command(parent, name)
        text = command.get_help(click.Context(command, parent, info_name=name))
        sections.append(f"## {name}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


def draw_pictures() -> None:
    from playwright.sync_api import sync_playwright

    files = ["examples/pred_a.json", "examples/cail2020.json"]
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 600})
        report = Path(folder, "report.html")
        subprocess.run([sys.executable, "-m", "mrctools", "score", *files, "--html", report], check=True)
        page.goto(f"{report.as_uri()}#error=any")
        page.evaluate("document.activeElement.blur()")
        page.screenshot(path=DOCS / "images/report.png")


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(command_reference(), "utf-8")
    if "--pictures" in sys.argv:
        draw_pictures()
