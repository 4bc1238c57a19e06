"""What `extract` notes before it cuts, so that a later split keeps together all that it would have."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from mrctools.prepare.split.grouping import Grouping
from mrctools.schema import Record


class Origin(Struct, gc=False):
    """A question's whole context and its group. `name` is None if the group has no other context."""

    context: int
    group: int
    name: str | None

    def marked(self, record: Record, lossless: bool) -> Record:
        """`group` stays if it can, since intervals hang on it. Other formats have no other place."""
        if not lossless:
            return replace(record, group=self.name or record.group)
        if not (self.name or record.source_offsets):
            return record
        hashes = {*record.source_contexts, f"{self.context:016x}", f"{self.group:016x}"}
        return replace(record, source_contexts=sorted(hashes))


def origins_of(inputs: Iterable[Iterable[Record]]) -> list[Origin]:
    grouping, added = Grouping(), []
    for records in inputs:
        added += [(grouping.add(record), record.group) for record in records]
        grouping.end_file()
    grouping.join(cautious=True)
    names = defaultdict(set)
    for context, name in added:
        names[grouping.group(context)].add(name)
    shared = {group: min(own) for group, own in names.items() if len(own) > 1}
    return [Origin(context, group := grouping.group(context), shared.get(group)) for context, _ in added]
