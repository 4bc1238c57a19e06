"""How well the annotators agree."""

from mrctools.errors import InputError
from mrctools.formats.corpus import Data
from mrctools.scoring.gold import Gold, as_gold
from mrctools.scoring.intervals import level_of
from mrctools.scoring.per_question import ScoredRun
from mrctools.scoring.score import Score


def human(
    gold: Data | Gold,
    *,
    rules: str | None = None,
    confidence: float = 95,
    format: str | None = None,
    encoding: str | None = None,
) -> Score:
    """The annotators' agreement: each reference scored against the others."""
    whole = as_gold(gold, rules, format, encoding)
    several = whole.only({question.id for question in whole.questions if len(question.references or ()) > 1})
    if not several.questions:
        raise InputError(f"{whole.name}: has one reference a question, so there is no agreement to measure.")
    result = Score([_score_annotators(several)], several, level_of(confidence), ["human"])
    if len(several.ids) < len(whole.ids):
        result.warnings.append(
            f"Only the questions with several references count: {len(several.ids):,} of {len(whole.ids):,}."
        )
    return result


def _score_annotators(gold: Gold) -> ScoredRun:
    """Each reference against the best of the others, averaged. Every question must have several."""
    by_rules = {rules.name: rules for rules in gold.rule_sets}
    rows: list[dict[str, float]] = []
    for question in gold.questions:
        texts = question.references or []
        rests = [texts[:i] + texts[i + 1 :] for i in range(len(texts))]
        columns = by_rules[question.rules].agreement(rests, texts)
        rows.append({metric: sum(values) / len(texts) for metric, values in columns.items()})
    metrics = {metric: None for row in rows for metric in row}
    answers: list[str | None] = [q.reference for q in gold.questions]
    return ScoredRun("annotators", answers, None, {m: [row.get(m) for row in rows] for m in metrics})
