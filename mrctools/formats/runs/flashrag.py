"""FlashRAG's intermediate_data.json."""

from mrctools.formats.runs.layout import Layout
from mrctools.formats.runs.run import Row

_STEPS = (
    *("prompt", "*_iter_*", "*_iter[0-9]*", "metric_score", "retrieval_result", "retrieval_flag"),
    *("refine_result", "judge_result", "critic_result", "intermediate_result", "reasoning_chain"),
    *("candidates", "all_summary", "val_scores", "ranking_scores", "doc_scores", "doc_triples", "paths"),
)
_TITLES = "retrieved titles"


def _prepare(row: Row) -> None:
    output = row.get("output")
    documents = output.get("retrieval_result") if isinstance(output, dict) else None
    if isinstance(documents, list) and all(isinstance(document, dict) for document in documents):
        # In its corpora a document's first line is its title.
        row[_TITLES] = [str(d.get("title", d.get("contents", ""))).partition("\n")[0] for d in documents]


FLASHRAG = Layout(
    name="flashrag",
    signs=("golden_answers", "output.pred"),
    answer=("output.pred",),
    question=("question",),
    references=("golden_answers",),
    retrieved=(_TITLES,),
    others=("metadata", "choices", *(f"output.{step}" for step in _STEPS)),
    is_harness=True,
    prepare=_prepare,
)
