"""A language model behind an OpenAI-compatible server, with no training."""
