"""LLaMA-Factory's generated_predictions.jsonl."""

from mrctools.formats.runs.layout import Layout

LLAMA_FACTORY = Layout(
    name="llama-factory",
    signs=("predict", "label"),
    answer=("predict",),
    prompt=("prompt",),
    references=("label",),
    is_harness=True,
)
