"""DuReader's official predictions. Only the first answer counts."""

from mrctools.formats.runs.layout import Layout
from mrctools.formats.runs.run import Row


def _prepare(row: Row) -> None:
    if isinstance(row.get("answers"), list):
        row["answers"] = row["answers"][:1]


DUREADER = Layout(
    name="dureader",
    signs=("question_id", "answers"),
    id=("question_id",),
    answer=("answers",),
    others=("question_type", "yesno_answers", "entity_answers", "source"),
    prepare=_prepare,
)
