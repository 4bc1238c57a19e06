"""Joining a run's rows to the gold's questions, and refusing a join that the run itself contradicts."""

from collections.abc import Mapping, Sequence
from typing import Any

from mrctools.errors import InputError
from mrctools.formats.base import Question, sample_of
from mrctools.formats.runs.further_fields import listing
from mrctools.formats.runs.layout import texts_in
from mrctools.formats.runs.run import Run
from mrctools.formats.runs.values import shown
from mrctools.schema import CLOSED_TYPES
from mrctools.scoring.gold import ENDING, Gold
from mrctools.text.answers import SPECIAL_ANSWERS
from mrctools.text.replies import parse_reply
from mrctools.text.words import letters

_OPENING = 40
_FEWEST_DISTINCT = 5


def join(run: Run, gold: Gold) -> Run:
    """The run under the gold's ids."""
    by_id = run.has_ids and (not run.counts_rows or gold.is_numbered)
    if by_id:
        _refuse_unpooled_ids(run, gold)
    shares_ids = by_id and any(
        not keyed.keys().isdisjoint(gold.ids) for keyed in (run.answers, run.evidence or {})
    )
    if by_id and not shares_ids and not gold.by_id.keys().isdisjoint(run.outer_keys.values()):
        run = run.renamed(run.outer_keys)
    elif not shares_ids and not _is_in_step(run, gold):
        run = _by_question(run, gold)
    _check_questions(run, gold)
    _check_references(run, gold)
    _refuse_further_fields(run, gold)
    return run


def _is_in_step(run: Run, gold: Gold) -> bool:
    """Runs that hold their gold and have no ids are joined by position, unless their questions differ."""
    asked = ((gold.by_id.get(key), text) for key, text in run.questions.items())
    return gold.is_from_runs and not run.has_ids and all(q and q.text == text for q, text in asked)


def _refuse_unpooled_ids(run: Run, gold: Gold) -> None:
    if len(gold.corpus.sources) == 1 and not run.answers.keys().isdisjoint(gold.ids):
        return
    extra = run.answers.keys() - gold.by_id.keys()
    if extra and (len(extra) == len(run.answers) or len(gold.corpus.sources) > 1):
        for question in gold.questions:
            if question.source_id in extra:
                stem = question.id.removesuffix(f"/{question.source_id}")
                raise run.error(
                    f"its ids are those from before {gold.name} was pooled, such as {question.source_id!r} "
                    f"for {question.id!r}. Score against the original file ({stem}), or predict on the "
                    "pooled one."
                )


def _text_fields(run: Run) -> dict[str, dict[str, str]]:
    return {path: values for path, values in run.others.items() if set(map(type, values.values())) == {str}}


def _mostly_among(texts: Mapping[str, str], known: Mapping[str, Any]) -> bool:
    sample = sample_of(list(texts.values()), 50)
    return 2 * sum(letters(text) in known for text in sample) > len(sample)


def _question_fields(run: Run, gold: Gold) -> list[dict[str, str]]:
    """The layout's own, and any whose values are the gold's questions, whatever its name."""
    found = [texts for texts in _text_fields(run).values() if _mostly_among(texts, gold.by_text)]
    return [run.questions, *found] if run.questions else found


def _prompt_fields(run: Run, gold: Gold) -> list[dict[str, str]]:
    """The fields of any name and shape that hold one of the gold's questions among other text."""
    found = []
    for values in run.others.values():
        sample = [letters("".join(texts_in(value))) for value in sample_of(list(values.values()), 20)]
        if sum(map(len, sample)) <= 2 * ENDING * len(sample) or all(text in gold.by_text for text in sample):
            continue
        if 2 * sum(bool(_in_prompt(text, gold)) for text in sample) > len(sample):
            found.append({key: "\n".join(texts_in(value)) for key, value in values.items()})
    return found


