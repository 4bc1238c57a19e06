"""What lm-evaluation-harness writes with --log_samples."""

from mrctools.formats.runs.layout import Layout, LayoutError
from mrctools.formats.runs.paths import column, value_at
from mrctools.formats.runs.run import Row

_ANSWER = "filtered_resps.0"


def _of_one_filter(rows: list[Row], path: str | None) -> list[Row]:
    """Each filter of a task writes a row for each question. The path `filter.NAME` chooses one."""
    by_path: dict[str, list[Row]] = {}
    for row in rows:
        by_path.setdefault(f"filter.{row.get('filter')}", []).append(row)
    if path and path in by_path:
        return [row | {path: value_at(row, _ANSWER)} for row in by_path[path]]
    first, *others = (column(own, path or _ANSWER) for own in by_path.values())
    if (path or "").startswith("filter.") or any(answers != first for answers in others):
        choices = " or ".join(f"--answer-field {each}" for each in list(by_path)[:8])
        raise LayoutError(f"has a row for each filter of the task. Choose one: {choices}.")
    return rows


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
    answer=(_ANSWER,),
    position="doc_id",
    prompt=("arguments.gen_args_0.arg_0", "arguments.0.0"),
    references=("target",),
    item=("doc",),
    others=("doc", "arguments", "resps", "filtered_resps", "filter", "metrics", "*_hash"),
    is_harness=True,
    select=_of_one_filter,
    prepare=_prepare,
)
