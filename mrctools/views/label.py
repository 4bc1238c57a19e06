"""Where each question's evidence came from, as a table."""

from mrctools.errors import counted
from mrctools.prepare.label import Labelling
from mrctools.views.table import Cell, Table


def tables(result: Labelling) -> list[Table]:
    counts = {
        "derived": result.derived,
        "  with the span moved": result.moved,
        "  model-labelled": result.model_labelled,
        "none: unanswerable": result.unanswerable,
        "kept as it was": result.kept,
        "not known: no span": result.not_known,
    }
    rows: list[list[Cell]] = [[name, n, 100 * n / result.questions] for name, n in counts.items() if n]
    title = f"{counted(result.questions, 'question')}, by the method {result.method}"
    return [Table(title, ["Evidence", "Questions", "%"], rows)]