def _by_question(run: Run, gold: Gold) -> Run:
    asked = next((texts for texts in _question_fields(run, gold) if _mostly_among(texts, gold.by_text)), None)
    texts = asked or run.prompts or run.questions or next(iter(_prompt_fields(run, gold)), None)
    if not texts:
        raise _nothing_to_join_by(run, gold)
    ids: dict[str, str] = {}
    taken: dict[str, str] = {}
    for key in run.answers:
        text = letters(texts.get(key, ""))
        found = gold.by_text.get(text, []) if asked else _in_prompt(text, gold)
        if len(found) > 1:
            found = _narrowed(found, run, key)
        if len(found) != 1:
            matches = " and ".join(f"{question.id!r}" for question in found[:3]) or "none"
            raise run.error(
                f"its rows are joined to {gold.name} by the question's text, and {_row(run, key)} "
                f"({shown(texts.get(key, '')[-38:])}) matches {'several: ' * bool(found)}{matches}. "
                "Check that the two belong together, or give each row the gold's id."
            )
        id = ids[key] = found[0].id
        if taken.setdefault(id, key) != key:
            raise run.error(
                f"{_row(run, taken[id])} and {_row(run, key)} both answer question {id!r}. Keep one."
            )
    run = run.renamed(ids)
    cause = "its ids are not the gold's" if run.has_ids else "it has no ids"
    run.warnings = [*run.warnings, f"{cause}, so its rows were joined to the questions by their text."]
    run.has_ids = run.joined_by_text = True
    return run


def _row(run: Run, key: str) -> str:
    return f"id {key!r}" if run.has_ids else f"record {int(key) + 1:,}"


def _nothing_to_join_by(run: Run, gold: Gold) -> InputError:
    if run.references and not run.has_ids:
        return run.error(
            "has neither ids nor questions, but holds its own gold. Leave out GOLD, and give --gold-field "
            "and --rules."
        )
    if not run.has_ids:
        fields = f" Its other fields are: {listing(run.others.items())}." * bool(run.others)
        return run.error(
            f"has no ids, and none of {gold.name}'s questions. Name the id with --id-field.{fields}"
        )
    return run.error(
        f"has no id in common with {gold.name}: it has {min(run.answers or run.evidence or ())!r}, and the "
        f"gold {gold.ids[0]!r}. Check that the two belong together."
    )


def _in_prompt(prompt: str, gold: Gold) -> list[Question]:
    held: list[str] = []
    for size, endings in gold.by_ending.items():
        for ending in endings.keys() & {prompt[start : start + size] for start in range(len(prompt))}:
            held += [text for text in endings[ending] if text in prompt]
    # `谁借款` also stands inside `向谁借款`.
    whole = sorted(text for text in held if not any(text in other != text for other in held))
    found = [question for text in whole for question in gold.by_text[text]]
    if len(whole) > 1 and len(read := [q for q in found if _has_context(prompt, q)]) > 0:
        found = read
    return found


def _has_context(text: str, question: Question) -> bool:
    context = letters(question.context_text())
    return bool(context) and context in text


def _narrowed(found: list[Question], run: Run, key: str) -> list[Question]:
    """One question is often asked of several judgments. The row's own copy of the judgment tells which."""
    row = [run.prompts.get(key), run.questions.get(key), *(values.get(key) for values in run.others.values())]
    text = letters("".join(texts_in(row)))
    return [question for question in found if _has_context(text, question)] or found


def _mismatch(run: Run, gold: Gold, id: str, what: str, theirs: object, ours: object) -> InputError:
    return run.error(
        f"does not belong to {gold.name}: for question {id!r} its {what} is {shown(theirs)}, and the gold's "
        f"is {shown(ours)}. Check that the run was made on this gold, with these ids."
    )


def _check_questions(run: Run, gold: Gold) -> None:
    fields = _question_fields(run, gold)
    for texts in fields:
        for id, text in texts.items():
            question = gold.by_id.get(id)
            if question and text != question.text and letters(text) != letters(question.text):
                is_prompt = len(text) > len(question.text) + _OPENING and _is_asked(text, question)
                if not is_prompt and question.text.strip():
                    raise _mismatch(run, gold, id, "question", text, question.text)
    for id, prompt in run.prompts.items():
        if (question := gold.by_id.get(id)) and not _is_asked(prompt, question):
            raise _mismatch(run, gold, id, "prompt's end", prompt[-36:], question.text)
    # With a question of its own, a row's other text may be retrieved passages that hold anything.
    for prompts in () if fields or run.prompts else _prompt_fields(run, gold):
        for id, prompt in prompts.items():
            question = gold.by_id.get(id)
            if question and not _is_asked(prompt, question) and _in_prompt(letters(prompt), gold):
                raise _mismatch(run, gold, id, "prompt's end", prompt[-36:], question.text)
    run.is_checked = bool(fields or run.prompts)


