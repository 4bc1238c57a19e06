"""Writes the command reference and, with --pictures, the README's pictures."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

import mrctools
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
    from rich.console import Console
    from rich.terminal_theme import MONOKAI
    from rich.text import Text

    from mrctools.views.scores import score_tables
    from mrctools.views.table import render

    files = ["examples/pred_a.json", "examples/cail2020.json"]
    console = Console(record=True, width=100, file=io.StringIO())
    console.print(
        Text.from_ansi(f"$ mrctools score {' '.join(files)}\n{render(score_tables(mrctools.score(*files)))}")
    )
    frame = '<pre style="float:left;padding:1em;color:{foreground};background:{background}">{code}</pre>'
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 600})
        page.set_content(console.export_html(theme=MONOKAI, code_format=frame, inline_styles=True))
        page.locator("pre").screenshot(path=DOCS / "images/score.png")
        report = Path(folder, "report.html")
        subprocess.run([sys.executable, "-m", "mrctools", "score", *files, "--html", report], check=True)
        page.goto(f"{report.as_uri()}#error=any")
        page.evaluate("document.activeElement.blur()")
        page.screenshot(path=DOCS / "images/report.png")


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(command_reference(), "utf-8")
    if "--pictures" in sys.argv:
        draw_pictures()
