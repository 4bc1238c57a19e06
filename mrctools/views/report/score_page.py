"""The report of one system."""

from collections import Counter
from collections.abc import Sequence

from mrctools.scoring.error_kinds import KINDS
from mrctools.scoring.score import Score
from mrctools.scoring.summary import Summary
from mrctools.views.report import entries
from mrctools.views.report.model import Filter, Page, ReportCell, ReportTable, Row, figure, tally
from mrctools.views.report.outcomes import Outcomes, rule_note, slice_filters, slices_in
from mrctools.views.report.paths import without_paths
from mrctools.views.scores import marked, notes_of, title_of


def score_page(score: Score, passages: bool) -> Page:
    records = entries.records_of(score.gold)
    outcomes = Outcomes(score, records, "predicted")
    errors, types = outcomes.error_filter("error", "kind of error"), outcomes.type_filters()
    filters = [errors, *types, *slice_filters(score)]
    tables = [metric_table(score), _type_table(outcomes, *types), error_table({"questions": errors})]
    tables += _confidence_tables(score)
    notes = [*notes_of(score), *entries.evidence_note(records)]
    if len(score.runs) > 1:
        notes.append(f"The errors and the questions are those of {score.runs[0].name}.")
    page = Page(title_of(score), score.warnings, notes, tables + slice_tables(score, filters), filters)
    lines = (
        (
            record,
            [*entries.gold_lines(record, passages), entries.predicted_line(outcomes, at, record, passages)],
        )
        for at, record in enumerate(records)
    )
    entries.add_entries(page, lines, passages)
    page.legend = list(entries.legend_of(page, records))
    return without_paths(page, [score])


def _plotted(summary: Summary, metric: str) -> ReportCell | str:
    return figure(summary.mean(metric), summary.interval(metric), (0, 100))


def metric_table(score: Score) -> ReportTable:
    rows: list[Row] = [
        [marked(score, metric), tally(score.count(metric)), _plotted(score, metric)]
        for metric in score.names
        if score.count(metric)
    ]
    header = ["metric", "questions", "score"]
    if raw := score.raw:
        header.insert(2, "before cleaning")
        for row, metric in zip(rows, filter(score.count, score.names), strict=True):
            row.insert(2, figure(raw.mean(metric)))
    return ReportTable("metrics", "Scores", header, rows, "chart")


def slice_tables(score: Score, filters: Sequence[Filter]) -> list[ReportTable]:
    """One table, or none if there are no slices."""
    metrics = score.headlines
    rows: list[Row] = [
        [
            ReportCell(f"{name}={value}", filters=chosen),
            tally(score.slices[name][value].questions),
            *(_plotted(score.slices[name][value], metric) for metric in metrics),
        ]
        for name, value, chosen in slices_in(filters)
    ]
    header = ["slice", "questions", *(marked(score, metric) for metric in metrics)]
    return [ReportTable("slices", "Slices", header, rows, note=rule_note(filters), sortable=True)] * bool(
        rows
    )


def error_table(systems: dict[str, Filter]) -> ReportTable:
    """A column for each system's filter of errors."""
    counts = [{option.value: len(option.questions) for option in menu.options} for menu in systems.values()]
    rows: list[Row] = [
        [
            text,
            *(
                tally(own.get(kind, 0), {menu.key: kind})
                for own, menu in zip(counts, systems.values(), strict=True)
            ),
        ]
        for kind, text in KINDS.items()
        if any(kind in own for own in counts)
    ]
    return ReportTable(
        "kinds", "Kinds of error", ["kind", *systems], rows, "half", "" if rows else "No errors."
    )


def _confidence_tables(score: Score) -> list[ReportTable]:
    if not (sure := score.calibration):
        return []
    rows: list[Row] = [
        [f"{sure.metric} on all questions", figure(score.mean(sure.metric))],
        [f"{sure.metric} on the surest four fifths", figure(sure.surest_four_fifths)],
        [f"{sure.metric} on the surest half", figure(sure.surest_half)],
        ["calibration error", figure(sure.calibration_error)],
    ]
    return [ReportTable("confidence", "By the system's confidence", ["figure", "value"], rows, "half")]


def _type_table(outcomes: Outcomes, gold: Filter, predicted: Filter) -> ReportTable:
    counts = Counter(outcomes.type_pairs)
    columns = [option.value for option in predicted.options]
    rows: list[Row] = [
        [row.value, *(tally(counts[row.value, c], {gold.key: row.value, predicted.key: c}) for c in columns)]
        for row in gold.options
    ]
    note = "Rows are the gold's type, and columns the prediction's."
    if any(
        pair[0] != q.type for pair, q in zip(outcomes.type_pairs, outcomes.score.gold.questions, strict=True)
    ):
        note += " Where references differ in type, a right answer counts under the one that it matches."
    return ReportTable("types", "Answer types", ["gold", *columns], rows, "half", note)
