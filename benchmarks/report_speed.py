"""Time a report in Chromium: opening it, and drawing the list after a filter or a search.

python benchmarks/report_speed.py REPORT.html [WORDS]
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import CDPSession, sync_playwright

# Sets a control as a user would, and waits until the next frame is painted.
CHANGE = """async ([selector, value]) => {
    const control = document.querySelector(selector), started = performance.now();
    control.value = value;
    for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - started) / 1000;
}"""


def processor_time(session: CDPSession) -> float:
    metrics = session.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def main(report: str, words: str = "借款") -> None:
    times: dict[str, list[tuple[float, float]]] = {"open": [], "filter": [], "search": []}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(9):
            page = browser.new_page()
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            started = time.perf_counter()
            page.goto(Path(report).resolve().as_uri())
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            times["open"].append((time.perf_counter() - started, processor_time(session)))
            for name, control, value in (
                ("filter", "#kind, select[name=error]", "any"),
                ("search", "#search", words),
            ):
                page.focus(control)
                before = processor_time(session)
                times[name].append(
                    (page.evaluate(CHANGE, [control, value]), processor_time(session) - before)
                )
            page.close()
    for name, pairs in times.items():
        wall, processor = map(median, zip(*pairs, strict=True))
        print(f"{name}: {wall:.3f} s, of which the page's own processor time is {processor:.3f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
