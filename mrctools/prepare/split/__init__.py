"""Train, dev and test parts that share no context."""
