"""The settings of `self-training`."""

from mrctools.readers.neural.settings import Count, EncoderSettings, MatcherWidth, Share, Size, Weight


class SelfTrainingSettings(EncoderSettings, kw_only=True):
    frozen: bool = False
    int8: bool = False
    as_fine_tuned: bool = False
    matcher_width: MatcherWidth = 0

    # After round 0.
    rounds: Count = 4
    per_round: Size = 500  # N
    # Ours: a round adds as many labels for yes as for no.
    balance: bool = True
    max_evidence: Size = 1  # K
    answer_confidence: Share = 0.7  # δ
    evidence_confidence: Share = 0.5  # ε
    evidence_weight: Weight = 0.8  # η
    attention_size: Size = 250
    # How much of the `ranked` extractor's log odds is added to each sentence's score.
    prior_weight: Weight = 1.0
