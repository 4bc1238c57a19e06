"""LongBench's predictions, which hold their references and neither ids nor questions."""

from mrctools.formats.runs.layout import Layout

LONGBENCH = Layout(
    name="longbench",
    signs=("pred", "answers", "all_classes"),
    answer=("pred",),
    references=("answers",),
    others=("all_classes", "length", "context_length"),
    is_harness=True,
)
