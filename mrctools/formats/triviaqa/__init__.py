"""TriviaQA: questions with an answer's aliases, and documents that were retrieved for them."""

from mrctools.formats.base import Format
from mrctools.formats.triviaqa.reading import folder_texts, folders, read, recognise, skim
from mrctools.formats.triviaqa.writing import write

TRIVIAQA = Format(
    name="triviaqa",
    recognise=recognise,
    read=read,
    skim=skim,
    write=write,
    folders=folders,
    folder_texts=folder_texts,
    rules=("triviaqa",),
    lacks=frozenset(
        {"evidence", "offsets", "parts", "types", "candidates", "domain", "type and level", "own slices"}
    ),
    layout="mapping",
    spelling={"yes": "yes", "no": "no", "unanswerable": ""},
    has_offsets=False,
    retrieved=True,
    lists_aliases=True,
)
