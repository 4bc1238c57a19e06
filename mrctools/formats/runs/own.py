"""Our own rows, which are also CJRC's and CAIL2021's official ones, and those of a sheet."""

from mrctools.formats.runs.layout import Layout

OWN = Layout(
    name="lines",
    signs=(),
    answer=("answer", "答案", "回答"),
    evidence=("evidence", "sp", "supporting_facts", "证据", "证据句", "依据", "支持句"),
    confidence=("confidence",),
    retrieved=("retrieved",),
)
# Lists of objects, which say where the answer stands. They are not scored.
SPAN_FIELDS = ("spans", "source_spans")
