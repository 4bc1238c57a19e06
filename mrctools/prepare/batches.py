"""Work on a stream of records in batches, on several cores where that pays."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

lazy from joblib import Parallel, cpu_count, delayed

from mrctools.errors import InputError
from mrctools.parallel import map_halves, usable_cores
from mrctools.schema import Record

# Records are read a chunk at a time, so memory does not grow with the file.
_RECORDS_IN_A_CHUNK = 20_000
_CHARACTERS_IN_A_CHUNK = 8_000_000
_BATCHES_IN_A_CHUNK = 24
# A worker takes about a second to start and to load its tokenizer, and records are copied there and back.
_CHARACTERS_WORTH_WORKERS = 6_000_000
_MOST_WORKERS = 8
_CHARACTERS_WORTH_A_FORK = 200_000


def in_batches[T](
    work: Callable[[list[Record]], T], records: Iterable[Record], jobs: int | None, kind: Any
) -> Iterator[T]:
    """The results, of the msgspec type `kind`, in order. With `jobs` None, it takes the cores that pay."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more.")
    for chunk, characters in _chunks(records):
        if jobs is None and len(chunk) > 1 and characters >= _CHARACTERS_WORTH_A_FORK:
            if characters < _CHARACTERS_WORTH_WORKERS or usable_cores() == 2:
                middle = len(chunk) // 2
                yield from map_halves(work, [chunk[:middle], chunk[middle:]], kind, pays=True)
                continue
            jobs = min(cpu_count(), _MOST_WORKERS)
        if jobs is None or jobs == 1:
            yield work(chunk)
            continue
        # Unlike multiprocessing's, joblib's workers do not run the user's script again.
        size = -(-len(chunk) // _BATCHES_IN_A_CHUNK)
        yield from Parallel(jobs)(delayed(work)(chunk[i : i + size]) for i in range(0, len(chunk), size))


def _chunks(records: Iterable[Record]) -> Iterator[tuple[list[Record], int]]:
    chunk, characters = [], 0
    for record in records:
        chunk.append(record)
        characters += sum(len(passage.text) for passage in record.passages)
        if len(chunk) == _RECORDS_IN_A_CHUNK or characters >= _CHARACTERS_IN_A_CHUNK:
            yield chunk, characters
            chunk, characters = [], 0
    if chunk:
        yield chunk, characters
