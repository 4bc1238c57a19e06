"""The report of the annotators' agreement."""

from mrctools.scoring.agreement import Agreement
from mrctools.views.report import entries
from mrctools.views.report.model import Page, ReportTable, Row, tally
from mrctools.views.report.outcomes import filter_of, slice_filters
from mrctools.views.report.paths import without_paths
from mrctools.views.report.score_page import metric_table, slice_tables
from mrctools.views.scores import notes_of, title_of

_LEVELS = {"types": "differ in type", "texts": "differ in text", "agreed": "agree"}


def agreement_page(result: Agreement, passages: bool) -> Page:
    annotated = result.annotated
    levels = filter_of("agreement", "the answers", ([question.agreement] for question in annotated), _LEVELS)
    filters = [levels, *slice_filters(result)]
    rows: list[Row] = [[o.label, tally(len(o.questions), {levels.key: o.value})] for o in levels.options]
    counts = ReportTable("agreement", "Agreement", ["the answers", "questions"], rows, "half")
    tables = [metric_table(result), counts, *slice_tables(result, filters)]
    page = Page(
        title_of(result), result.warnings, list(notes_of(result)), tables, filters, names_on_marks=True
    )
    lines = (
        (question.record, [entries.reference_line(answer, name) for name, answer in question.answers.items()])
        for question in annotated
    )
    entries.add_entries(page, lines, passages)
    for entry, question in zip(page.questions, annotated, strict=True):
        entry.tag = "" if question.agreement == "agreed" else _LEVELS[question.agreement]
    return without_paths(page, [result])
