"""Rows as a run: by a known layout, or by the paths that the user named."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain, compress
from typing import Any

import msgspec

from mrctools.errors import InputError
from mrctools.formats.base import FactSet
from mrctools.formats.runs import values
from mrctools.formats.runs.failures import ERROR, without_failures
from mrctools.formats.runs.further_fields import fields_in, is_harmless, listing
from mrctools.formats.runs.layout import LayoutError, texts_in
from mrctools.formats.runs.own import OWN, SPAN_FIELDS
from mrctools.formats.runs.paths import ABSENT, column, is_given
from mrctools.formats.runs.registry import layout_of
from mrctools.formats.runs.run import Fields, Row, Run
from mrctools.formats.source import Source
from mrctools.formats.table import columns_of

SWAPPED = (
    "holds questions, not predictions. Are the arguments swapped? Predictions come first: PRED, then GOLD."
)


def repeated_id(source: Source, id: str) -> InputError:
    return source.error(f"the id {id!r} is there twice, with different predictions. Keep one.")


class RowReader:
    def __init__(self, source: Source, rows: list[Row], keys: list[str] | None, fields: Fields) -> None:
        """`keys` are what the rows stood under, if they stood in an object."""
        self._source, self._rows, self._fields = source, rows, fields
        self._layout = layout_of(rows, set(chain.from_iterable(rows)))
        if self._layout.select and keys is None:
            try:
                self._rows = rows = self._layout.select(rows, fields.answer)
            except LayoutError as error:
                raise source.error(str(error)) from None
        # A named answer is read from the rows as they are. The retrieved passages are still the layout's.
        if (prepare := self._layout.prepare) and (not fields.answer or self._layout.retrieved):
            self._each(prepare, rows)
        self._names = dict.fromkeys(chain.from_iterable(rows))
        self._known: list[str] = [*self._layout.others, ERROR]
        self._columns = columns_of(self._names)
        self._has_ids, self._counts_rows = True, False
        self._answer = self._answer_path()
        self._keys = self._identify(keys)
        self._outer_keys = dict(zip(self._keys, keys, strict=True)) if keys and keys != self._keys else {}
        self._raw_answers = self._written_answers()
        if len(set(self._keys)) < len(self._keys):
            self._drop_retried()

    def read(self) -> Run:
        layout, fields = self._layout, self._fields
        run = Run(self._source.name, layout.name, {}, path=self._source.path)
        run.outer_keys = self._outer_keys
        run.has_ids, run.counts_rows = self._has_ids, self._counts_rows
        self._read_answers(run)
        evidence = self._named(fields.evidence, "--evidence-field")
        usual = self._first_of(layout.evidence)
        if evidence := evidence or (None if fields.answer else usual):
            self._read_evidence(run, evidence)
            run.shared_field = usual if usual == "supporting_facts" and not fields.evidence else None
        try:
            run.confidence = self._optional(layout.confidence, "confidence", values.confidence_of)
        except InputError as error:
            if not fields.answer:
                raise
            run.warnings = [f"{str(error).removeprefix(f'{run.name}: ')} It is not scored."]
        run.retrieved = self._optional(layout.retrieved, "list of retrieved passages", values.titles_of)
        question = (*layout.question, *filter(None, [self._columns.get("question")]))
        run.questions = self._optional(question, "question", lambda value: " ".join(texts_in(value)))
        run.prompts = self._optional(layout.prompt, "prompt", lambda value: "\n".join(texts_in(value)))
        if layout.parses_replies and not fields.answer:
            run.parsed = dict.fromkeys([*(run.evidence or ()), *run.citations], True)
        self._read_references(run)
        self._note_others(run)
        return run

    def _each[T](self, work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        done: list[T] = []
        try:
            done.extend(map(work, items))
        except ValueError as error:
            raise self._source.error(f"{self._source.place(len(done))} {error}") from None
        return done

    def _has(self, path: str) -> bool:
        return path in self._names or (
            "." in path and any(value is not ABSENT for value in column(self._rows, path))
        )

    def _use(self, path: str) -> str:
        if self._source.sheet and (cell := self._source.sheet.reformatted.get(path)):
            raise self._source.error(
                f"cell {cell} holds a date or a formatted number, not the text that it shows. "
                "Retype it as text."
            )
        self._known.append(path)
        return path

    def _first_of(self, paths: Iterable[str]) -> str | None:
        # People type a sheet's header in any case.
        spelled = {name.strip().lower(): name for name in reversed(self._names)}
        found = (path if self._has(path) else spelled.get(path) for path in paths)
        path = next(filter(None, found), None)
        if path:
            self._known.append(path)
        return path

    def _all_fields(self) -> str:
        return listing(fields_in({str(number): row for number, row in enumerate(self._rows[:100])}, ()))

    def _named(self, path: str | None, option: str) -> str | None:
        if path and not self._has(path):
            raise self._source.error(
                f"no row has the field {path!r} that {option} names. Its fields are: {self._all_fields()}."
            )
        return path and self._use(path)

    def _answer_path(self) -> str:
        path = self._named(self._fields.answer, "--answer-field") or self._first_of(self._layout.answer)
        if path is None:
            if "paragraphs" in self._names and "question" not in self._names:
                raise self._source.error(SWAPPED)
            raise self._source.error(
                "is in no known layout. Name the field that holds the predicted answer with --answer-field. "
                f"Its fields are: {self._all_fields()}."
            )
        if path == self._fields.gold:
            raise self._source.error(
                f"{path!r} cannot be both the gold and the prediction. Name the predicted answer with "
                f"--answer-field. Its fields are: {self._all_fields()}."
            )
        return self._use(path)

    def _identify(self, keys: list[str] | None) -> list[str]:
        position = self._layout.position
        usual = (*self._layout.id, *filter(None, [self._columns.get("id")]))
        path = self._named(self._fields.id, "--id-field") or self._first_of(usual)
        if position:
            self._known.append(position)
            self._counts_rows = path is None
            path = path or self._first_of([position])
        if path:
            ids = column(self._rows, self._use(path))
            if self._source.sheet and all(id.endswith(".0") and id[:-2].isdecimal() for id in ids):
                ids = [id[:-2] for id in ids]  # pandas, after a column of integers once held a blank.
            return ids if set(map(type, ids)) == {str} and all(ids) else self._each(values.id_of, ids)
        self._has_ids = keys is not None
        return keys or list(map(str, range(len(self._rows))))

    def _keyed[T](self, items: list[T]) -> dict[str, T]:
        keyed = dict(zip(self._keys, items, strict=True))
        if len(keyed) < len(items):
            for key, item in zip(self._keys, items, strict=True):
                if keyed[key] != item:
                    raise repeated_id(self._source, key)
        return keyed

    def _converted[T](self, raw: dict[str, Any], what: str, convert: Callable[[Any], T]) -> dict[str, T]:
        done = {}
        for key, value in raw.items():
            try:
                done[key] = convert(value)
            except ValueError as error:
                place = f"for id {key!r}" if self._has_ids else f"in {self._source.place(int(key))}"
                raise self._source.error(f"the {what} {place} {error}") from None
        return done

    def _given(self, path: str) -> dict[str, Any]:
        blank_cell = "" if self._source.sheet else None
        raw = self._keyed(column(self._rows, path))
        return {
            key: value for key, value in raw.items() if not values.is_blank(value) and value != blank_cell
        }

    def _optional[T](self, paths: Iterable[str], what: str, convert: Callable[[Any], T]) -> dict[str, T]:
        path = self._first_of(paths)
        return self._converted(self._given(path), what, convert) if path else {}

    def _written_answers(self) -> list[Any]:
        """Each row's answer as it is written, or None for a failure."""
        answers = column(self._rows, self._answer)
        if self._source.sheet:
            answers = self._each(values.listed_in_cell, answers)
        is_named = bool(self._fields.answer)
        return without_failures(answers, self._rows, self._names, self._answer, self._layout, is_named)

    def _drop_retried(self) -> None:
        """A log keeps the row of a request that failed, and later that of its second try."""
        failed = list(map(values.is_blank, self._raw_answers))
        answered = {key for key, is_failed in zip(self._keys, failed, strict=True) if not is_failed}
        kept = [
            not (is_failed and key in answered) for key, is_failed in zip(self._keys, failed, strict=True)
        ]
        self._rows, self._keys = list(compress(self._rows, kept)), list(compress(self._keys, kept))
        self._raw_answers = [
            None if values.is_blank(each) else each for each in compress(self._raw_answers, kept)
        ]

    def _read_answers(self, run: Run) -> None:
        raw: dict[str, Any] = self._keyed(self._raw_answers)
        run.answers = raw
        if set(map(type, raw.values())) != {str}:
            run.answers = self._converted(raw, "answer", values.answer_of)
            run.lists = {key: value for key, value in raw.items() if type(value) is list and len(value) > 1}

    def _read_evidence(self, run: Run, path: str) -> None:
        raw = self._given(self._use(path))
        try:
            run.evidence = msgspec.convert(raw, dict[str, FactSet]) or None
        except msgspec.ValidationError:
            cited = self._converted(raw, "evidence", values.evidence_of)
            run.evidence = {key: facts for key, facts in cited.items() if isinstance(facts, frozenset)}
            run.citations = {key: each for key, each in cited.items() if isinstance(each, list)}

    def _read_references(self, run: Run) -> None:
        named = self._named(self._fields.gold, "--gold-field")
        self._known += self._layout.references
        if named:
            # A blank cell is "no answer", as in a table of gold.
            raw = {k: v for k, v in self._keyed(column(self._rows, named)).items() if not values.is_blank(v)}
            run.references = self._converted(raw, "gold", values.references_of)
        else:
            # A task may have a target of any shape. One that is no text cannot check the join.
            with suppress(InputError):
                run.references = self._optional(self._layout.references, "gold", values.references_of)
        if strip := self._layout.reference_text:
            run.references = {key: list(map(strip, texts)) for key, texts in run.references.items()}

    def _note_others(self, run: Run) -> None:
        for name in self._names.keys() & SPAN_FIELDS:
            with suppress(msgspec.ValidationError):
                msgspec.convert(list(filter(is_given, column(self._rows, name))), list[list[dict[str, int]]])
                self._known.append(name)
        if self._source.sheet and self._source.sheet.unnamed and not self._fields.answer:
            raise self._source.error(
                "has a column with no name, which could hold the answer "
                f"({values.shown(self._source.sheet.unnamed)}). Name it or remove it."
            )
        if not self._names.keys() - self._known and self._layout is OWN:
            return
        rows = dict(zip(self._keys, self._rows, strict=True))
        from_sheet = self._source.sheet is not None
        # Rows that repeat an id must be looked at too.
        everything = rows if len(rows) == len(self._rows) else dict(enumerate(self._rows))
        for path, found in fields_in({str(key): row for key, row in everything.items()}, self._known):
            if not is_harmless(path, found, from_sheet):
                if everything is not rows:
                    found = {self._keys[int(position)]: value for position, value in found.items()}
                run.others[path] = found
                run.suspects += [path] * (not self._fields.answer)
        # The harness's copy of the item often holds the question alone, which a prompt does not.
        items = {key: row[name] for name in self._layout.item for key, row in rows.items() if name in row}
        if all(isinstance(item, dict) for item in items.values()):
            run.others |= {f"{self._layout.item[0]}.{path}": found for path, found in fields_in(items, ())}
