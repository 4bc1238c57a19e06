"""Work on a stream of records in batches, on several cores where that pays."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from mrctools.errors import InputError
from mrctools.schema import Record

T = TypeVar("T")

# Records are read a wave at a time, so memory does not grow with the file.
_WAVE = 3000
_BATCHES_IN_A_WAVE = 24
# A worker takes about a second to start and to load its tokenizer.
_CHARACTERS_WORTH_WORKERS = 1_500_000
_MOST_WORKERS = 8


def in_batches(work: Callable[[list[Record]], T], records: Iterable[Record], jobs: int | None) -> Iterator[T]:
    """The results in order. With `jobs` None, a large input takes the cores that there are."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more.")
    stream = iter(records)
    while wave := list(islice(stream, _WAVE)):
        if jobs is None and _is_large(wave):
            from joblib import cpu_count

            jobs = min(cpu_count(), _MOST_WORKERS)
        if jobs is None or jobs == 1:
            yield work(wave)
            continue
        # Unlike multiprocessing's, joblib's workers do not run the user's script again.
        from joblib import Parallel, delayed

        size = -(-len(wave) // _BATCHES_IN_A_WAVE)
        yield from Parallel(jobs)(delayed(work)(wave[i : i + size]) for i in range(0, len(wave), size))


def _is_large(wave: list[Record]) -> bool:
    characters = sum(len(passage.text) for record in wave for passage in record.passages)
    return len(wave) > 1 and characters >= _CHARACTERS_WORTH_WORKERS
