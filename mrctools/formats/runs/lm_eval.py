"""What lm-evaluation-harness writes with --log_samples."""

from mrctools.formats.runs.layout import Layout, LayoutError
from mrctools.formats.runs.paths import value_at
from mrctools.formats.runs.run import Row


def _prepare(row: Row) -> None:
    # A request to generate has settings as its second argument. One for a likelihood has text there.
    for path in ("arguments.gen_args_0.arg_1", "arguments.0.1"):
        if isinstance(value_at(row, path), str):
            raise LayoutError(
                "holds the likelihoods of choices, not generated answers. "
                "Run the task with output_type generate_until."
            )
    # Each of the task's metrics is a further field.
    names = row.get("metrics")
    for name in names if isinstance(names, list) else ():
        if isinstance(name, str) and not isinstance(row.get(name), str):
            row.pop(name, None)


LM_EVAL = Layout(
    name="lm-evaluation-harness",
    signs=("doc_id", "filtered_resps"),
    answer=("filtered_resps.0",),
    position="doc_id",
    prompt=("arguments.gen_args_0.arg_0", "arguments.0.0"),
    references=("target",),
    item=("doc",),
    others=("doc", "arguments", "resps", "filtered_resps", "filter", "metrics", "*_hash"),
    is_harness=True,
    repeats="Each `filter` of the task writes a row. Keep the rows of one filter.",
    prepare=_prepare,
)