def _is_asked(prompt: str, question: Question) -> bool:
    """A harness may cut a long prompt short, and the question with it."""
    if question.text in prompt or letters(question.text) in (prompt := letters(prompt)):
        return True
    context = letters(question.context_text())
    return len(context) > _OPENING and context[:_OPENING] in prompt and context[-_OPENING:] not in prompt


def _agrees(texts: Sequence[str], question: Question) -> bool:
    ours = question.references or []
    if any(text in ours for text in texts):
        return True
    given = [*texts, "".join(texts), *(parse_reply(text).answer or "" for text in texts if text.strip())]
    kinds = {(SPECIAL_ANSWERS | {"1": "yes", "0": "no"}).get(text.strip().lower()) for text in given}
    own_kinds = {question.type, *(SPECIAL_ANSWERS.get(text.lower()) for text in ours)}
    plain = {letters(text) for text in given}
    return bool(plain & set(map(letters, [*ours, "".join(ours)])) or kinds & own_kinds & set(CLOSED_TYPES))


def _check_references(run: Run, gold: Gold) -> None:
    for id, own in run.references.items():
        question = gold.by_id.get(id)
        if question and question.references and not _agrees(own, question):
            raise _mismatch(run, gold, id, "reference", own[0] if own else "", question.reference)
    # A field of any name holds the gold if each value is some question's reference. Another system's
    # answers are never that, unless there are few to choose from.
    fields = {path: texts for path, texts in _text_fields(run).items() if path not in run.suspects}
    known = {text for question in gold.questions for text in question.references or ()} if fields else set()
    for texts in fields.values():
        if len(distinct := set(texts.values())) >= _FEWEST_DISTINCT and distinct <= known:
            asked = [gold.by_id[id] for id in texts if id in gold.by_id and gold.by_id[id].references]
            wrong = [question for question in asked if not _agrees([texts[question.id]], question)]
            if 2 * len(wrong) > len(asked):
                raise _mismatch(run, gold, wrong[0].id, "reference", texts[wrong[0].id], wrong[0].reference)


def _repeats(value: object, question: Question) -> str | None:
    """`question` or `context`, if the value is the gold's own."""
    text = letters("".join(texts_in(value)))
    if text == letters(question.text):
        return "question" if text or value == question.text else None
    if isinstance(question.context, str) or question.decode is None:
        return "context" if text and text == letters(question.context_text()) else None
    passages = question.decode(question.context)
    titles, bodies = [p.title for p in passages], [p.text for p in passages]
    forms = (bodies, titles + bodies, [part for pair in zip(titles, bodies, strict=True) for part in pair])
    return "context" if text and any(text == letters("".join(form)) for form in forms) else None


def _refuse_further_fields(run: Run, gold: Gold) -> None:
    suspects, has_context = [], False
    for path in run.suspects:
        pairs = ((value, gold.by_id.get(id)) for id, value in run.others[path].items())
        kinds = set()
        for value, question in pairs:
            if question:
                kinds.add(kind := _repeats(value, question))
                if kind is None:
                    break
        has_context |= "context" in kinds
        suspects += [(path, run.others[path])] * (None in kinds or not kinds)
    if suspects:
        raise run.error(
            f"has further fields that could hold the answer: {listing(suspects)}. Name the field that holds "
            "the predicted answer with --answer-field, and any predicted evidence with --evidence-field."
        )
    asked = (question for question in gold.questions if question.id in run.answers)
    if has_context and all(_agrees([run.answers[question.id] or ""], question) for question in asked):
        raise run.error(
            "has the gold's own contexts and answers, so it looks like gold, not predictions. Are the "
            "arguments swapped? If these are predictions, name their field with --answer-field."
        )
