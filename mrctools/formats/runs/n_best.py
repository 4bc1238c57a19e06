"""nbest_predictions.json of transformers' examples: for each id, the candidates, best first."""

from mrctools.formats.runs.layout import Layout

# The field of a row that is given the list which stood under an id.
CANDIDATES = "candidates"

N_BEST = Layout(
    name="n-best",
    signs=(f"{CANDIDATES}.0.text", f"{CANDIDATES}.0.probability"),
    answer=(f"{CANDIDATES}.0.text",),
    confidence=(f"{CANDIDATES}.0.probability",),
    others=tuple(
        f"{CANDIDATES}.0.{name}" for name in ("start_logit", "end_logit", "start_log_prob", "end_log_prob")
    ),
)
