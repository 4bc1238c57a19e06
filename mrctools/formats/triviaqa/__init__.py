"""TriviaQA: questions with an answer's aliases, and documents that were retrieved for them."""

from mrctools.formats.base import Format
from mrctools.formats.triviaqa.reading import read, recognise, skim
from mrctools.formats.triviaqa.writing import write

TRIVIAQA = Format(
    name="triviaqa",
    recognise=recognise,
    read=read,
    skim=skim,
    write=write,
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
