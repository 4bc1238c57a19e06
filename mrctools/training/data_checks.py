"""Whether data suits a reader. Data that does not would give blank answers, and no error."""

from collections import Counter
from collections.abc import Sequence

from mrctools.errors import InputError, counted
from mrctools.schema import Record

_LANGUAGES = {"zh": "Chinese", "ja": "Japanese", "en": "English"}


def language_of(record: Record) -> str:
    return _LANGUAGES.get(record.language, record.language)


def has_context(record: Record) -> bool:
    return any(passage.text.strip() for passage in record.passages)


def check_answerable(reader: str, reader_class: object, records: Sequence[Record], name: str) -> list[str]:
    """Warnings about the questions that the reader cannot answer, and an error if that is all of them."""
    warnings = []
    if bare := sum(not has_context(record) for record in records):
        if bare == len(records):
            raise InputError(f"{name}: no question has a context to read. Give a file with the passages.")
        warnings.append(f"{name}: no context to read for {counted(bare, 'question')}.")
    able = getattr(reader_class, "answer_types", None)
    # Nothing is learned or shown by a reader that can only say that there is no answer.
    types = Counter(each for record in records if (each := _type_of(record)) != "unanswerable")
    if able is not None and (beyond := sorted(each for each in types if each and each not in able)):
        count = sum(types[each] for each in beyond)
        share = f"{count:,} of {counted(len(records), 'question')}"
        found = f"{name}: {reader} cannot give the {', '.join(beyond)} answers of {share}."
        if count == types.total():
            raise InputError(f"{found} Choose another reader: see `mrctools readers`.")
        warnings.append(found)
    return warnings


def _type_of(record: Record) -> str | None:
    return record.answer.type if record.answer else "choice" if record.candidates else None
