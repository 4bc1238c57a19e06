"""The report of two systems side by side."""

from collections.abc import Sequence

from mrctools.scoring.compare import Comparison, Difference
from mrctools.views.comparison import comparison_tables, p_figure
from mrctools.views.report import entries
from mrctools.views.report.model import Filter, Page, ReportCell, ReportTable, Row, figure, tally
from mrctools.views.report.outcomes import Outcomes, filter_of, rule_note, slice_filters, slices_in
from mrctools.views.report.paths import without_paths
from mrctools.views.report.score_page import error_table
from mrctools.views.scores import marked

_CHANGES = {
    "fixed": "fixed: only b is right",
    "broken": "broken: only a is right",
    "other": "another change of answer",
    "same": "the same answer",
}


def comparison_page(result: Comparison, passages: bool) -> Page:
    records = entries.records_of(result.a.gold)
    a, b = sides = [Outcomes(result.a, records, "a"), Outcomes(result.b, records, "b")]
    moved = {change.id: "fixed" for change in result.fixed} | {
        change.id: "broken" for change in result.broken
    }
    changes = [
        [moved.get(record.id, "same" if of_a == of_b else "other")]
        for record, of_a, of_b in zip(records, a.run.answers, b.run.answers, strict=True)
    ]
    change = filter_of("change", "from a to b", changes, _CHANGES)
    errors = {side.name: side.error_filter(f"error_{side.name}", f"error of {side.name}") for side in sides}
    filters = [change, *errors.values(), *slice_filters(result.a)]
    tables = [
        _metric_table(result),
        _change_table(change),
        error_table(errors),
        *_slice_tables(result, filters),
    ]
    (printed,) = comparison_tables(result, one_table=True)
    files, *notes = [*printed.notes, *entries.evidence_note(records)]
    if len(result.a.runs) + len(result.b.runs) > 2:
        notes.append("Fixed and broken go by the mean over seeds. The answers shown are each first seed's.")
    page = Page(printed.title, result.warnings, notes, tables, filters, names_on_marks=True, subtitle=files)
    lines = (
        (
            r,
            [
                *entries.gold_lines(r, passages),
                *(entries.predicted_line(side, at, r, passages) for side in sides),
            ],
        )
        for at, r in enumerate(records)
    )
    entries.add_entries(page, lines, passages)
    for entry in page.questions:
        entry.tag = moved.get(entry.id, "")
    page.legend = list(entries.legend_of(page, records))
    return without_paths(page, [result.a, result.b])


def _difference_rows(starts: Sequence[Row], changes: Sequence[Difference]) -> list[Row]:
    """On one scale, with no difference in the middle."""
    reach = max([1.0, *(abs(end) for c in changes for end in c.interval or [c.difference or 0])])
    return [
        [
            *start,
            figure(change.a),
            figure(change.b),
            figure(change.difference, change.interval, (-reach, reach)),
            ReportCell(p.text, change.p) if (p := p_figure(change.p)) else "-",
        ]
        for start, change in zip(starts, changes, strict=True)
    ]


def _metric_table(result: Comparison) -> ReportTable:
    known = {metric: c for metric, c in result.metrics.items() if (c.a, c.b) != (None, None)}
    rows = _difference_rows([[marked(result.a, metric)] for metric in known], list(known.values()))
    return ReportTable("metrics", "Scores", ["metric", "a", "b", "b minus a", "p"], rows, "chart")


def _change_table(change: Filter) -> ReportTable:
    rows: list[Row] = [[o.label, tally(len(o.questions), {change.key: o.value})] for o in change.options]
    return ReportTable("changes", "From a to b", ["change", "questions"], rows, "half")


def _slice_tables(result: Comparison, filters: Sequence[Filter]) -> list[ReportTable]:
    metric, starts, changes = result.a.headline, list[Row](), []
    for name, value, chosen in slices_in(filters):
        moved = result.on_slice(name, value)
        starts.append([ReportCell(f"{name}={value}", filters=chosen), tally(moved.questions)])
        changes.append(moved.change)
    header, rows = ["slice", "questions", "a", "b", "b minus a", "p"], _difference_rows(starts, changes)
    return [
        ReportTable(
            "slices", f"Slices, by {metric}", header, rows, "chart", rule_note(filters), sortable=True
        )
    ] * bool(rows)
