"""Plain truncation: the first passages, and the start of each."""

from mrctools.prepare.extract.extractor import Extractor, Preference

LEAD = Extractor(
    passages=lambda record: range(len(record.passages)),
    sentences=lambda _, passage: Preference(range(len(passage.sentences)), truncate=True),
)
