"""A gate's verdict as tables and as JUnit XML."""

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
    tables = [Table(title, header[:width], [row[:width] for row in rows], notes)]
    if verdict.broken:
        tables.append(change_table("Broken", verdict.broken, ["baseline", "now"], _BROKEN_SHOWN))
    return tables


def junit(verdict: Verdict) -> bytes:
    """One test case a condition, and one for missing predictions."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    cases = [
        (o.condition, o.passed, f"value {o.value:.4f}, margin {o.margin:+.4f}") for o in verdict.outcomes
    ]
    complete = verdict.missing <= verdict.allow_missing
    cases.append(
        (f"--allow-missing {verdict.allow_missing}", complete, f"missing predictions: {verdict.missing}")
    )
    counts = {
        "tests": str(len(cases)),
        "failures": str(sum(not passed for _, passed, _ in cases)),
        "errors": "0",
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="mrctools gate", skipped="0")
    SubElement(SubElement(suite, "properties"), "property", name="signature", value=verdict.score.signature)
    for name, passed, detail in cases:
        case = SubElement(suite, "testcase", classname="mrctools.gate", name=printable(name), time="0")
        (
            SubElement(case, "system-out") if passed else SubElement(case, "failure", message=detail)
        ).text = detail
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
