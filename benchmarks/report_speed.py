"""Time a report in Chromium: opening it, and drawing the list after a filter or a search.

python benchmarks/report_speed.py REPORT.html [WORDS]
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

# Sets a control as a user would, and waits until the next frame is painted.
CHANGE = """async ([selector, value]) => {
    const control = document.querySelector(selector), started = performance.now();
    control.value = value;
    for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - started) / 1000;
}"""


def main(report: str, words: str = "被告 借款") -> None:
    times: dict[str, list[float]] = {"open": [], "filter": [], "search": []}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for _ in range(7):
            page.goto("about:blank")
            started = time.perf_counter()
            page.goto(Path(report).resolve().as_uri())
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            times["open"].append(time.perf_counter() - started)
            times["filter"].append(page.evaluate(CHANGE, ["#kind, select[name=error]", "any"]))
            page.focus("#search")
            times["search"].append(page.evaluate(CHANGE, ["#search", words]))
    for name, seconds in times.items():
        print(f"{name}: {median(seconds):.3f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
