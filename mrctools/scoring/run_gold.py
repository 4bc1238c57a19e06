"""Gold from runs that hold their own references."""

from collections.abc import Sequence

from mrctools.errors import InputError, choose
from mrctools.formats.corpus import Corpus
from mrctools.formats.runs.run import Run
from mrctools.formats.table import columns_of
from mrctools.schema import Answer, AnswerType, Passage, Record
from mrctools.scoring.gold import Gold
from mrctools.scoring.rules import RULES

_NOT_KNOWN = "(not in the run)"


def gold_of_runs(runs: Sequence[Run], rules: str | None) -> Gold:
    """Every question that one of the runs has. The join checks that the others agree on it."""
    if rules is None:
        raise InputError(
            "--gold-field needs --rules, since a run does not say how it is scored. "
            f"Choose from: {', '.join(RULES)}."
        )
    no_answer = choose("rule set", rules, RULES).no_answer
    types: dict[str, AnswerType] = {"yes": "yes", "no": "no", "": "unanswerable"}
    types[no_answer.lower()] = "unanswerable"

    def reference(text: str) -> Answer:
        return Answer(types.get(text.strip().lower(), "span"), text or no_answer)

    records: dict[str, Record] = {}
    # Rows without ids may stand in another order in another run, which is then joined by its questions.
    for run in [runs[0], *(run for run in runs[1:] if run.has_ids or not run.questions)]:
        contexts = run.others.get(columns_of(run.others).get("context", ""), {})
        for id in run.answers:
            if id not in records or (records[id].answers is None and id in run.references):
                texts, context = run.references.get(id), contexts.get(id)
                records[id] = Record(
                    id=id,
                    dataset="run",
                    rules=rules,
                    question=run.questions.get(id, ""),
                    passages=[Passage("", [context])] if isinstance(context, str) else [],
                    answers=None if texts is None else list(map(reference, texts or [""])),
                )
    for id, record in records.items():
        if record.answers is None and (failed := [run for run in runs if run.answers.get(id, "") is None]):
            if any(run.answers.get(id) is not None for run in runs):
                raise failed[0].error(f"failed on {id!r}, and no run has its gold. Add the gold to that row.")
            # A failure scores 0 whatever the reference was, and must stay in the denominator.
            record.answers = [Answer("span", _NOT_KNOWN)]
    corpus = Corpus(list(records.values()))
    corpus.name = runs[0].name if len(runs) == 1 else "the runs' own gold"
    gold = Gold(corpus)
    gold.is_from_runs = True
    return gold
