"""One system's predictions, whatever file they came from."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mrctools.errors import InputError
from mrctools.formats.base import FactSet

Row = dict[str, Any]
# A sentence's number, counted from 0 through all the passages, or a quote.
Citation = int | str

IN_MEMORY = "the predictions in memory"
RECORDS = "records"


class Fields(Struct, frozen=True, kw_only=True):
    """The dotted paths that the user named."""

    id: str | None = None
    answer: str | None = None
    evidence: str | None = None
    gold: str | None = None


class Run(Struct):
    """Each mapping is by the run's own key: an id, or the row's position if `has_ids` is false."""

    name: str
    layout: str
    # None is a failure.
    answers: dict[str, str | None]
    # None if the run gives no evidence at all.
    evidence: dict[str, FactSet] | None = None
    # Evidence that takes the passages to understand.
    citations: dict[str, list[Citation]] = {}
    confidence: dict[str, float] = {}
    # The titles of the passages that the system retrieved.
    retrieved: dict[str, list[str]] = {}
    # Answers that came as a list of several texts, and were joined.
    lists: dict[str, list[str]] = {}
    # The answers that were taken out of a reply, by the rules of --clean.
    parsed: dict[str, bool] = {}
    path: str | None = None
    # Where rows with ids stood in an object: the key of each, which may be the better id.
    outer_keys: dict[str, str] = {}
    has_ids: bool = True
    # Whether the ids are only positions in the data that the harness was given.
    counts_rows: bool = False

    # What the rows hold of the gold, to check the join by.
    questions: dict[str, str] = {}
    prompts: dict[str, str] = {}
    references: dict[str, list[str]] = {}
    # By path, the values of the fields that have no known role.
    others: dict[str, dict[str, Any]] = {}
    # Those among them that could hold an answer, unless they turn out to repeat the gold's own text.
    suspects: list[str] = []
    # The field that evidence was read from, if the gold has a field of that name too.
    shared_field: str | None = None
    # Set by the join: how it was made, and whether the run's own copy of the questions confirmed it.
    joined_by_text: bool = False
    is_checked: bool = False
    warnings: list[str] = []

    def error(self, message: str) -> InputError:
        return InputError(f"{self.name}: {message}")

    def renamed(self, ids: Mapping[str, str]) -> Run:
        """The same run under the gold's ids."""

        def moved[T](values: Mapping[str, T]) -> dict[str, T]:
            return {ids[key]: value for key, value in values.items()}

        keyed = {
            name: moved(value)
            for name in self.__struct_fields__
            if name != "others" and isinstance(value := getattr(self, name), dict)
        }
        return replace(self, **keyed, others={path: moved(values) for path, values in self.others.items()})
