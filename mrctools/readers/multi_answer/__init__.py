"""Multi-answer BiDAF, for several passages and references."""
