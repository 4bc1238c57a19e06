"""A batch file as people see it."""

from mrctools.training.prompt import BatchFile
from mrctools.views.table import Table


def batch_table(batch: BatchFile) -> Table:
    note = "The file holds the text of every question. Whoever runs the batch can read it."
    return Table(
        "", ["model", "requests", "written to"], [[batch.model, len(batch.requests), batch.file]], [note]
    )
