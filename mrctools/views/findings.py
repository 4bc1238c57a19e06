"""What `check` found, as a table."""

from mrctools.errors import counted
from mrctools.prepare.check import Check
from mrctools.views.table import Cell, Table


def check_tables(result: Check) -> list[Table]:
    rows: list[list[Cell]] = [
        [
            f.severity,
            f.code,
            f.count,
            f.file + (f" (and {f.other})" if f.other else ""),
            ", ".join(f.examples),
        ]
        for f in result.findings
    ]
    errors = sum(finding.severity == "error" for finding in result.findings)
    questions = counted(sum(file.questions for file in result.files), "question")
    title = f"Checked {questions} in {counted(len(result.files), 'file')}: "
    title += f"{counted(errors, 'error')}, {counted(len(rows) - errors, 'warning')}"
    notes = list(dict.fromkeys(f"{f.code}: {f.what}. {f.remedy}" for f in result.findings))
    notes += [f"{f.file}: {cell}" for f in result.findings for cell in f.cells]
    if len(result.files) > 1 and not any(finding.other for finding in result.findings):
        notes.append("No context is shared, or nearly shared, between the files.")
    return [Table(title, ["level", "code", "count", "file", "example ids"], rows, notes)]
