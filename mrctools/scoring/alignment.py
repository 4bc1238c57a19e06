"""From files to scored runs: what `score`, `compare`, `gate` and `leaderboard` share."""

import gc
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TypedDict

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh32_hexdigest

from mrctools.errors import InputError, counted
from mrctools.formats.corpus import Data
from mrctools.formats.registry import FORMATS
from mrctools.formats.runs.reading import read_run, runs_in
from mrctools.formats.runs.run import RECORDS, Fields, Run
from mrctools.formats.runs.values import shown
from mrctools.parallel import map_halves
from mrctools.scoring.citations import resolve_citations
from mrctools.scoring.doubts import doubts
from mrctools.scoring.gold import Gold, as_gold
from mrctools.scoring.joining import join
from mrctools.scoring.per_question import ScoredRun, score_run
from mrctools.scoring.run_gold import gold_of_runs
from mrctools.scoring.sentence_numbers import refuse_other_numbering
from mrctools.text.replies import parse_reply

_FEWEST_TO_JUDGE = 5
_MANY = 4
_WORTH_A_CORE = 10_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Scoring makes millions of small objects and no cycles, and the collector would search them all."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that say how runs and gold are read."""

    id_field: str | None
    answer_field: str | None
    evidence_field: str | None
    gold_field: str | None
    answer_pattern: str | None
    format: str | None
    encoding: str | None


class Scorer(Struct, frozen=True, kw_only=True):
    rules: str | None = None
    clean: bool = False
    only_predicted: bool = False
    id_field: str | None = None
    answer_field: str | None = None
    evidence_field: str | None = None
    gold_field: str | None = None
    answer_pattern: str | None = None
    format: str | None = None
    encoding: str | None = None

    @property
    def cleans(self) -> bool:
        return self.clean or self.answer_pattern is not None

    @property
    def flags(self) -> list[str]:
        """The settings that a comparable score must share."""
        pattern = (self.answer_pattern or "").encode(errors="replace")
        flags = ["clean"] * self.cleans + [f"answer-pattern:{xxh32_hexdigest(pattern)}"] * bool(pattern)
        return flags + ["only-predicted"] * self.only_predicted

    def read(self, gold: Data | Gold | None, *systems: object) -> tuple[Gold, list[list[Run]]]:
        """The gold, and each system's runs under its ids."""
        if (gold is None) == (self.gold_field is None):
            raise InputError("Give either GOLD, or --gold-field for runs that hold their own gold.")
        fields = Fields(
            id=self.id_field, answer=self.answer_field, evidence=self.evidence_field, gold=self.gold_field
        )
        whole = None if gold is None else as_gold(gold, self.rules, self.format, self.encoding)
        if whole and not whole.derives:
            _ = whole.questions  # Before the runs, so that the two never peak in memory together.
        seeds = [runs_in(given, fields) for given in systems]
        inputs = [one for system in seeds for one in system]
        # A pipe can be read only once, and a fault on the other core is met again on this one.
        are_files = all(isinstance(one, str | os.PathLike) and os.path.isfile(one) for one in inputs)
        runs = map_halves(
            lambda one: read_run(one, fields, self.encoding), inputs, Run, are_files and len(inputs) >= _MANY
        )
        whole = whole or gold_of_runs(runs, self.rules)
        if any(run.evidence or run.citations for run in runs):
            whole = whole.with_evidence()
        aligned = iter([_aligned(run, whole) for run in runs])
        return whole, [list(islice(aligned, len(system))) for system in seeds]

    def score(
        self, runs: Sequence[Run], whole: Gold, part: Gold | None = None
    ) -> tuple[Gold, list[ScoredRun]]:
        """The gold that is scored, and each run scored against it."""
        gold = part or (_predicted_part(runs, whole) if self.only_predicted else whole)

        def score_one(raw: Run) -> ScoredRun:
            run = self._cleaned(raw) if self.cleans else raw
            scored = score_run(run, gold)
            scored.extra = _count_extra(run, scored, whole)
            scored.raw_answers = list(map(raw.answers.get, gold.ids)) if self.cleans else None
            scored.warnings += [f"{run.name}: {doubt}" for doubt in doubts(scored, run, gold, self.cleans)]
            return scored

        pays = len(runs) >= _MANY and len(runs) * len(gold.ids) > _WORTH_A_CORE
        if pays:
            _ = gold.slices, gold.passage_recall  # Once, and not on each core.
        results = map_halves(score_one, runs, ScoredRun, pays)
        for scored in results if any(each.has_evidence for each in results) else ():
            if not scored.has_evidence:
                scored.warnings.append(
                    f"{scored.name}: holds no evidence, unlike the others, so those scores are null."
                )
        return gold, results

    def _cleaned(self, run: Run) -> Run:
        """No longer in an official layout, so yes, no and no answer get the gold's spelling."""
        try:
            pattern = re.compile(self.answer_pattern) if self.answer_pattern else None
        except (re.error, RecursionError, OverflowError) as error:
            raise InputError(f"--answer-pattern is not a regular expression ({error}). Correct it.") from None
        replies = {text: parse_reply(text, pattern) for text in set(run.answers.values()) if text is not None}
        answers = {
            id: text if text is None or id in run.parsed else replies[text].answer
            for id, text in run.answers.items()
        }
        warnings = list(run.warnings)
        if unmatched := sum(not replies[text].matched for text in run.answers.values() if text):
            warnings.append(
                f"--answer-pattern does not match {counted(unmatched, 'answer')}, "
                "which got the rules of --clean."
            )
        layout = run.layout if run.layout == RECORDS else "cleaned"
        return replace(
            run, layout=layout, answers=answers, warnings=warnings, parsed=dict.fromkeys(answers, True)
        )


