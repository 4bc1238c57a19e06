"""OpenCompass's predictions: an object by position, or JSON Lines while it runs. `refr` is LawBench's."""

from mrctools.formats.lawbench import reference_of
from mrctools.formats.runs.layout import Layout

OPENCOMPASS = Layout(
    name="opencompass",
    signs=("origin_prompt", "prediction"),
    answer=("prediction",),
    position="idx",
    prompt=("origin_prompt",),
    references=("gold", "refr"),
    others=("res_length", "all_input_length"),
    is_harness=True,
    reference_text=reference_of,
)
