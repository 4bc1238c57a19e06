"""A gate's verdict as tables and as JUnit XML."""

lazy from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mrctools.scoring.gate import Outcome, Verdict
from mrctools.views.comparison import change_table, p_figure
from mrctools.views.table import Cell, Estimate, Figure, Table, printable

_BROKEN_SHOWN = 10


def _word(outcome: Outcome) -> str:
    return "pass (within noise)" if outcome.within_noise else "pass" if outcome.passed else "FAIL"


def _margin(outcome: Outcome) -> Figure:
    # A narrow miss must not read as 0.00.
    narrow = abs(outcome.margin) < 0.005 and not outcome.passed
    return Figure(outcome.margin, f"{outcome.margin:+.1e}" if narrow else f"{outcome.margin:+z.2f}")


def verdict_tables(verdict: Verdict, config: str | None = None) -> list[Table]:
    header = ["result", "condition", "questions", "value", "margin", "baseline", "change", "p"]
    width = (
        5
        + 2 * any(o.baseline is not None for o in verdict.outcomes)
        + any(o.p is not None for o in verdict.outcomes)
    )
    rows: list[list[Cell]] = []
    for outcome in verdict.outcomes:
        change = None if outcome.baseline is None else outcome.value - outcome.baseline
        against: list[Cell] = [
            outcome.baseline,
            Estimate(change, outcome.interval, signed=True),
            p_figure(outcome.p),
        ]
        rows.append(
            [_word(outcome), outcome.condition, outcome.questions, outcome.value, _margin(outcome), *against]
        )
    if verdict.missing:
        spare = verdict.allow_missing - verdict.missing
        condition = f"--allow-missing {verdict.allow_missing}"
        rows.append(
            [
                "pass" if spare >= 0 else "FAIL",
                condition,
                verdict.score.questions,
                verdict.missing,
                Figure(spare, f"{spare:+,}"),
                None,
                None,
                None,
            ]
        )
    score = verdict.score
    title = f"Gate {'passed' if verdict.passed else 'FAILED'}: {score.runs[0].name} on {score.gold.name}"
    notes = [f"Settings from {config}.", score.signature] if config else [score.signature]
    if score.failed:
        notes.insert(0, f"Failed predictions, which count as missing: {score.failed:,}.")
    if verdict.new:
        notes.insert(
            0, f"New questions, which the baseline lacks and --max-drop leaves out: {verdict.new:,}."
        )
    tables = [Table(title, header[:width], [row[:width] for row in rows], notes)]
    if verdict.broken:
        tables.append(change_table("Broken", verdict.broken, ["baseline", "now"], _BROKEN_SHOWN))
    return tables


def junit(verdict: Verdict) -> bytes:
    """One test case a condition, and one for missing and failed predictions."""
    cases = [
        (o.condition, o.passed, f"value {o.value:.4f}, margin {o.margin:+.4f}") for o in verdict.outcomes
    ]
    complete = verdict.missing <= verdict.allow_missing
    cases.append(
        (f"--allow-missing {verdict.allow_missing}", complete, f"missing or failed: {verdict.missing}")
    )
    return _suite(
        [(name, "system-out" if passed else "failure", detail) for name, passed, detail in cases],
        verdict.score.signature,
    )


def junit_error() -> bytes:
    """For a gate that could not be decided. The cause may quote a judgment, so it stays in the log."""
    return _suite([("gate", "error", "The gate could not be decided. The job's log has the cause.")])


def _suite(cases: list[tuple[str, str, str]], signature: str | None = None) -> bytes:
    """A case is its name, the element that says how it went, and that element's text."""
    tags = [tag for _, tag, _ in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="mrctools gate", skipped="0")
    if signature:
        SubElement(SubElement(suite, "properties"), "property", name="signature", value=signature)
    for name, tag, detail in cases:
        case = SubElement(suite, "testcase", classname="mrctools.gate", name=printable(name), time="0")
        SubElement(case, tag, {} if tag == "system-out" else {"message": detail}).text = detail
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
