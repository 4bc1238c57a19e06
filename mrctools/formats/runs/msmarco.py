"""MS MARCO's candidate files."""

from mrctools.formats.runs.layout import Layout

MSMARCO = Layout(
    name="msmarco",
    signs=("query_id", "answers"),
    id=("query_id",),
    answer=("answers",),
    question=("query", "query_text"),
    others=("query_type",),
)
