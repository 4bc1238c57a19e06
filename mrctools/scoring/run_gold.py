"""Gold from runs that hold their own references."""

from collections.abc import Sequence

from mrctools.errors import InputError, choose
from mrctools.formats.corpus import Corpus
from mrctools.formats.runs.run import Run
from mrctools.formats.table import columns_of
from mrctools.schema import Answer, AnswerType, Passage, Record
from mrctools.scoring.gold import Gold
from mrctools.scoring.rules import RULES


def gold_of_runs(runs: Sequence[Run], rules: str | None) -> Gold:
    """Every question that one of the runs has. The join checks that the others agree on it."""
    if rules is None:
        raise InputError(
            "--gold-field needs --rules, since a run does not say how it is scored. "
            f"Choose from: {', '.join(RULES)}."
        )
    no_answer = choose("rule set", rules, RULES).no_answer
    types: dict[str, AnswerType] = {"yes": "yes", "no": "no", "": "unanswerable", no_answer: "unanswerable"}
    records: dict[str, Record] = {}
    for run in runs:
        contexts = run.others.get(columns_of(run.others).get("context", ""), {})
        for id in run.answers:
            if id not in records:
                texts, context = run.references.get(id), contexts.get(id)
                records[id] = Record(
                    id=id,
                    dataset="run",
                    rules=rules,
                    question=run.questions.get(id, ""),
                    passages=[Passage("", [context])] if isinstance(context, str) else [],
                    answers=None
                    if texts is None
                    else [
                        Answer(types.get(t.strip().lower(), "span"), t or no_answer) for t in texts or [""]
                    ],
                )
    corpus = Corpus(list(records.values()))
    corpus.name = runs[0].name if len(runs) == 1 else "the runs' own gold"
    gold = Gold(corpus)
    gold.is_from_runs = True
    return gold
