"""How relevant each sentence and passage is to a question, by a few learned weights."""
