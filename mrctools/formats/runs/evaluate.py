"""The predictions that Hugging Face evaluate's `squad` and `squad_v2` metrics take."""

from mrctools.formats.runs.layout import Layout

EVALUATE = Layout(
    name="evaluate",
    signs=("prediction_text",),
    answer=("prediction_text",),
    others=("no_answer_probability",),
)
