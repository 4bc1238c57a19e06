"""Self-training, which teaches itself the evidence for yes/no and multiple-choice questions."""
