"""The layouts that need no option. A new one is a module and an entry in `LAYOUTS`."""

from collections.abc import Sequence

from mrctools.formats.runs.dureader import DUREADER
from mrctools.formats.runs.evaluate import EVALUATE
from mrctools.formats.runs.flashrag import FLASHRAG
from mrctools.formats.runs.layout import Layout
from mrctools.formats.runs.llama_factory import LLAMA_FACTORY
from mrctools.formats.runs.lm_eval import LM_EVAL
from mrctools.formats.runs.longbench import LONGBENCH
from mrctools.formats.runs.msmarco import MSMARCO
from mrctools.formats.runs.n_best import N_BEST
from mrctools.formats.runs.openai_batch import OPENAI_BATCH
from mrctools.formats.runs.opencompass import OPENCOMPASS
from mrctools.formats.runs.own import OWN
from mrctools.formats.runs.paths import ABSENT, value_at
from mrctools.formats.runs.run import Row

# In the order of detection.
LAYOUTS = (
    *(OPENAI_BATCH, LM_EVAL, OPENCOMPASS, FLASHRAG, LONGBENCH, LLAMA_FACTORY),
    *(EVALUATE, N_BEST, DUREADER, MSMARCO, OWN),
)


def layout_of(rows: Sequence[Row], names: set[str]) -> Layout:
    """`names` are the fields at the top of any row. A failed row may lack some, so one whole row decides."""

    def fits(layout: Layout) -> bool:
        return all(sign.partition(".")[0] in names for sign in layout.signs) and any(
            all(value_at(row, sign) is not ABSENT for sign in layout.signs) for row in rows
        )

    return next(filter(fits, LAYOUTS))