def _count_extra(run: Run, scored: ScoredRun, gold: Gold) -> int:
    """The ids that the gold lacks. There are none to look for where every prediction was scored."""
    given = len(run.answers) + len(run.evidence or ())
    if given == sum(len(values) - values.count(None) for values in (scored.answers, scored.evidence or [])):
        return 0
    return len((run.answers.keys() | (run.evidence or ())) - gold.by_id.keys())


def _aligned(run: Run, gold: Gold) -> Run:
    with suppress(OSError):
        if run.layout != RECORDS and any(
            run.path and os.path.samefile(run.path, p) for p in gold.corpus.paths
        ):
            raise run.error(
                "is the gold too. If one field holds the gold, leave out GOLD and give --gold-field."
            )
    run = join(run, gold)
    _refuse_candidates(run, gold)
    refuse_other_numbering(run, gold)
    resolve_citations(run, gold)
    _refuse_copied_evidence(run, gold)
    return run


def _refuse_candidates(run: Run, gold: Gold) -> None:
    """A list is the spans of one answer only where the gold has such answers."""
    for id, texts in run.lists.items():
        question = gold.by_id.get(id)
        format = FORMATS.get(question.dataset) if question else None
        if question and not question.pieces and not (format and (format.joins_spans or format.separator)):
            raise run.error(
                f"the answer for id {id!r} is a list, {shown(texts)}, and the gold's are single texts. "
                "If these are candidates, name the best with a path, such as --answer-field answer.0."
            )


def _refuse_copied_evidence(run: Run, gold: Gold) -> None:
    if not run.shared_field or not run.evidence:
        return
    asked = [question for question in gold.questions if question.facts and question.id in run.evidence]
    if (
        len(asked) >= _FEWEST_TO_JUDGE
        and all(run.evidence[question.id] == question.facts for question in asked)
        and not all(run.answers.get(question.id) in (question.references or ()) for question in asked)
    ):
        raise run.error(
            f"its {run.shared_field} equal the gold's on every question, so they look copied. To score the "
            "answers alone, name their field with --answer-field; to score these too, add --evidence-field."
        )


def _predicted_part(runs: Sequence[Run], gold: Gold) -> Gold:
    part = gold.only(set(gold.ids).intersection(*(run.answers for run in runs)))
    if not part.questions:
        raise InputError(
            f"No question of {gold.name} has an answer in every prediction file. Drop --only-predicted."
        )
    part.warnings = [
        *part.warnings,
        f"Scored only the predicted questions: {len(part.ids):,} of {len(gold.ids):,}.",
    ]
    return part
